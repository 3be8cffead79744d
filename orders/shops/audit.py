"""The audit log. Actions are named `noun.past_tense`.

Details hold ids, figures and our own words, never a secret or text about a person: the log outlives erasure.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import Model, QuerySet

from orders.shops.actor import Actor
from orders.shops.errors import Refusal
from orders.shops.models import AuditEntry


def record(action: str, *, actor: Actor, target: Model | None = None, **details: Any) -> AuditEntry:
    """Call this inside the transaction that makes the change."""
    return AuditEntry.objects.create(
        shop_id=actor.shop.pk,
        action=action,
        actor_kind=actor.kind,
        member=actor.member,
        customer_id=actor.customer_id,
        target_type=target._meta.label_lower if target else "",
        target_id=str(target.pk) if target else "",
        details=details,
    )


@contextmanager
def refusals(action: str, *, actor: Actor, target: Model | None = None, **details: Any) -> Iterator[None]:
    """Record a refusal. Enter this outside the transaction, which the refusal rolls back."""
    try:
        yield
    except Refusal as refusal:
        record(action, actor=actor, target=target, refusal=type(refusal).__name__, **details)
        raise


def history(target: Model, actor: Actor) -> QuerySet[AuditEntry]:
    entries = AuditEntry.objects.visible_to(actor).select_related("member__user").order_by("created_at", "id")
    return entries.filter(target_type=target._meta.label_lower, target_id=str(target.pk))
