"""What is left to refund: paid, less the refunded figure, our unbooked payouts, and open requests."""

from django.db.models import BigIntegerField, Case, F, OuterRef, Q, QuerySet, Subquery, Sum, When
from django.db.models.functions import Coalesce, Greatest, Least

from approvals.errors import ExceedsBalance, PaymentDisputed
from approvals.models import RefundRequest, RefundStatus
from approvals.models.payouts import IN_FLIGHT
from orders.models import Order

# An import may show a payout in the store's figure before we hear the outcome. It must not count twice, so
# it reserves only what the figure still lacks.
_NOT_YET_IN_THE_FIGURE = F("payout__refunded_before_minor") + F("amount_minor") - F("order__refunded_minor")
_RESERVED = Case(
    When(
        Q(payout__is_booked=True, payout__state__in=IN_FLIGHT),
        then=Greatest(Least(_NOT_YET_IN_THE_FIGURE, "amount_minor"), 0),
    ),
    default="amount_minor",
    output_field=BigIntegerField(),
)


def with_refundable(orders: QuerySet[Order], *, excluding: RefundRequest | None = None) -> QuerySet[Order]:
    """Give each order a `refundable_minor`."""
    requests = RefundRequest.objects.open().filter(order=OuterRef("pk"))
    if excluding:
        requests = requests.exclude(pk=excluding.pk)
    reserved = Coalesce(Subquery(requests.values("order").annotate(sum=Sum(_RESERVED)).values("sum")), 0)
    left = Greatest(F("paid_minor") - F("refunded_minor") - F("unbooked_minor") - reserved, 0)
    refundable = Case(When(is_disputed=True, then=0), default=left, output_field=BigIntegerField())
    return orders.annotate(refundable_minor=refundable)


def refundable_minor(order: Order, *, excluding: RefundRequest | None = None) -> int:
    """Read afresh, in one query. Nothing is refundable on a disputed order."""
    orders = with_refundable(Order.objects.filter(pk=order.pk), excluding=excluding)
    return int(orders.values_list("refundable_minor", flat=True).get())  # type: ignore[misc]


def committed_minor(order: Order) -> int:
    """The order's running total: all that was refunded, here or in the store, or is approved to be."""
    approved = order.refunds.filter(status=RefundStatus.APPROVED).aggregate(sum=Sum(_RESERVED, default=0))
    return order.all_refunded_minor + int(approved["sum"])


def check_covered(order: Order, amount_minor: int, *, excluding: RefundRequest | None = None) -> None:
    """The order must be locked."""
    if order.is_disputed:
        raise PaymentDisputed
    if amount_minor > (left := refundable_minor(order, excluding=excluding)):
        raise ExceedsBalance(left, order.currency)
