"""Paying through a gateway. Each step is committed before the call that it permits. No lock spans a call."""

import logging
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from approvals import lifecycle, settlement
from approvals.errors import RefundedInStore
from approvals.gateways import gateway_for
from approvals.gateways.base import (
    Books,
    Gateway,
    NeedsReview,
    Outcome,
    Payment,
    Prepared,
    Result,
    Unavailable,
)
from approvals.lifecycle import lock_refund
from approvals.models import Payout, PayoutState, RefundRequest
from approvals.models.payouts import IN_FLIGHT
from approvals.outcomes import PATIENCE, apply_outcome, ask_a_person, come_back_later
from approvals.terms import check_payable
from orders.shops.actor import Actor
from orders.shops.errors import Refusal
from orders.shops.text import storable

logger = logging.getLogger(__name__)


def advance_payout(refund_id: UUID) -> None:
    """Take the payout's next step if it is due. Safe to call at any time, from any number of workers."""
    due = Payout.objects.filter(pk=refund_id, due_at__lte=timezone.now())
    with transaction.atomic():
        if not due.update(due_at=_lease_end(), turn=F("turn") + 1):
            return
        refund = RefundRequest.objects.select_related("shop", "order", "payout", "connection").get(
            pk=refund_id
        )
    assert refund.connection, "A manual payout is never due."
    with translation.override(refund.shop.language):
        gateway = gateway_for(refund.connection)
        if refund.payout.state == PayoutState.QUEUED:
            _start(refund, gateway)
        else:
            _reconcile(refund, gateway)


def payment_of(refund: RefundRequest) -> Payment:
    return Payment(
        refund_id=str(refund.pk),
        order_number=refund.order_number,
        amount_minor=refund.amount_minor,
        currency=refund.currency,
        payment_reference=refund.payment_reference,
        store_id=refund.store_id,
        variables=refund.payout.variables,
        reference=refund.payout.reference,
    )


def _start(taken: RefundRequest, gateway: Gateway) -> None:
    books = _books(taken)
    prepared = None if _must_wait(taken) else _prepare(taken, gateway, books)
    with transaction.atomic():
        refund = _still_ours(taken)
        if refund and _books(refund) != books:
            prepared = None  # Another payout or an import came between, so what was read is out of date.
        if not refund or not (cleared := _clear_to_send(refund, prepared)):
            return
        payout = refund.payout
        payout.variables, payout.is_booked = cleared.variables, gateway.is_booked
        payout.due_at = _lease_end()
        settlement.mark_sent(refund, Actor.system(refund.shop))
        if cleared.existing and cleared.refunded_minor is not None:
            # A sync may have put it in the order's figure already.
            payout.refunded_before_minor = cleared.refunded_minor
            payout.save(update_fields=["refunded_before_minor"])
    apply_outcome(refund, cleared.existing or _send(refund, gateway))


def _clear_to_send(refund: RefundRequest, prepared: Prepared | Exception | None) -> Prepared | None:
    """The last checks. A payout that fails one is put off, or sent back for review."""
    system = Actor.system(refund.shop)
    if prepared is None or _must_wait(refund):
        come_back_later(refund)
    elif isinstance(prepared, Unavailable) and timezone.now() - refund.payout.created_at < PATIENCE:
        refund.problem = storable(str(prepared))
        refund.save(update_fields=["problem"])
        come_back_later(refund)
    elif isinstance(prepared, Exception):
        if isinstance(prepared, NeedsReview) and prepared.disputed:
            settlement.mark_disputed(refund.order, system)
        lifecycle.send_back(refund, system, prepared)
    elif prepared.existing:
        return prepared
    else:
        news_minor = (prepared.refunded_minor or 0) - refund.order.refunded_minor
        _take_store_figures(refund, prepared)
        try:
            # Whoever approved did not know of it, and it may well be for the same complaint.
            if news_minor > 0:
                raise RefundedInStore(news_minor, refund.currency)
            check_payable(refund, refund.order)
            return prepared
        except Refusal as refusal:
            lifecycle.send_back(refund, system, refusal)
    return None


def _reconcile(taken: RefundRequest, gateway: Gateway) -> None:
    """An earlier send ended with no final answer, or its worker died."""
    try:
        found = gateway.look_up(payment_of(taken))
    except Exception as error:
        found = Outcome(Result.UNKNOWN, message=str(_unavailable(taken, error)))
    if found:
        apply_outcome(taken, found)
        return
    with transaction.atomic():
        refund = _still_ours(taken)
        if not refund or not _clear_to_resend(refund, gateway):
            return
        refund.payout.due_at = _lease_end()
        settlement.mark_sent(refund, Actor.system(refund.shop))
    apply_outcome(refund, _send(refund, gateway))


def _clear_to_resend(refund: RefundRequest, gateway: Gateway) -> bool:
    payout = refund.payout
    assert payout.sent_at
    key_is_honoured = abs(timezone.now() - payout.sent_at) < gateway.resend_window
    if payout.state == PayoutState.WAITING or refund.order.is_disputed or not key_is_honoured:
        ask_a_person(refund, _("The gateway has not said whether it paid, and it cannot be sent again."))
    elif refund.shop.payouts_paused_at:
        come_back_later(refund)
    else:
        return True
    return False


def _books(refund: RefundRequest) -> Books:
    order = refund.order
    own = order.refunds.filter(gateway=refund.gateway, payout__state__in=[PayoutState.PAID, *IN_FLIGHT])
    amounts = dict(own.values_list("pk", "amount_minor"))
    return Books(
        total_minor=order.total_minor,
        paid_minor=order.paid_minor,
        own_refund_ids=frozenset(map(str, amounts)),
        refunded_elsewhere_minor=max(order.all_refunded_minor - sum(amounts.values()), 0),
    )


def _prepare(refund: RefundRequest, gateway: Gateway, books: Books) -> Prepared | NeedsReview | Unavailable:
    try:
        return gateway.prepare(payment_of(refund), books)
    except NeedsReview as obstacle:
        return obstacle
    except Exception as error:
        return _unavailable(refund, error)


def _send(refund: RefundRequest, gateway: Gateway) -> Outcome:
    try:
        return gateway.send(payment_of(refund))
    except Exception as error:
        return Outcome(Result.UNKNOWN, message=str(_unavailable(refund, error)))


def _unavailable(refund: RefundRequest, error: Exception) -> Unavailable:
    if isinstance(error, Unavailable):
        return error
    logger.exception("The %s gateway failed on refund %s", refund.gateway, refund.pk)
    return Unavailable(_("The gateway failed unexpectedly. The server's log has the details."))


def _take_store_figures(refund: RefundRequest, prepared: Prepared) -> None:
    order = refund.order
    before = order.paid_minor, order.refunded_minor
    if prepared.paid_minor is not None and not order.paid_is_pinned:
        order.paid_minor = prepared.paid_minor
    order.refunded_minor = max(order.refunded_minor, prepared.refunded_minor or 0)
    if (order.paid_minor, order.refunded_minor) != before:
        order.save(update_fields=["paid_minor", "refunded_minor"])


def _must_wait(refund: RefundRequest) -> bool:
    return refund.shop.payouts_paused_at is not None or settlement.waits_for_another(refund.payout)


def _still_ours(taken: RefundRequest) -> RefundRequest | None:
    """Lock the request, unless another worker, a webhook or a person has moved its payout meanwhile."""
    refund, was = lock_refund(taken), taken.payout
    unmoved = Payout.objects.filter(pk=was.pk, created_at=was.created_at, turn=was.turn, state=was.state)
    return refund if unmoved.exists() else None


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)
