"""Whether a store can be read, and telling the owners when it cannot."""

import logging
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from orders.shops import audit
from orders.shops.actor import OWNERS, Actor
from orders.shops.mail import send_shop_mail
from orders.shops.members import active_members
from orders.stores.base import store_class
from orders.stores.http import Denied, StoreError, Throttled
from orders.stores.models import Sync

logger = logging.getLogger(__name__)

# How long a failure that may pass by itself goes on before the owners hear of it.
PATIENCE = timedelta(minutes=30)


def note_failure(ours: QuerySet[Sync], error: Exception) -> None:
    """Try again after as long as it has been failing, up to the usual interval."""
    now = timezone.now()
    with transaction.atomic():
        if not (sync := ours.select_for_update(of=["self"]).first()):
            return
        unexpected = _("The sync failed unexpectedly. The server's log has the details.")
        sync.problem = str(error) if isinstance(error, StoreError) else unexpected
        sync.failing_since = sync.failing_since or now
        failing_for = now - sync.failing_since
        gap = min(max(failing_for.total_seconds(), settings.SWEEP_SECONDS), settings.SYNC_SECONDS)
        sync.due_at = now + timedelta(seconds=max(gap, error.seconds if isinstance(error, Throttled) else 0))
        if not sync.broken_at and (isinstance(error, Denied) or failing_for > PATIENCE):
            sync.broken_at = now
            _audit("store.broke", sync, cause=type(error).__name__)
        sync.save(update_fields=["problem", "failing_since", "due_at", "broken_at"])
    if sync.broken_at:
        _tell_owners(sync)


def note_success(ours: QuerySet[Sync]) -> None:
    if sync := ours.exclude(failing_since=None).first():
        with transaction.atomic():
            if ours.update(problem="", failing_since=None, broken_at=None, told=[]) and sync.broken_at:
                _audit("store.recovered", sync)


def _tell_owners(sync: Sync) -> None:
    """Once each for each breakage. A mail that fails goes with the next attempt at the store."""
    shop, store = sync.connection.shop, store_class(sync.connection.kind).label
    for owner in active_members().filter(shop=shop, role__in=OWNERS).exclude(pk__in=sync.told):
        try:
            send_shop_mail(shop, [owner.user.email], "stores/broken.txt", sync=sync, store=store)
        except OSError as error:
            logger.warning("Member %s was not told of the broken store: %s", owner.pk, type(error).__name__)
            continue
        sync.told.append(owner.pk)
        sync.save(update_fields=["told"])


def _audit(action: str, sync: Sync, **details: str) -> None:
    audit.record(action, actor=Actor.system(sync.connection.shop), target=sync.connection, **details)
