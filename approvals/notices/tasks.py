from django.conf import settings
from django.core.cache import cache
from django.utils import timezone

from approvals.notices.models import Notice
from approvals.notices.queueing import remind_if_due, shops_to_remind
from approvals.notices.sending import LEASE, send_notice
from orders.shops.background import periodic

SENDING = "notices:sending"
SWEEP_SIZE = 500


@periodic(settings.SWEEP_SECONDS)
def sweep_notices() -> None:
    """One sender at a time, so that a silent mail server cannot occupy the workers that pay refunds."""
    if not cache.add(SENDING, True, LEASE.seconds):
        return
    try:
        due = Notice.objects.filter(due_at__lte=timezone.now()).order_by("due_at")
        for notice_id in list(due.values_list("pk", flat=True)[:SWEEP_SIZE]):
            send_notice(notice_id)
            cache.touch(SENDING, LEASE.seconds)
    finally:
        cache.delete(SENDING)


@periodic(60)
def sweep_reminders() -> None:
    for shop in shops_to_remind():
        remind_if_due(shop)
