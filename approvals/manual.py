"""Paying by hand: claim a row of `Payout.objects.to_pay()`, pay it outside Countersign, and record that."""

from django.utils.translation import gettext as _

from approvals import lifecycle, settlement
from approvals.errors import AlreadyDecided, PaymentChanged, PayoutInProgress, PayoutsPaused
from approvals.lifecycle import acting_on, checked_text
from approvals.models import Payout, PayoutState, RefundRequest, RefundStatus
from approvals.terms import check_payable
from orders.shops import audit
from orders.shops.actor import OWNERS, Actor, Scope
from orders.shops.errors import Conflict, Refusal


def claim_payout(*, refund: RefundRequest, actor: Actor) -> RefundRequest:
    """Claim before paying, so that two people never pay one refund. One that no longer holds is sent back."""
    with acting_on(refund, actor, "claim") as refund:
        payout = _manual_payout(refund, actor)
        if payout.state == PayoutState.SENT:
            _check_claimant(payout, actor, owner_too=False)
            return refund
        if refund.shop.payouts_paused_at:
            raise PayoutsPaused
        if settlement.waits_for_another(payout):
            raise PayoutInProgress(_("Another refund of this order is being paid. Finish that one first."))
        try:
            check_payable(refund, refund.order)
        except Refusal as refusal:
            lifecycle.send_back(refund, actor, refusal)
        else:
            payout.handled_by = actor.member
            settlement.mark_sent(refund, actor)
            return refund
    raise PaymentChanged(f"{_('Do not pay it: it has gone back for review.')} {refund.problem}")


def unclaim_payout(*, refund: RefundRequest, actor: Actor) -> RefundRequest:
    """Put it back on the list, unpaid."""
    with acting_on(refund, actor, "unclaim") as refund:
        payout = _manual_payout(refund, actor)
        if payout.state == PayoutState.SENT:
            _check_claimant(payout, actor)
            payout.state, payout.sent_at, payout.handled_by = PayoutState.QUEUED, None, None
            payout.save()
            audit.record("payout.unclaimed", actor=actor, target=refund)
    return refund


def record_paid(*, refund: RefundRequest, actor: Actor, booked: bool, reference: str = "") -> RefundRequest:
    """`booked`: it was refunded in the store, so later imports will include it."""
    with acting_on(refund, actor, "record_paid") as refund:
        actor.require_scope(Scope.REVIEW)
        if refund.status == RefundStatus.PAID and not refund.connection_id:
            return refund
        payout = _manual_payout(refund, actor)
        _check_claimant(payout, actor)
        payout.is_booked, payout.reference = booked, checked_text(reference, required=False, limit=255)
        settlement.mark_paid(refund, actor, booked=booked)
    return refund


def record_failed(*, refund: RefundRequest, actor: Actor, reason: str) -> RefundRequest:
    with acting_on(refund, actor, "record_failed") as refund:
        actor.require_scope(Scope.REVIEW)
        if refund.status != RefundStatus.FAILED:
            _check_claimant(_manual_payout(refund, actor), actor)
            settlement.mark_failed(refund, actor, checked_text(reason))
    return refund


def _manual_payout(refund: RefundRequest, actor: Actor) -> Payout:
    actor.require_scope(Scope.REVIEW)
    if refund.connection_id:
        raise Conflict(_("A gateway pays this refund, so it must not be paid by hand."))
    if refund.status != RefundStatus.APPROVED:
        raise AlreadyDecided(refund)
    return refund.payout


def _check_claimant(payout: Payout, actor: Actor, *, owner_too: bool = True) -> None:
    if payout.state != PayoutState.SENT:
        raise Conflict(_("Claim this refund before you pay it."))
    if payout.handled_by != actor.member and not (owner_too and actor.has_role(OWNERS)):
        raise PayoutInProgress(_("%(name)s is paying this refund.") % {"name": payout.handled_by})
