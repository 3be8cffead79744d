"""Changes to a payout together with the order's figures and the books. The request must be locked."""

from typing import Any

from django.utils import timezone

from approvals import lifecycle
from approvals.models import MoneyEvent, MoneyEventKind, Payout, PayoutState, RefundRequest, RefundStatus
from approvals.models.payouts import IN_FLIGHT
from orders.models import Order
from orders.shops import audit
from orders.shops.actor import Actor
from orders.shops.text import storable


def waits_for_another(payout: Payout) -> bool:
    """An order's payouts go one at a time, since each builds on the refunded figure that the last left."""
    return Payout.objects.filter(order_id=payout.order_id, state__in=IN_FLIGHT).exclude(pk=payout.pk).exists()


def mark_sent(refund: RefundRequest, actor: Actor) -> None:
    payout = refund.payout
    if payout.state == PayoutState.QUEUED:
        payout.sent_at, payout.refunded_before_minor = timezone.now(), refund.order.refunded_minor
    payout.state, payout.sends = PayoutState.SENT, payout.sends + 1
    payout.save()
    audit.record("payout.sent" if payout.connection_id else "payout.claimed", actor=actor, target=refund)


def mark_paid(refund: RefundRequest, actor: Actor, **details: Any) -> None:
    _finish(refund.payout, PayoutState.PAID)
    book_payment(refund, actor)
    refund.problem = ""
    lifecycle.move(refund, RefundStatus.PAID, actor, **details)


def mark_failed(refund: RefundRequest, actor: Actor, problem: str, **details: Any) -> None:
    """Also for a refund that was paid, whose money then counts as returned."""
    reversal = refund.payout.state == PayoutState.PAID
    _finish(refund.payout, PayoutState.FAILED)
    if reversal:
        figure = "refunded_minor" if refund.payout.is_booked else "unbooked_minor"
        setattr(refund.order, figure, max(getattr(refund.order, figure) - refund.amount_minor, 0))
        refund.order.save(update_fields=[figure])
        _add_event(refund, actor, MoneyEventKind.REVERSED, -refund.amount_minor)
    refund.problem = storable(problem)
    lifecycle.move(refund, RefundStatus.FAILED, actor, reversal=reversal, **details)


def book_payment(refund: RefundRequest, actor: Actor) -> None:
    order, payout = refund.order, refund.payout
    if payout.is_booked:
        # An import may have counted it already.
        order.refunded_minor = max(order.refunded_minor, payout.refunded_before_minor + refund.amount_minor)
    else:
        order.unbooked_minor += refund.amount_minor
    order.save(update_fields=["refunded_minor", "unbooked_minor"])
    _add_event(refund, actor, MoneyEventKind.PAID, refund.amount_minor)


def mark_disputed(order: Order, actor: Actor, *, disputed: bool = True) -> None:
    if order.is_disputed != disputed:
        order.is_disputed = disputed
        order.save(update_fields=["is_disputed"])
        audit.record("order.disputed" if disputed else "order.dispute_ended", actor=actor, target=order)


def _finish(payout: Payout, state: PayoutState) -> None:
    payout.state, payout.due_at, payout.stuck_at = state, None, None
    payout.save()
    queued = Payout.objects.filter(order_id=payout.order_id, state=PayoutState.QUEUED).exclude(
        connection=None
    )
    if following := queued.order_by("created_at").first():
        queued.filter(pk=following.pk).update(due_at=timezone.now())
        lifecycle.wake_payout(following)


def _add_event(refund: RefundRequest, actor: Actor, kind: MoneyEventKind, amount_minor: int) -> None:
    now = timezone.now()
    MoneyEvent.objects.create(
        shop_id=refund.shop_id,
        refund=refund,
        kind=kind,
        occurred_at=now,
        date=timezone.localdate(now, refund.shop.zone),
        amount_minor=amount_minor,
        currency=refund.currency,
        method=refund.gateway,
        reference=refund.payout.reference,
        approver_id=refund.decided_by_id,
        payer=actor.member,
    )
