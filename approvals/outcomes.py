"""Acting on what a gateway said, in an answer, a look-up or a webhook. These repeat, in any order."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from approvals import lifecycle, settlement
from approvals.errors import PaidAfterAll
from approvals.gateways.base import Outcome, Result
from approvals.models import PayoutState, RefundRequest, RefundStatus
from approvals.models.payouts import IN_FLIGHT
from approvals.models.refunds import OPEN_STATUSES
from approvals.signals import payout_stuck
from orders.shops import audit
from orders.shops.actor import Actor
from orders.shops.text import storable

# How long a gateway may stay silent before a person hears of it, and the longest gap between two tries.
PATIENCE = timedelta(hours=1)
# Banks take days over a pending refund.
PATIENCE_WHILE_WAITING = timedelta(days=14)


def apply_outcome(seen: RefundRequest, outcome: Outcome) -> None:
    """`seen` is the request with its payout, as they were when the gateway was asked."""
    with transaction.atomic():
        refund = lifecycle.lock_refund(seen)
        payout, system = refund.payout, Actor.system(refund.shop)
        payout.reference = payout.reference or storable(outcome.reference)[:255]
        if outcome.disputed:
            settlement.mark_disputed(refund.order, system)
        failure = outcome.message or _("The gateway did not pay it.")

        if payout.state == PayoutState.PAID and outcome.result == Result.FAILED:
            settlement.mark_failed(refund, system, failure)
        elif payout.state == PayoutState.FAILED and outcome.result == Result.PAID:
            _book_if_written_off(refund, system)
        elif payout.state not in IN_FLIGHT:
            return
        elif outcome.result == Result.PAID:
            settlement.mark_paid(refund, system)
        elif outcome.result == Result.FAILED or (outcome.result == Result.REFUSED and payout.sends == 1):
            settlement.mark_failed(refund, system, failure)
        elif outcome.result == Result.WAITING or payout.sends == seen.payout.sends:
            # No news from an older send says nothing about the one that is under way.
            _keep_open(refund, outcome)


def come_back_later(refund: RefundRequest) -> None:
    """Wait as long again as it has taken so far. A payout that has not been sent is never left for long."""
    payout, now = refund.payout, timezone.now()
    gap = max(now - (payout.sent_at or payout.created_at), timedelta(seconds=settings.SWEEP_SECONDS))
    payout.due_at = now + min(gap, PATIENCE if payout.sent_at else timedelta(seconds=20))
    if payout.state == PayoutState.SENT:
        payout.state = PayoutState.UNKNOWN
    payout.save()


def ask_a_person(refund: RefundRequest, problem: str) -> None:
    """The gateway is still asked now and then, and may yet settle it."""
    if not refund.payout.stuck_at:
        refund.payout.stuck_at, refund.problem = timezone.now(), storable(problem)
        refund.save(update_fields=["problem"])
        audit.record("payout.stuck", actor=Actor.system(refund.shop), target=refund)
        payout_stuck.send(RefundRequest, refund=refund)
    come_back_later(refund)


def _keep_open(refund: RefundRequest, outcome: Outcome) -> None:
    payout = refund.payout
    waiting = outcome.result == Result.WAITING or payout.state == PayoutState.WAITING
    state = PayoutState.WAITING if waiting else PayoutState.UNKNOWN
    if state != payout.state:
        audit.record(f"payout.{state}", actor=Actor.system(refund.shop), target=refund)
        payout.state, payout.stuck_at = state, None if waiting else payout.stuck_at
    refund.problem = storable(outcome.message)
    refund.save(update_fields=["problem"])
    assert payout.sent_at
    overdue = timezone.now() - payout.sent_at > (PATIENCE_WHILE_WAITING if waiting else PATIENCE)
    if overdue or outcome.result == Result.REFUSED:
        ask_a_person(refund, f"{outcome.message} {_('Check with the gateway whether it was paid.')}".strip())
    else:
        come_back_later(refund)


def _book_if_written_off(refund: RefundRequest, system: Actor) -> None:
    """The owner said that it was not paid, and the gateway paid it after all. It must not be tried again."""
    if not refund.payout.handled_by_id or refund.money_events.exists():
        return
    refund.payout.save(update_fields=["reference"])
    # Other payouts may have gone since, so the figure at sending no longer says where this one fits.
    refund.payout.refunded_before_minor = refund.order.refunded_minor
    settlement.book_payment(refund, system)
    refund.problem = _("The gateway paid it after it had been marked as not paid.")
    refund.save(update_fields=["problem"])
    audit.record("payout.paid_late", actor=system, target=refund)
    if refund.status == RefundStatus.FAILED:
        lifecycle.move(refund, RefundStatus.CLOSED, system)
    _stop_retry(refund, system)
    payout_stuck.send(RefundRequest, refund=refund)


def _stop_retry(refund: RefundRequest, system: Actor) -> None:
    while refund.status == RefundStatus.REPLACED:
        refund = RefundRequest.objects.get(replaces=refund)
    if refund.status == RefundStatus.APPROVED and refund.payout.state == PayoutState.QUEUED:
        lifecycle.send_back(refund, system, PaidAfterAll())
    elif refund.status in OPEN_STATUSES:
        refund.problem = str(PaidAfterAll())
        refund.save(update_fields=["problem"])
