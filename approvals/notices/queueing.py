"""Who must hear of what. A notice is written in the transaction of the change that it reports."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from approvals.gateways import SANDBOX
from approvals.models import Payout, RefundRequest, RefundStatus
from approvals.notices import REMIND_AFTER
from approvals.notices.models import Notice, Topic
from approvals.policy import lock_policy
from orders.shops.models import Shop

OUTCOMES = (RefundStatus.PAID, RefundStatus.REJECTED, RefundStatus.FAILED, RefundStatus.CLOSED)


def note_change(refund: RefundRequest, previous: str | None, **kwargs: Any) -> None:
    if topic := _topic_for_staff(refund, previous):
        _write(refund, topic)
    if _concerns_customer(refund):
        _write(refund, Topic.OUTCOME)


def note_stuck_payout(refund: RefundRequest, **kwargs: Any) -> None:
    _write(refund, Topic.STUCK)


def overdue_reviews(shop: Shop | OuterRef) -> QuerySet[RefundRequest]:
    waiting = RefundRequest.objects.queue().filter(Q(shop=shop), held_at=None)
    return waiting.filter(created_at__lt=timezone.now() - REMIND_AFTER)


def overdue_payouts(shop: Shop | OuterRef) -> QuerySet[Payout]:
    return Payout.objects.to_pay().filter(Q(shop=shop), created_at__lt=timezone.now() - REMIND_AFTER)


def shops_to_remind() -> QuerySet[Shop]:
    """One reminder a day covers everything, however long the queue is."""
    shop = OuterRef("pk")
    recent = Notice.objects.filter(shop=shop, refund=None, created_at__gt=timezone.now() - REMIND_AFTER)
    return Shop.objects.filter(Exists(overdue_reviews(shop)) | Exists(overdue_payouts(shop)), ~Exists(recent))


def remind_if_due(shop: Shop) -> None:
    with transaction.atomic():
        lock_policy(shop)  # Two sweeps can run at once.
        if shops_to_remind().filter(pk=shop.pk).exists():
            Notice.objects.create(shop=shop, topic=Topic.REMINDER)


def _topic_for_staff(refund: RefundRequest, previous: str | None) -> Topic | None:
    if refund.status == RefundStatus.PENDING_APPROVAL:
        if previous:
            return Topic.SENT_BACK
        return None if refund.replaces_id else Topic.TO_REVIEW
    if refund.status == RefundStatus.APPROVED and refund.is_automatic and not refund.connection_id:
        return Topic.TO_PAY  # No person has seen it, and only a person can pay it.
    return Topic.FAILED if refund.status == RefundStatus.FAILED else None


def _concerns_customer(refund: RefundRequest) -> bool:
    # Staff try the sandbox on real orders, whose customers know nothing of it. Going live closes them all.
    is_trial = refund.gateway == SANDBOX and (refund.requested_by_id or refund.status == RefundStatus.CLOSED)
    # A gateway pays within moments, but staff may take days.
    awaits_staff = refund.status == RefundStatus.APPROVED and not refund.connection_id
    return bool(refund.customer_id) and not is_trial and (refund.status in OUTCOMES or awaits_staff)


def _write(refund: RefundRequest, topic: Topic) -> None:
    # No worker is woken: the sweep is seconds away, and the request that made the change stays quick.
    Notice.objects.create(shop_id=refund.shop_id, topic=topic, refund=refund, status=refund.status)
