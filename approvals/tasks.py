from uuid import UUID

from celery import shared_task
from django.conf import settings
from django.utils import timezone

from approvals.models import Payout
from approvals.payouts import advance_payout
from orders.shops.background import periodic, wake

# Enough to keep the workers busy until the next sweep, without filling the broker when they are behind.
SWEEP_SIZE = 200


@shared_task
def pay_refund(refund_id: str) -> None:
    advance_payout(UUID(refund_id))


@periodic(settings.SWEEP_SECONDS)
def sweep_payouts() -> None:
    due = Payout.objects.filter(due_at__lte=timezone.now()).order_by("due_at")
    for refund_id in due.values_list("pk", flat=True)[:SWEEP_SIZE]:
        wake(pay_refund, str(refund_id))
