"""What only the owner can put right. Each is audited."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.utils.translation import gettext as _

from approvals import settlement
from approvals.errors import AlreadyDecided, PayoutInProgress
from approvals.gateways import gateway_for
from approvals.lifecycle import acting_on, checked_text, lock_order
from approvals.models import PayoutState, RefundRequest, RefundStatus
from approvals.models.payouts import IN_FLIGHT
from orders.lookup import OrderNotFound
from orders.models import Order
from orders.shops import audit
from orders.shops.actor import OWNERS, Actor, Scope
from orders.shops.errors import Invalid
from orders.shops.money import MAX_AMOUNT, format_money, to_decimal


def settle_payout(*, refund: RefundRequest, actor: Actor, paid: bool, reference: str = "") -> RefundRequest:
    """Say what became of a payout that is unknown or waiting, having looked at the gateway's own records.

    While payouts are paused after a restore, any approved refund can be marked as paid since the backup.
    """
    with acting_on(refund, actor, "settle") as refund:
        _require_owner(actor)
        if refund.status == (RefundStatus.PAID if paid else RefundStatus.FAILED):
            return refund
        if refund.status != RefundStatus.APPROVED:
            raise AlreadyDecided(refund)
        payout = refund.payout
        restored = paid and refund.shop.payouts_paused_at is not None
        if restored and payout.state == PayoutState.QUEUED and not settlement.waits_for_another(payout):
            payout.is_booked = refund.connection is not None and gateway_for(refund.connection).is_booked
            settlement.mark_sent(refund, actor)
        elif payout.state not in (IN_FLIGHT if restored else (PayoutState.UNKNOWN, PayoutState.WAITING)):
            raise PayoutInProgress(_("This payout is under way. Wait for its outcome."))
        payout.handled_by = actor.member
        payout.reference = checked_text(reference, required=False, limit=255) or payout.reference
        if paid:
            settlement.mark_paid(refund, actor, settled_by_hand=True)
        else:
            settlement.mark_failed(
                refund, actor, _("The owner found that it was not paid."), settled_by_hand=True
            )
    return refund


def undo_paid(*, refund: RefundRequest, actor: Actor, reason: str) -> RefundRequest:
    """The money never reached the customer. The books get a reversal, and the refund is retried or closed."""
    with acting_on(refund, actor, "undo_paid") as refund:
        _require_owner(actor)
        if refund.status != RefundStatus.FAILED:
            if refund.status != RefundStatus.PAID:
                raise AlreadyDecided(refund)
            settlement.mark_failed(refund, actor, checked_text(reason), settled_by_hand=True)
    return refund


def correct_order(
    *, order: Order, actor: Actor, paid_minor: int | None = None, refunded_minor: int | None = None
) -> Order:
    """Set what was paid, which imports then keep, or the store's refunded figure, which they can raise."""
    with _correcting(order, actor) as order:
        before = {"paid_minor": order.paid_minor, "refunded_minor": order.refunded_minor}
        given = {"paid_minor": paid_minor, "refunded_minor": refunded_minor}
        changes = {
            name: value for name, value in given.items() if value is not None and value != before[name]
        }
        if not changes:
            return order
        if not all(0 <= to_decimal(value, order.currency) < MAX_AMOUNT for value in changes.values()):
            raise Invalid(_("An amount cannot be negative, or that large."))
        if "refunded_minor" in changes:
            _check_refunded_figure(order, changes["refunded_minor"])
        for name, value in changes.items():
            setattr(order, name, value)
        order.paid_is_pinned |= "paid_minor" in changes
        order.save(update_fields=[*changes, "paid_is_pinned"])
        audit.record("order.corrected", actor=actor, target=order, before=before, after=changes)
    return order


def set_disputed(*, order: Order, actor: Actor, disputed: bool) -> Order:
    with _correcting(order, actor) as order:
        settlement.mark_disputed(order, actor, disputed=disputed)
    return order


def _check_refunded_figure(order: Order, refunded_minor: int) -> None:
    if order.payouts.filter(state__in=IN_FLIGHT).exists():
        raise PayoutInProgress(
            _("A refund of this order is being paid. Settle it before correcting the figure.")
        )
    booked = order.refunds.filter(status=RefundStatus.PAID, payout__is_booked=True)
    if refunded_minor < (ours := sum(booked.values_list("amount_minor", flat=True))):
        raise Invalid(
            _("Refunds of %(amount)s were paid from here. Undo any that was not really paid first.")
            % {"amount": format_money(ours, order.currency)}
        )


@contextmanager
def _correcting(order: Order, actor: Actor) -> Iterator[Order]:
    ours = order.shop_id == actor.shop.pk
    with (
        audit.refusals("order.correction_refused", actor=actor, target=order if ours else None),
        transaction.atomic(),
    ):
        _require_owner(actor)
        if not ours:
            raise OrderNotFound(actor.shop)
        yield lock_order(order.pk)


def _require_owner(actor: Actor) -> None:
    actor.require_role(OWNERS)
    actor.require_scope(Scope.REVIEW)
