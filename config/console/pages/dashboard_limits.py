"""What the policy would have done with past requests under other automatic limits."""

from dataclasses import dataclass
from datetime import datetime

from approvals.models import RefundPolicy, RefundRequest, RefundStatus
from approvals.policy import FIGURES, policy_of, would_be_automatic
from orders.shops.actor import Actor

MAX_REPLAYED = 5_000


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
    recent = RefundRequest.objects.visible_to(actor).filter(created_at__gte=since, replaces=None)
    past = list(recent.select_related("successor").order_by("-created_at")[:MAX_REPLAYED])[::-1]
    policy = policy_of(actor.shop)
    figures = {name: getattr(policy, name) for name in FIGURES} | {"trial_mode": False}
    now = policy.limit_minor
    limits = {now // 2, now, now * 2, now * 5, now if chosen_minor is None else chosen_minor}
    trials = []
    for limit in sorted(limits) if past else ():
        other = RefundPolicy(shop=actor.shop, **figures | {"limit_minor": limit})
        automatic = list(would_be_automatic(other, past))
        kept = [amount for refund in automatic if (amount := _kept_by_staff(refund))]
        total = sum(refund.amount_minor for refund in automatic)
        share = len(automatic) / len(past)
        trials.append(Trial(limit, limit == now, len(automatic), share, total, len(kept), sum(kept)))
    return trials, len(past)


def _kept_by_staff(refund: RefundRequest) -> int:
    last = refund
    while last.status == RefundStatus.REPLACED:
        last = last.successor
    return refund.amount_minor - (0 if last.status == RefundStatus.REJECTED else last.amount_minor)
