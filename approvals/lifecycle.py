"""The steps that every service takes with a request. Locks go: policy, customer, order, request."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from approvals.errors import RefundNotFound
from approvals.inputs import MAX_NOTE_LENGTH
from approvals.models import Payout, RefundRequest, RefundStatus, ReviewReason
from approvals.policy import lock_policy
from approvals.signals import refund_changed, refund_changing
from orders.models import Order
from orders.shops import audit
from orders.shops.actor import Actor
from orders.shops.background import wake
from orders.shops.errors import Invalid
from orders.shops.text import storable

STATUS_ACTIONS = {status: f"refund.{status}" for status in RefundStatus} | {
    RefundStatus.PENDING_APPROVAL: "refund.sent_back"
}


def lock_order(order_id: int) -> Order:
    # `no_key`, so that rows which merely point at the order can still be inserted.
    return Order.objects.select_for_update(no_key=True).get(pk=order_id)


def lock_refund(refund: RefundRequest) -> RefundRequest:
    """A fresh copy with its order and payout. The order's lock guards all its requests and payouts."""
    order = lock_order(refund.order_id)
    refund = RefundRequest.objects.select_related("shop", "payout").get(pk=refund.pk)
    refund.order = order
    return refund


@contextmanager
def acting_on(refund: RefundRequest, actor: Actor, attempt: str) -> Iterator[RefundRequest]:
    """One transaction in which a person changes a request that is theirs to see. A refusal is audited."""
    visible = RefundRequest.objects.visible_to(actor).filter(pk=refund.pk).exists()
    refusals = audit.refusals(
        "refund.refused", actor=actor, target=refund if visible else None, attempt=attempt
    )
    with refusals, transaction.atomic():
        if not visible:
            raise RefundNotFound
        lock_policy(actor.shop)
        yield lock_refund(refund)


def checked_text(text: str, *, required: bool = True, limit: int = MAX_NOTE_LENGTH) -> str:
    text = storable(text).strip()
    if required and not text:
        raise Invalid(_("Give a reason."))
    if len(text) > limit:
        raise Invalid(_("Keep the text within %(limit)d characters.") % {"limit": limit})
    return text


def create(refund: RefundRequest, actor: Actor) -> None:
    refund.save(force_insert=True)
    audit.record(
        "refund.requested",
        actor=actor,
        target=refund,
        order=refund.order_number,
        amount_minor=refund.amount_minor,
        currency=refund.currency,
        gateway=refund.gateway,
        review_reasons=refund.review_reasons,
    )
    announce(refund, previous=None)


def move(
    refund: RefundRequest, status: RefundStatus, actor: Actor, *, quietly: bool = False, **details: Any
) -> None:
    """Save the request in its new status. `details` go to the audit log."""
    previous, refund.status, refund.status_changed_at = refund.status, status, timezone.now()
    refund.held_at, refund.hold_note = None, ""
    refund.save(force_update=True)
    audit.record(STATUS_ACTIONS[status], actor=actor, target=refund, **details)
    if not quietly:
        announce(refund, previous=previous)


def announce(refund: RefundRequest, *, previous: str | None) -> None:
    refund_changing.send(RefundRequest, refund=refund, previous=previous)
    as_it_is = copy(refund)
    transaction.on_commit(
        lambda: refund_changed.send_robust(RefundRequest, refund=as_it_is, previous=previous)
    )


def queue_payout(refund: RefundRequest) -> None:
    refund.payout = Payout.objects.create(
        refund=refund,
        shop_id=refund.shop_id,
        order_id=refund.order_id,
        connection_id=refund.connection_id,
        due_at=timezone.now() if refund.connection_id else None,
    )
    if refund.connection_id:
        wake_payout(refund.payout)


def wake_payout(payout: Payout) -> None:
    from approvals.tasks import pay_refund  # The task imports this module.

    wake(pay_refund, str(payout.pk))


def send_back(refund: RefundRequest, actor: Actor, obstacle: Exception) -> None:
    """Return an approved request whose payout is still unsent to the queue."""
    Payout.objects.filter(pk=refund.pk).delete()
    refund.problem, refund.is_automatic = storable(str(obstacle)), False
    refund.approved_at = refund.decided_at = refund.decided_by = None
    refund.review_reasons = list(dict.fromkeys([*refund.review_reasons, ReviewReason.SENT_BACK]))
    move(refund, RefundStatus.PENDING_APPROVAL, actor, cause=type(obstacle).__name__)
