"""A run in the database: its lease, its saved steps and its end.

Reads are simply done again after a crash. A write is saved with the run's transcript in one transaction, so
it happens once.
"""

import uuid
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import orjson
from django.conf import settings
from django.db import transaction
from django.db.models import F, Max, QuerySet, Sum
from django.utils import timezone

from agent import events
from agent.cards import MAX_CARDS, Card, refund_reference
from agent.llm.base import BUILT_IN, Call, Item, Reply
from agent.models import Conversation, Message, Run, ToolCall, parsed_or_text
from agent.timeline import present
from agent.tools.execution import run_tool
from agent.tools.registry import ToolContext
from orders.shops.actor import Actor
from orders.shops.models import Shop

MAX_EARLIER_TURNS = 40


class LeaseLost(Exception):
    """Another process has resumed the run, or a person has taken the chat over."""


@dataclass(slots=True)
class LiveRun:
    run: Run
    actor: Actor
    earlier: list[Item]
    items: list[Item]
    answers: int = 0  # the id of the last message that it answers
    cards: list[Card] = field(default_factory=list)


def begin_run(actor: Actor, conversation: Conversation, texts: list[str]) -> LiveRun:
    """The caller holds the conversation's lock, and marks it as running."""
    earlier = earlier_items(Run.objects.filter(conversation_id=conversation.pk))
    items: list[Item] = [{"role": "user", "content": text} for text in texts]
    run = Run.objects.create(
        shop_id=actor.shop.pk, conversation_id=conversation.pk, transcript=_dump(items), **_new_lease()
    )
    return LiveRun(run, actor, earlier, items)


def earlier_items(runs: QuerySet[Run]) -> list[Item]:
    """The latest turns that fit the budget. Only whole ones, so no result is parted from its call."""
    kept: list[str] = []
    room = settings.LLM_HISTORY_CHARACTERS
    for transcript in runs.order_by("-id").values_list("transcript", flat=True)[:MAX_EARLIER_TURNS]:
        room -= len(transcript)
        if room < 0 and kept:
            break
        kept.append(transcript)
    return [item for transcript in reversed(kept) for item in orjson.loads(transcript)]


def make_call(live: LiveRun, call: Call) -> None:
    context = ToolContext(
        live.actor,
        "chat",
        live.run.conversation_id,
        live.run.pk,
        earlier_calls=tuple(item["name"] for item in live.items if item["role"] == "tool"),
    )
    done = run_tool(context, call["name"], call["arguments"])
    if not call.get("quiet"):
        live.cards += done.cards
    live.items.append(
        {
            "role": "tool",
            "call_id": call["id"],
            "name": call["name"],
            "content": done.output_json,
            "ok": done.ok,
        }
    )


def make_write_call(live: LiveRun, call: Call) -> None:
    with transaction.atomic():
        _lock_conversation(live)
        _save(live)
        make_call(live, call)
        _save(live)


def finish_run(live: LiveRun, reply: Reply) -> tuple[events.Event, LiveRun | None]:
    """Store the answer. Return the event that tells of it, and the next run if more messages are waiting."""
    # The latest look at each order or refund wins.
    cards = list({card.get("id") or card["order_id"]: card for card in live.cards}.values())
    data = {
        "cards": cards[-2 * MAX_CARDS :],
        "suggestions": reply.suggestions,
        "built_in": live.run.source == BUILT_IN,
    }
    following = None
    with transaction.atomic():
        conversation = _lock_conversation(live)
        _save(live, lease_expires_at=None)
        message = Message.objects.create(
            conversation=conversation,
            run=live.run,
            role=Message.Role.ASSISTANT,
            content=reply.text,
            data=data,
        )
        if conversation.has_unanswered:
            waiting = list(conversation.messages.filter(run=None, role=Message.Role.USER).order_by("id"))
            following = begin_run(holder_of(conversation), conversation, [one.content for one in waiting])
            following.answers = waiting[-1].pk
            Message.objects.filter(pk__in=[one.pk for one in waiting]).update(run=following.run)
            conversation.update(has_unanswered=False)
        else:
            conversation.update(is_running=False)
    return done_event(live.answers, live.items, message, live.actor.shop), following


def stop_run(conversation: Conversation) -> None:
    """End the run under way with no answer. The caller holds the conversation's lock."""
    for run in conversation.runs.exclude(lease_expires_at=None):
        items = orjson.loads(run.transcript)
        abandon_calls(items)
        Run.objects.filter(pk=run.pk).update(transcript=_dump(items), lease_expires_at=None, lease_holder="")
    conversation.update(is_running=False, has_unanswered=False)


