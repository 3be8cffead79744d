from typing import Any

from django import template

from agent.chat.transcript import Called, calls_that_asked_for, customer_chats, transcript_of
from approvals.models import RefundRequest

register = template.Library()

MAX_CONVERSATIONS = 3


@register.inclusion_tag("chat/console/refund_transcript.html", takes_context=True)
def refund_transcript(context: template.Context, refund: RefundRequest) -> dict[str, Any]:
    """The conversations that asked for a refund, or for one that it replaces, as `actor` may see them."""
    actor = context["actor"]
    calls = calls_that_asked_for(refund, actor)
    chats = customer_chats(actor).filter(pk__in=calls.values("conversation_id")).order_by("created_at")
    return {
        "transcripts": [transcript_of(chat, actor) for chat in chats[:MAX_CONVERSATIONS]],
        "lone_calls": [
            Called(call.created_at, call) for call in calls.filter(conversation=None)[:MAX_CONVERSATIONS]
        ],
    }
