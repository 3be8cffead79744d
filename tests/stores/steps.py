from django.utils import timezone

from orders.models import Order
from orders.shops.actor import Actor
from orders.stores.models import Sync
from orders.stores.sync import sync_now
from orders.stores.tasks import sweep_stores

ERROR_PAGE = b"<html><body><h1>Briefly unavailable for scheduled maintenance</h1></body></html>"


def sync(shop, **options):
    return sync_now(actor=Actor.system(shop), **options)


def scheduled_sync():
    """As if the wait for the next one had run out."""
    Sync.objects.update(due_at=timezone.now())
    sweep_stores()
    return Sync.objects.get()


def ours(number):
    return Order.objects.get(number=number)


def synced(shop, store, number="1001", *details, **fields):
    """The store's order, and ours."""
    placed = store.place(number, *details, **fields)
    sync(shop)
    return placed, ours(number)
