"""When a shop's store is read: starting, asking for it now, and stopping."""

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from orders.shops import audit
from orders.shops.actor import OWNERS, Actor
from orders.shops.errors import Conflict, NotFound
from orders.shops.models import Connection
from orders.stores.models import Bookmark, Cue, Sync


def live_syncs() -> QuerySet[Sync]:
    return Sync.objects.filter(connection__is_store=True).select_related("connection__shop")


def due_syncs() -> QuerySet[Sync]:
    now = timezone.now()
    cued = Exists(Cue.objects.filter(sync=OuterRef("pk"))) & Q(failing_since=None)
    return live_syncs().filter(
        cued | Q(due_at__lte=now), leased_until__lte=now, connection__shop__payouts_paused_at=None
    )


def sync_of(actor: Actor) -> Sync:
    actor.require_role(OWNERS)
    for sync in live_syncs().filter(connection__shop=actor.shop):
        return sync
    raise NotFound(_("This shop has no store. Connect Shopify or WooCommerce with the connect command."))


def start_syncing(connection: Connection) -> None:
    """For a store that has just been connected, or given new credentials. It keeps its place."""
    Sync.objects.update_or_create(
        connection=connection, defaults={"due_at": timezone.now(), "subscribed_at": None}
    )


@transaction.atomic
def read_everything_again(actor: Actor) -> None:
    actor.require_role(OWNERS)
    now = timezone.now()
    syncs = Sync.objects.visible_to(actor)
    syncs.update(turn=F("turn") + 1, leased_until=now, due_at=now, remarks={})
    Bookmark.objects.filter(sync__in=syncs).update(since=None, cursor=None, count=0)


@transaction.atomic
def ask_for_sync(*, actor: Actor, full: bool = False) -> Sync:
    sync = sync_of(actor)
    # What the owner then records as paid since the backup would be counted on top of the store's figure.
    if sync.connection.shop.payouts_paused_at:
        raise Conflict(_("The store is not read until the owner has resumed payouts after the restore."))
    if full:
        read_everything_again(actor)
    Sync.objects.filter(pk=sync.pk).update(due_at=timezone.now())
    audit.record("store.sync_requested", actor=actor, target=sync.connection, full=full)
    return sync


@transaction.atomic
def stop_syncing(*, actor: Actor) -> None:
    sync = sync_of(actor)
    Connection.objects.filter(pk=sync.pk).update(is_store=False)
    audit.record("store.disconnected", actor=actor, target=sync.connection)
