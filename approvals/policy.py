"""When a refund is approved with no person."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, Sum
from django.utils import timezone

from approvals.models import RefundPolicy, RefundReason, RefundRequest, ReviewReason
from orders.models import Order, OrderStatus
from orders.shops import audit
from orders.shops.actor import OWNERS, Actor, ActorKind
from orders.shops.errors import Invalid
from orders.shops.models import Shop
from orders.shops.money import decimals

DEFAULT_LIMIT, DEFAULT_DAILY_CAP = 50, 500
FIGURES = (
    "limit_minor",
    "daily_cap_minor",
    "max_order_age_days",
    "customer_window_days",
    "freshness_hours",
    "trial_mode",
)
# What a replay reads of a request. Loading the rest would take most of its time.
REPLAYED_FIELDS = ("facts", "created_at", "amount_minor", "customer_id", "status")


@dataclass(frozen=True, slots=True)
class Facts:
    """All that the policy looks at. The last two are automatic refunds before this one."""

    amount_minor: int
    reason: str
    from_customer: bool
    in_shop_currency: bool
    is_first_refund: bool
    order_status: str
    order_age_days: int
    orders_age_hours: float | None
    payouts_paused: bool
    customer_total_minor: int
    day_total_minor: int


def review_reasons(policy: RefundPolicy, facts: Facts) -> list[ReviewReason]:
    """Why a person must decide; empty when none need. It reads nothing but its arguments."""
    amount = facts.amount_minor
    over_limit = facts.in_shop_currency and amount > policy.limit_minor
    within_limit = facts.in_shop_currency and not over_limit
    stale = facts.orders_age_hours is None or facts.orders_age_hours > policy.freshness_hours
    failed = {
        ReviewReason.TRIAL_MODE: policy.trial_mode,
        ReviewReason.PAUSED: facts.payouts_paused,
        ReviewReason.NOT_FROM_CUSTOMER: not facts.from_customer,
        ReviewReason.FOREIGN_CURRENCY: not facts.in_shop_currency,
        ReviewReason.OVER_LIMIT: over_limit,
        ReviewReason.NOT_FIRST_REFUND: not facts.is_first_refund,
        ReviewReason.NOT_SHIPPED: facts.order_status not in (OrderStatus.SHIPPED, OrderStatus.DELIVERED),
        ReviewReason.ORDER_TOO_OLD: facts.order_age_days > policy.max_order_age_days,
        ReviewReason.NOT_RECEIVED: facts.reason == RefundReason.NOT_RECEIVED,
        ReviewReason.CUSTOMER_LIMIT: within_limit
        and facts.customer_total_minor + amount > policy.limit_minor,
        ReviewReason.DAILY_CAP: within_limit and facts.day_total_minor + amount > policy.daily_cap_minor,
        ReviewReason.STALE_ORDERS: stale,
    }
    return [reason for reason, applies in failed.items() if applies]


def outside_trial_mode(policy: RefundPolicy, **changes: Any) -> RefundPolicy:
    """An unsaved copy to replay past requests with. In trial mode, none of them would be automatic."""
    figures = {name: getattr(policy, name) for name in FIGURES}
    return RefundPolicy(shop=policy.shop, **figures | changes | {"trial_mode": False})


def would_be_automatic(policy: RefundPolicy, refunds: Iterable[RefundRequest]) -> Iterator[RefundRequest]:
    """Which of these past requests, given oldest first, an unsaved `policy` would have approved."""
    zone, window = policy.shop.zone, timedelta(days=policy.customer_window_days)
    by_day: Counter[date] = Counter()
    by_customer: defaultdict[int | None, list[RefundRequest]] = defaultdict(list)
    for refund in refunds:
        if not refund.facts:
            continue
        day, since = timezone.localdate(refund.created_at, zone), refund.created_at - window
        recent = sum(
            past.amount_minor for past in by_customer[refund.customer_id] if past.created_at >= since
        )
        facts = Facts(**refund.facts | {"customer_total_minor": recent, "day_total_minor": by_day[day]})
        if not review_reasons(policy, facts):
            by_day[day] += refund.amount_minor
            by_customer[refund.customer_id].append(refund)
            yield refund


def gather_facts(policy: RefundPolicy, order: Order, refund: RefundRequest, actor: Actor) -> Facts:
    """For a request that is not saved yet. The policy and the order must be locked."""
    shop, now = policy.shop, refund.created_at
    today = timezone.localdate(now, shop.zone)
    automatic = RefundRequest.objects.filter(shop=shop, is_automatic=True)
    of_today = Q(approved_at__gte=datetime.combine(today, time.min, shop.zone))
    of_customer = Q(
        customer=order.customer_id, approved_at__gte=now - timedelta(days=policy.customer_window_days)
    )
    totals = automatic.filter(of_today | of_customer).aggregate(
        day=Sum("amount_minor", filter=of_today, default=0),
        customer=Sum("amount_minor", filter=of_customer, default=0),
    )
    updated_at = shop.orders_updated_at
    return Facts(
        amount_minor=refund.amount_minor,
        reason=refund.reason,
        from_customer=actor.kind == ActorKind.CUSTOMER,
        in_shop_currency=order.currency == shop.currency,
        is_first_refund=not order.all_refunded_minor and not order.refunds.exists(),
        order_status=order.status,
        order_age_days=(today - order.date).days,
        orders_age_hours=(now - updated_at) / timedelta(hours=1) if updated_at else None,
        payouts_paused=shop.payouts_paused_at is not None,
        customer_total_minor=totals["customer"],
        day_total_minor=totals["day"],
    )


def policy_of(shop: Shop) -> RefundPolicy:
    unit = 10 ** decimals(shop.currency)
    defaults = {"limit_minor": DEFAULT_LIMIT * unit, "daily_cap_minor": DEFAULT_DAILY_CAP * unit}
    return RefundPolicy.objects.get_or_create(shop=shop, defaults=defaults)[0]


def lock_policy(shop: Shop) -> RefundPolicy:
    """The first lock that requests, decisions and a change of gateway take. Its `shop` is read afresh."""
    locked = RefundPolicy.objects.select_for_update(of=["self"], no_key=True).select_related("shop")
    for policy in locked.filter(shop=shop):
        return policy
    return locked.get(pk=policy_of(shop).pk)


def save_policy(*, actor: Actor, **figures: Any) -> RefundPolicy:
    """Change any of `FIGURES`, and keep the rest."""
    if unknown := figures.keys() - set(FIGURES):
        raise TypeError(f"Not figures of the policy: {sorted(unknown)}")
    with audit.refusals("policy.refused", actor=actor), transaction.atomic():
        actor.require_role(OWNERS)
        policy = lock_policy(actor.shop)
        before = {name: getattr(policy, name) for name in figures}
        for name, value in figures.items():
            setattr(policy, name, value)
        try:
            policy.clean_fields()
        except ValidationError as error:
            problems = (f"{name}: {' '.join(messages)}" for name, messages in error.message_dict.items())
            raise Invalid("; ".join(problems)) from error
        policy.saved_at = timezone.now()
        policy.save()
        audit.record("policy.saved", actor=actor, target=policy, before=before, after=figures)
    return policy
