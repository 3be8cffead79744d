from uuid import UUID

from celery import shared_task
from django.conf import settings

from orders.shops.background import periodic, wake
from orders.stores.schedule import due_syncs
from orders.stores.sync import advance_sync

# When the workers are behind, syncs must not fill the broker ahead of payouts.
SWEEP_SIZE = 20


@shared_task
def sync_store(connection_id: str) -> None:
    advance_sync(UUID(connection_id))


@periodic(settings.SWEEP_SECONDS)
def sweep_stores() -> None:
    longest_unread = due_syncs().order_by("leased_until")
    for connection_id in longest_unread.values_list("pk", flat=True)[:SWEEP_SIZE]:
        wake(sync_store, str(connection_id))
