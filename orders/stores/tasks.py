from uuid import UUID

from celery import shared_task
from django.conf import settings

from orders.shops.background import periodic, wake
from orders.stores.schedule import due_syncs
from orders.stores.sync import advance_sync


@shared_task
def sync_store(connection_id: str) -> None:
    advance_sync(UUID(connection_id))


@periodic(settings.SWEEP_SECONDS)
def sweep_stores() -> None:
    for connection_id in due_syncs().order_by("due_at").values_list("pk", flat=True):
        wake(sync_store, str(connection_id))
