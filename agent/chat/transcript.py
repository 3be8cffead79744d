"""A conversation as staff read it: the messages, with the agent's tool calls in their places."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from agent.models import Conversation, Message, ToolCall
from agent.refund_notices import with_predecessors
from agent.timeline import present
from approvals.models import RefundRequest
from orders.shops.actor import ALL_STAFF, Actor
from orders.shops.text import storable

MAX_MESSAGES = 300
MAX_SHOWN_CHARACTERS = 6_000


@dataclass(frozen=True)
class Said:
    created_at: datetime
    message: Message
    shown: dict[str, Any]


@dataclass(frozen=True)
class Called:
    created_at: datetime
    call: ToolCall

    @property
    def arguments(self) -> str:
        return _readable(self.call.arguments)

    @property
    def output(self) -> str:
        return _readable(self.call.output)


@dataclass(frozen=True)
class Transcript:
    conversation: Conversation
    entries: list[Said | Called]
    earlier: int | None  # the `before` that gives the messages left out
    last_message_id: int


def customer_chats(actor: Actor) -> QuerySet[Conversation]:
    actor.require_role(ALL_STAFF)
    return Conversation.objects.visible_to(actor).filter(member=None)


def transcript_of(conversation: Conversation, actor: Actor, before: int | None = None) -> Transcript:
    """The latest messages, or those before the one with id `before`."""
    rows = conversation.messages.select_related("author__user").order_by("-id")
    calls = conversation.tool_calls.order_by("id")
    if following := before and rows.filter(pk=before).first():
        rows, calls = rows.filter(pk__lt=following.pk), calls.filter(created_at__lt=following.created_at)
    latest = list(rows[: MAX_MESSAGES + 1])
    messages = latest[:MAX_MESSAGES][::-1]
    earlier = messages[0].pk if len(latest) > MAX_MESSAGES else None
    if earlier:
        calls = calls.filter(created_at__gte=messages[0].created_at)
    shown = present(messages, actor.shop)
    entries: list[Said | Called] = [
        *(Said(message.created_at, message, view) for message, view in zip(messages, shown, strict=True)),
        *(Called(call.created_at, call) for call in calls),
    ]
    entries.sort(key=lambda entry: entry.created_at)
    return Transcript(conversation, entries, earlier, messages[-1].pk if messages else 0)


def calls_that_asked_for(refund: RefundRequest, actor: Actor) -> QuerySet[ToolCall]:
    return ToolCall.objects.visible_to(actor).filter(refund__in=with_predecessors(refund)).order_by("id")


def _readable(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
    return storable(text if len(text) <= MAX_SHOWN_CHARACTERS else f"{text[:MAX_SHOWN_CHARACTERS]}…")
