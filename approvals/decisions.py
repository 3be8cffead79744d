"""What people decide about a request. Each function returns it afresh. A repeat changes nothing."""

from django.utils import timezone
from django.utils.translation import gettext as _

from approvals import lifecycle
from approvals.balance import committed_minor
from approvals.errors import (
    AlreadyDecided,
    NotWhatWasReviewed,
    OverReviewerLimit,
    OwnRequest,
    PaymentChanged,
    PayoutInProgress,
    Recalled,
)
from approvals.lifecycle import acting_on, checked_text
from approvals.models import PayoutState, RefundRequest, RefundStatus, ReviewReason
from approvals.terms import check_payable, draft_refund, what_changed
from orders.shops import audit
from orders.shops.actor import OWNERS, Actor, Scope
from orders.shops.errors import Forbidden, Invalid
from orders.shops.money import format_money

PENDING = RefundStatus.PENDING_APPROVAL


def approve_refund(*, refund: RefundRequest, actor: Actor, digest: str) -> RefundRequest:
    with acting_on(refund, actor, "approve") as refund:
        _check_reviewed(refund, actor, digest)
        if refund.approved_at:
            return refund
        _require(refund, PENDING)
        check_may_approve(refund, actor)
        _decide(refund, actor)
        refund.approved_at, refund.problem = refund.decided_at, ""
        lifecycle.move(refund, RefundStatus.APPROVED, actor, digest=digest)
        lifecycle.queue_payout(refund)
    return refund


def reject_refund(*, refund: RefundRequest, actor: Actor, reason: str) -> RefundRequest:
    """The customer reads `reason`."""
    with acting_on(refund, actor, "reject") as refund:
        actor.require_scope(Scope.REVIEW)
        if refund.status != RefundStatus.REJECTED:
            _require(refund, PENDING)
            refund.rejection_reason = checked_text(reason)
            _decide(refund, actor)
            lifecycle.move(refund, RefundStatus.REJECTED, actor)
    return refund


def approve_less(*, refund: RefundRequest, actor: Actor, digest: str, amount_minor: int) -> RefundRequest:
    """Return the approved successor that replaces the request."""
    with acting_on(refund, actor, "approve_less") as refund:
        _check_reviewed(refund, actor, digest)
        if not 0 < amount_minor < refund.amount_minor:
            raise Invalid(
                _("The amount must be above zero and below the %(amount)s that was asked for.")
                % {"amount": format_money(refund.amount_minor, refund.currency)}
            )
        if (successor := _successor(refund)) and successor.amount_minor == amount_minor:
            return successor
        _require(refund, PENDING)
        check_may_approve(refund, actor, amount_minor)
        _decide(refund, actor)
        return _replace(refund, actor, amount_minor, manually=not refund.connection_id, approved=True)


def retry_refund(
    *, refund: RefundRequest, actor: Actor, digest: str, manually: bool = False
) -> RefundRequest:
    """Replace a failed request, to be paid the same way or by hand.

    The successor is approved, unless its payment details are not those that the reviewer saw.
    """
    with acting_on(refund, actor, "retry") as refund:
        _check_reviewed(refund, actor, digest)
        if refund.approved_at and (successor := _successor(refund)):
            return successor
        _require(refund, RefundStatus.FAILED)
        if what_changed(refund, refund.order):
            return reissue(refund, actor, manually=manually)
        check_may_approve(refund, actor)
        manually = manually or not refund.connection_id
        return _replace(refund, actor, refund.amount_minor, manually=manually, approved=True)


def reissue_refund(*, refund: RefundRequest, actor: Actor, manually: bool = False) -> RefundRequest:
    """Replace a pending request by a pending one with today's payment details, or to be paid by hand."""
    with acting_on(refund, actor, "reissue") as refund:
        actor.require_scope(Scope.REVIEW)
        if not refund.decided_at and (successor := _successor(refund)):
            return successor
        _require(refund, PENDING)
        fresh = draft_refund(refund.order, refund.amount_minor, manually=manually)
        if fresh.connection_id == refund.connection_id and not what_changed(refund, refund.order):
            return refund
        return reissue(refund, actor, manually=manually)


def close_refund(*, refund: RefundRequest, actor: Actor, reason: str = "") -> RefundRequest:
    """Give up a failed request, which frees its amount. The customer reads `reason`."""
    with acting_on(refund, actor, "close") as refund:
        actor.require_scope(Scope.REVIEW)
        if refund.status != RefundStatus.CLOSED:
            _require(refund, RefundStatus.FAILED)
            refund.rejection_reason = checked_text(reason, required=False)
            lifecycle.move(refund, RefundStatus.CLOSED, actor)
    return refund


def withdraw_refund(*, refund: RefundRequest, actor: Actor) -> RefundRequest:
    """For the customer whose refund it is, or the member who asked for it."""
    with acting_on(refund, actor, "withdraw") as refund:
        if not actor.customer_id and actor.key != refund.requester:
            raise Forbidden(_("Only the customer, or whoever asked for a refund, can withdraw it."))
        if refund.status != RefundStatus.WITHDRAWN:
            _require(refund, PENDING)
            lifecycle.move(refund, RefundStatus.WITHDRAWN, actor)
    return refund


