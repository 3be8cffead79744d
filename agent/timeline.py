"""Messages as the chat page, the console and API clients receive them."""

from collections.abc import Sequence
from typing import Any

from agent.cards import draw_refund_cards
from agent.markdown import render_markdown
from agent.models import Message
from orders.shops.models import Shop


def present(messages: Sequence[Message], shop: Shop) -> list[dict[str, Any]]:
    """Only an assistant's message has `html`. Everyone else's `content` is plain text."""
    refunds = draw_refund_cards((card for one in messages for card in one.data.get("cards", ())), shop.pk)
    return [
        {
            "id": message.pk,
            "role": message.role,
            "content": message.content,
            "html": str(render_markdown(message.content, shop)) if message.role == "assistant" else None,
            "cards": [
                refunds[card["id"]] if card["type"] == "refund" else card
                for card in message.data.get("cards", ())
            ],
            "suggestions": message.data.get("suggestions", []),
            "built_in": message.data.get("built_in", False),
            "created_at": message.created_at.isoformat(),
        }
        for message in messages
    ]
