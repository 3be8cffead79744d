"""After a restore, the database has forgotten what was paid since the backup. The owner tells it."""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

from django.db import transaction
from django.utils.translation import gettext as _

from approvals import corrections, decisions
from approvals.lifecycle import lock_order
from approvals.models import RefundRequest, RefundStatus
from approvals.policy import lock_policy
from orders.lookup import find_order
from orders.shops import audit
from orders.shops.actor import OWNERS, Actor
from orders.shops.errors import Conflict, Invalid
from orders.shops.models import Shop
from orders.shops.money import format_money, to_minor


def record_paid_since(*, actor: Actor, refund: RefundRequest, digest: str) -> None:
    """Book a request that was open at the backup as paid, without sending anything."""
    with _while_paused(actor):
        refund.refresh_from_db()
        if refund.status == RefundStatus.PENDING_APPROVAL:
            refund = decisions.approve_refund(refund=refund, actor=actor, digest=digest)
        elif refund.status == RefundStatus.FAILED:
            refund = decisions.retry_refund(refund=refund, actor=actor, digest=digest, manually=False)
        corrections.settle_payout(refund=refund, actor=actor, paid=True)


def record_refunded_total(*, actor: Actor, order_number: str, total: Decimal) -> None:
    """For refunds that were both requested and paid since. A total, so that saying it twice is harmless."""
    with _while_paused(actor):
        order = lock_order(find_order(actor, order_number).pk)
        total_minor = to_minor(total, order.currency)
        if not order.all_refunded_minor <= total_minor <= order.paid_minor:
            raise Invalid(
                _("The total must be from %(known)s, already known, to %(paid)s, which was paid.")
                % {
                    "known": format_money(order.all_refunded_minor, order.currency),
                    "paid": format_money(order.paid_minor, order.currency),
                }
            )
        corrections.correct_order(order=order, actor=actor, refunded_minor=total_minor - order.unbooked_minor)


def resume_payouts(*, actor: Actor) -> None:
    with _while_paused(actor):
        Shop.objects.filter(pk=actor.shop.pk).update(payouts_paused_at=None)
        audit.record("payouts.resumed", actor=actor, target=actor.shop)


@contextmanager
def _while_paused(actor: Actor) -> Iterator[None]:
    """Nobody can resume in between, which would send a refund that is only being booked."""
    actor.require_role(OWNERS)
    with transaction.atomic():
        if lock_policy(actor.shop).shop.payouts_paused_at is None:
            raise Conflict(_("Payouts are not paused."))
        yield
