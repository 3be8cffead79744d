"""What is left to refund: paid, less the refunded figure, our unbooked payouts, and open requests."""

from collections.abc import Iterable

from django.db.models import FilteredRelation

from approvals.errors import ExceedsBalance, PaymentDisputed
from approvals.models import RefundRequest, RefundStatus
from approvals.models.payouts import IN_FLIGHT
from approvals.models.refunds import OPEN_STATUSES
from orders.models import Order


def refundable_minor(order: Order, *, requests: Iterable[RefundRequest] | None = None) -> int:
    """Read afresh, in one query. Nothing is refundable on a disputed order.

    To save the query, pass a fresh order and all its `requests`, whoever may see them, with their payouts.
    """
    if requests is None:
        joined = Order.objects.filter(pk=order.pk).annotate(request=FilteredRelation("refunds"))
        rows = list(joined.select_related("request__payout"))  # type: ignore[misc]
        order, requests = rows[0], [row.request for row in rows if hasattr(row, "request")]
    if order.is_disputed:
        return 0
    reserved = sum(_reserved(order, refund) for refund in requests if refund.status in OPEN_STATUSES)
    return max(order.paid_minor - order.all_refunded_minor - reserved, 0)


def committed_minor(order: Order) -> int:
    """The order's running total: all that was refunded, here or in the store, or is approved to be."""
    approved = [refund for refund in _open_requests(order) if refund.status == RefundStatus.APPROVED]
    return order.all_refunded_minor + sum(_reserved(order, refund) for refund in approved)


def check_covered(order: Order, amount_minor: int, *, excluding: RefundRequest | None = None) -> None:
    """The order must be locked."""
    if order.is_disputed:
        raise PaymentDisputed
    others = [refund for refund in _open_requests(order) if refund != excluding]
    if amount_minor > (left := refundable_minor(order, requests=others)):
        raise ExceedsBalance(left, order.currency)


def _open_requests(order: Order) -> list[RefundRequest]:
    return list(RefundRequest.objects.open().filter(order=order).select_related("payout"))


def _reserved(order: Order, refund: RefundRequest) -> int:
    payout = getattr(refund, "payout", None) if refund.status == RefundStatus.APPROVED else None
    if not (payout and payout.is_booked and payout.state in IN_FLIGHT):
        return refund.amount_minor
    # An import may show a payout in the store's figure before we hear the outcome. It must not count twice,
    # so it reserves only what the figure still lacks.
    shown: int = max(order.refunded_minor - payout.refunded_before_minor, 0)
    return max(refund.amount_minor - shown, 0)