def done_event(answers: int, items: list[Item], answer: Message | None, shop: Shop) -> events.Event:
    succeeded = {item["call_id"] for item in items if item.get("ok")}
    return {
        "type": "done",
        "answers": answers,
        "reply": answer.content if answer else "",
        "tool_calls": [
            {
                "name": call["name"],
                "arguments": parsed_or_text(call["arguments"]),
                "ok": call["id"] in succeeded,
            }
            for item in items
            for call in item.get("calls", ())
        ],
        "message": present([answer], shop)[0] if answer else None,
    }


def stored_done_event(message_id: int, shop: Shop) -> events.Event | None:
    """The end of the run that answers a message, for a listener who missed it. None while it goes on."""
    message = Message.objects.select_related("run", "conversation").filter(pk=message_id).first()
    if not message or not message.run:
        is_queued = message and message.conversation.has_unanswered
        return None if is_queued else done_event(message_id, [], None, shop)
    if message.run.lease_expires_at:
        return None
    answer = message.run.messages.filter(role=Message.Role.ASSISTANT).first()
    return done_event(message_id, orjson.loads(message.run.transcript), answer, shop)


def unanswered_calls(items: list[Item]) -> list[Call]:
    answered = {item["call_id"] for item in items if item["role"] == "tool"}
    return [call for item in items for call in item.get("calls", ()) if call["id"] not in answered]


def abandon_calls(items: list[Item]) -> None:
    """A call without a result would make every later request to the model invalid."""
    for call in unanswered_calls(items):
        error = '{"error":"Not run, because the turn ended."}'
        items.append(
            {"role": "tool", "call_id": call["id"], "name": call["name"], "content": error, "ok": False}
        )


def holder_of(conversation: Conversation) -> Actor:
    if conversation.member:
        return Actor.for_member(conversation.member, scopes=frozenset())
    if conversation.customer_id:
        return Actor.for_customer(conversation.shop, conversation.customer_id)
    return Actor.for_visitor(conversation.shop, conversation.visitor_id or 0)


def renew_leases(holders: Collection[str], *, until: datetime | None = None) -> None:
    runs = Run.objects.filter(lease_holder__in=holders, lease_expires_at__isnull=False)
    runs.update(lease_expires_at=until or _new_lease()["lease_expires_at"])


def claim_abandoned_runs() -> list[LiveRun]:
    abandoned = Run.objects.filter(lease_expires_at__isnull=False, lease_expires_at__lte=timezone.now())
    return [
        _resumed(Run.objects.select_related("conversation__shop").get(pk=pk))
        for pk in list(abandoned.values_list("pk", flat=True)[:200])
        if abandoned.filter(pk=pk).update(attempts=F("attempts") + 1, **_new_lease())
    ]


def tokens_used_today(shop: Shop) -> int:
    midnight = datetime.combine(shop.today(), datetime.min.time(), shop.zone)
    runs = Run.objects.filter(shop=shop, created_at__gte=midnight)
    return runs.aggregate(used=Sum(F("input_tokens") + F("output_tokens")))["used"] or 0


def _resumed(run: Run) -> LiveRun:
    refund_ids = ToolCall.objects.filter(run=run).exclude(refund=None).values_list("refund_id", flat=True)
    return LiveRun(
        run,
        holder_of(run.conversation),
        earlier=earlier_items(Run.objects.filter(conversation_id=run.conversation_id, pk__lt=run.pk)),
        items=orjson.loads(run.transcript),
        answers=run.messages.aggregate(last=Max("id"))["last"] or 0,
        cards=[refund_reference(refund_id) for refund_id in refund_ids],
    )


def _lock_conversation(live: LiveRun) -> Conversation:
    for conversation in Conversation.objects.select_for_update().filter(pk=live.run.conversation_id):
        return conversation
    raise LeaseLost


def _save(live: LiveRun, **fields: Any) -> None:
    run = live.run
    for name in ("source", "failure", "model_calls", "input_tokens", "output_tokens"):
        fields[name] = getattr(run, name)
    ours = Run.objects.filter(pk=run.pk, lease_holder=run.lease_holder)
    if not ours.update(transcript=_dump(live.items), **fields):
        raise LeaseLost


def _new_lease() -> dict[str, Any]:
    expires_at = timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)
    return {"lease_holder": uuid.uuid4().hex, "lease_expires_at": expires_at}


def _dump(items: list[Item]) -> str:
    return orjson.dumps(items).decode()
