"""Deleting what has outlived its time."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agent.models import Conversation, ToolCall
from approvals.models import RefundRequest
from orders.shops import audit
from orders.shops.actor import Actor
from orders.shops.models import Shop, Token

# The chat refuses a site's sign-in token that was made before the customer signed out.
SIGN_OUT_IS_REMEMBERED = timedelta(hours=1)
BATCH_SIZE = 200  # Short transactions, so that chats never wait for the sweep.


def shops_with_old_conversations() -> Iterator[tuple[Shop, int]]:
    """Each comes with the days that it keeps them for. Shops that chose the same period share a query."""
    periods = Shop.objects.values_list("conversation_retention_days", flat=True).distinct()
    for days in filter(None, periods):
        cutoff = timezone.now() - timedelta(days=days)
        chats = Conversation.objects.filter(shop=OuterRef("pk"), updated_at__lt=cutoff)
        calls = ToolCall.objects.filter(shop=OuterRef("pk"), conversation=None, created_at__lt=cutoff)
        for shop in Shop.objects.filter(Exists(chats) | Exists(calls), conversation_retention_days=days):
            yield shop, days


def delete_old_conversations(shop: Shop, days: int) -> None:
    """One that a person has yet to act on is kept: it is waiting for staff, or explains an open refund."""
    cutoff = timezone.now() - timedelta(days=days)
    calls = ToolCall.objects.filter(shop=shop)
    still_needed = Q(refund__in=RefundRequest.objects.filter(shop=shop).open())
    conversations = (
        Conversation.objects.filter(shop=shop, updated_at__lt=cutoff, is_running=False)
        .exclude(state=Conversation.State.WAITING)
        .exclude(pk__in=calls.filter(still_needed, conversation__isnull=False).values("conversation"))
    )
    lone_calls = calls.filter(conversation=None, created_at__lt=cutoff).exclude(still_needed)
    deleted: dict[str, Any] = {"conversations": _delete(conversations), "tool_calls": _delete(lone_calls)}
    if any(deleted.values()):
        audit.record("conversations.expired", actor=Actor.system(shop), days=days, **deleted)


def delete_ended_sign_ins() -> None:
    now = timezone.now()
    _delete(Session.objects.filter(expire_date__lt=now))
    ended = Q(expires_at__lt=now, revoked_at=None) | Q(revoked_at__lt=now - SIGN_OUT_IS_REMEMBERED)
    _delete(Token.objects.filter(ended, is_chat_session=True))


def _delete(rows: QuerySet[Any]) -> int:
    count = 0
    while found := list(rows.values_list("pk", flat=True)[:BATCH_SIZE]):
        with transaction.atomic():
            # Asked again under the lock, since a customer may just have written.
            locked = list(
                rows.filter(pk__in=found).select_for_update(of=["self"]).values_list("pk", flat=True)
            )
            rows.model._base_manager.filter(pk__in=locked).delete()
        count += len(locked)
    return count
