"""What is waiting for staff, found without reading a long queue to its end."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum
from django.utils.formats import number_format

from approvals.models import Payout, PayoutState, RefundRequest, RefundStatus
from approvals.models.payouts import IN_FLIGHT
from approvals.models.refunds import RefundQuerySet
from orders.models import Customer, Order
from orders.shops.actor import Actor
from orders.shops.text import fold

MAX_COUNT = 1_000


@dataclass
class TrackRecord:
    """A customer's refunds that are no longer waiting."""

    paid: int = 0
    rejected: int = 0
    paid_minor: dict[str, int] = field(default_factory=dict)


def refunds_for(actor: Actor) -> RefundQuerySet:
    return RefundRequest.objects.visible_to(actor)


def capped_count(rows: QuerySet[Any]) -> str:
    """Such as 12 or 1,000+. Empty for none."""
    count = rows.order_by().values("pk")[: MAX_COUNT + 1].count()
    shown = number_format(min(count, MAX_COUNT), force_grouping=True) if count else ""
    return f"{shown}+" if count > MAX_COUNT else shown


def failed_or_stuck(actor: Actor) -> QuerySet[Payout]:
    payouts = Payout.objects.visible_to(actor).filter(state__in=[PayoutState.FAILED, *IN_FLIGHT])
    return payouts.filter(Q(refund__status=RefundStatus.FAILED) | Q(stuck_at__isnull=False))


def matching(refunds: QuerySet[RefundRequest], actor: Actor, text: str) -> QuerySet[RefundRequest]:
    """By order number, or by part of the customer's name or email."""
    customers = Customer.objects.visible_to(actor).filter(
        Q(name_key__contains=fold(text)) | Q(email_key__contains=text.strip().lower())
    )
    orders = Order.objects.visible_to(actor).numbered(text)
    return refunds.filter(Q(order__in=orders) | Q(customer__in=customers))


def track_records(customer_ids: Iterable[int | None]) -> dict[int | None, TrackRecord]:
    """For customers whom the actor can see. Naming the shop too would make SQLite read all its refunds."""
    rows = (
        RefundRequest.objects.filter(customer__in=set(customer_ids) - {None})
        .values_list("customer", "status", "currency")
        .annotate(Count("pk"), Sum("amount_minor"))
    )
    records: dict[int | None, TrackRecord] = defaultdict(TrackRecord)
    for customer_id, status, currency, count, amount_minor in rows:
        record = records[customer_id]
        if status in (RefundStatus.APPROVED, RefundStatus.PAID):
            record.paid += count
            record.paid_minor[currency] = record.paid_minor.get(currency, 0) + amount_minor
        elif status == RefundStatus.REJECTED:
            record.rejected += count
    return records
