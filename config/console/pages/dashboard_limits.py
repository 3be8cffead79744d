"""What the policy would have done with past requests under other automatic limits."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from approvals.models import RefundRequest, RefundStatus
from approvals.policy import REPLAYED_FIELDS, outside_trial_mode, policy_of, would_be_automatic
from orders.shops.actor import Actor

MAX_REPLAYED = 5_000
SUCCESSOR_FIELDS = ("successor__status", "successor__amount_minor", "successor__replaces")


@dataclass(frozen=True)
class Trial:
    limit_minor: int
    is_current: bool
    automatic: int
    share: float
    total_minor: int
    # Of the automatic ones, those that staff in fact rejected or cut, and the money that this kept.
    overruled: int
    overpaid_minor: int


def try_limits(actor: Actor, since: datetime, chosen_minor: int | None) -> tuple[list[Trial], int]:
    """The trials, and the number of requests replayed. The other figures are today's, without trial mode."""
    policy = policy_of(actor.shop)
    # Requests from just before the period have used up some of their customers' limits.
    lead_in = since - timedelta(days=policy.customer_window_days)
    recent = RefundRequest.objects.visible_to(actor).filter(created_at__gte=lead_in, replaces=None)
    recent = recent.select_related("successor").only(*REPLAYED_FIELDS, *SUCCESSOR_FIELDS)
    past = list(recent.order_by("-created_at")[:MAX_REPLAYED])[::-1]
    replayed = sum(refund.created_at >= since for refund in past)
    now = policy.limit_minor
    limits = {now // 2, now, now * 2, now * 5, now if chosen_minor is None else chosen_minor}
    trials = []
    for limit in sorted(limits) if replayed else ():
        other = outside_trial_mode(policy, limit_minor=limit)
        automatic = [refund for refund in would_be_automatic(other, past) if refund.created_at >= since]
        kept = [amount for refund in automatic if (amount := _kept_by_staff(refund))]
        total = sum(refund.amount_minor for refund in automatic)
        share = len(automatic) / replayed
        trials.append(Trial(limit, limit == now, len(automatic), share, total, len(kept), sum(kept)))
    return trials, replayed


def _kept_by_staff(refund: RefundRequest) -> int:
    last = refund
    while last.status == RefundStatus.REPLACED:
        last = last.successor
    return refund.amount_minor - (0 if last.status == RefundStatus.REJECTED else last.amount_minor)