def recall_refund(*, refund: RefundRequest, actor: Actor) -> RefundRequest:
    """Take an approval back while nothing has been sent or claimed."""
    with acting_on(refund, actor, "recall") as refund:
        actor.require_scope(Scope.REVIEW)
        if refund.status != PENDING:
            _require(refund, RefundStatus.APPROVED)
            if refund.payout.state != PayoutState.QUEUED:
                raise PayoutInProgress(_("It is already being paid, so the approval cannot be taken back."))
            lifecycle.send_back(refund, actor, Recalled())
    return refund


def hold_refund(*, refund: RefundRequest, actor: Actor, note: str) -> RefundRequest:
    """It stays pending and reserved, but nobody is reminded of it."""
    with acting_on(refund, actor, "hold") as refund:
        actor.require_scope(Scope.REVIEW)
        _require(refund, PENDING)
        if (note := checked_text(note)) != refund.hold_note:
            refund.hold_note, refund.held_at = note, refund.held_at or timezone.now()
            refund.save(update_fields=["hold_note", "held_at"])
            audit.record("refund.held", actor=actor, target=refund)
    return refund


def release_refund(*, refund: RefundRequest, actor: Actor) -> RefundRequest:
    with acting_on(refund, actor, "release") as refund:
        actor.require_scope(Scope.REVIEW)
        if refund.held_at:
            refund.hold_note, refund.held_at = "", None
            refund.save(update_fields=["hold_note", "held_at"])
            audit.record("refund.released", actor=actor, target=refund)
    return refund


def check_may_approve(refund: RefundRequest, actor: Actor, amount_minor: int | None = None) -> None:
    """Raise what an approval would be refused with. It writes nothing, so a page can ask beforehand."""
    actor.require_scope(Scope.REVIEW)
    if actor.key == refund.requester and not actor.has_role(OWNERS):
        raise OwnRequest
    check_payable(refund, refund.order, amount_minor)
    if not actor.member or (limit := actor.member.limit_minor) is None:
        return
    figures = {"limit": format_money(limit, actor.shop.currency)}
    if refund.currency != actor.shop.currency:
        raise OverReviewerLimit(
            _("Your limit of %(limit)s does not cover other currencies. Ask a reviewer with no limit.")
            % figures
        )
    if (total := committed_minor(refund.order) + (amount_minor or refund.amount_minor)) > limit:
        raise OverReviewerLimit(
            _("This would bring the order's refunds to %(total)s, which is above your limit of %(limit)s.")
            % {**figures, "total": format_money(total, refund.currency)}
        )


def reissue(refund: RefundRequest, actor: Actor, *, manually: bool = False) -> RefundRequest:
    """The request must be locked. The successor reserves what it did, so the balance waits for review."""
    if refund.order.currency != refund.currency:
        raise PaymentChanged(_("The order is now in another currency. Make a new request instead."))
    return _replace(refund, actor, refund.amount_minor, manually=manually, approved=False)


def _replace(
    refund: RefundRequest, actor: Actor, amount_minor: int, *, manually: bool, approved: bool
) -> RefundRequest:
    same_customer = refund.order.customer_id == refund.customer_id
    successor = draft_refund(
        refund.order,
        amount_minor,
        manually=manually,
        replaces=refund,
        reason=refund.reason,
        # What was written about one customer must not follow the order to another.
        note=refund.note if same_customer else "",
        channel=refund.channel,
        requester=refund.requester,
        requested_by_id=refund.requested_by_id,
        status=RefundStatus.APPROVED if approved else PENDING,
    )
    if approved:
        _decide(successor, actor)
        successor.approved_at = successor.decided_at
    else:
        successor.review_reasons = list(dict.fromkeys([*refund.review_reasons, ReviewReason.REISSUED]))
        successor.created_at = refund.created_at  # It keeps its place in the queue.
        if same_customer:
            successor.held_at, successor.hold_note = refund.held_at, refund.hold_note
    lifecycle.move(refund, RefundStatus.REPLACED, actor, successor=str(successor.pk))
    lifecycle.create(successor, actor)
    if approved:
        audit.record("refund.approved", actor=actor, target=successor, digest=successor.digest)
        lifecycle.queue_payout(successor)
    return successor


def _successor(refund: RefundRequest) -> RefundRequest | None:
    return RefundRequest.objects.filter(replaces=refund).first()


def _check_reviewed(refund: RefundRequest, actor: Actor, digest: str) -> None:
    actor.require_scope(Scope.REVIEW)
    if not digest == refund.digest == refund.digest_of_terms():
        raise NotWhatWasReviewed


def _require(refund: RefundRequest, status: RefundStatus) -> None:
    if refund.status != status:
        raise AlreadyDecided(refund)


def _decide(refund: RefundRequest, actor: Actor) -> None:
    refund.decided_by, refund.decided_at = actor.member, timezone.now()
