"""Reading a store. The place is saved after each page, and reading a page twice changes nothing."""

import logging
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from math import inf
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from orders.importers.writer import mark_fresh
from orders.shops.actor import Actor
from orders.shops.errors import Conflict
from orders.shops.models import Connection
from orders.stores import health
from orders.stores.base import Page, store_for
from orders.stores.http import Line, StoreError, understanding
from orders.stores.models import Bookmark, Subject, Sync
from orders.stores.saving import Tally, save_page
from orders.stores.schedule import ask_for_sync, due_syncs, live_syncs

logger = logging.getLogger(__name__)

# It starts again with each call to the store, which may take half of it.
LEASE_SECONDS = min(settings.LEASE_SECONDS * 2, 60)
# A worker then takes other work, so that a first sync of hours does not hold up payouts.
SLICE_SECONDS = 20
# A change can reach the store's index, or commit, some time after the time that it carries.
OVERLAP = timedelta(minutes=10)
# A pass that began longer ago than this says too little about the orders that it read first.
STILL_FRESH = timedelta(hours=1)
# Both platforms give up on a webhook that keeps failing, as it does while this server is down.
RESUBSCRIBE_AFTER = timedelta(hours=1)
CUES_AT_ONCE = 20


class TakenOver(Conflict):
    def __init__(self) -> None:
        super().__init__(_("Another sync of this store has taken over, or the store was disconnected."))


def advance_sync(connection_id: UUID) -> None:
    """Do a slice of what is due. Safe to call at any time, from any number of workers."""
    if not (reader := Reader.take(due_syncs().filter(pk=connection_id))):
        return
    with translation.override(reader.shop.language):
        try:
            reader.run(seconds=SLICE_SECONDS)
        except (StoreError, TakenOver) as error:
            logger.warning("The sync of %s stopped: %s", reader.shop.slug, error)


def sync_now(*, actor: Actor, full: bool = False, progress: Callable[[Tally], None] | None = None) -> Tally:
    """Read to the end, taking over from any worker."""
    sync = ask_for_sync(actor=actor, full=full)
    if not (reader := Reader.take(live_syncs().filter(pk=sync.pk))):
        raise TakenOver
    reader.progress = progress
    reader.run()
    return reader.tally


def webhook_address(connection: Connection) -> str:
    """Nothing if the store could not reach it. Only a store on loopback has a plain http address."""
    if not (settings.HTTPS or connection.url.startswith("http:")):
        return ""
    return str(settings.SITE_URL) + reverse("store-webhook", args=[connection.pk])


class Reader:
    """One turn at one store."""

    def __init__(self, sync: Sync) -> None:
        self.sync, self.shop, self.tally = sync, sync.connection.shop, Tally()
        self.ours = Sync.objects.filter(pk=sync.pk, turn=sync.turn, connection__is_store=True)
        self.line = Line(
            sync.connection, timeout=LEASE_SECONDS / 2, patience=LEASE_SECONDS / 4, before_call=self._keep
        )
        self.store = store_for(sync.connection, self.line)
        self.progress: Callable[[Tally], None] | None = None
        self.deadline = inf

    @classmethod
    def take(cls, syncs: QuerySet[Sync]) -> "Reader | None":
        with transaction.atomic():
            if not (sync := syncs.select_for_update(of=["self"]).first()):
                return None
            Sync.objects.filter(pk=sync.pk).update(turn=F("turn") + 1, leased_until=_lease_end())
            sync.turn += 1
        return cls(sync)

    def run(self, seconds: float = inf) -> None:
        self.deadline = time.monotonic() + seconds
        try:
            with understanding():
                self._read_cued()
                if self.sync.due_at <= timezone.now() and all(map(self._catch_up, Subject)):
                    self._subscribe()
                    self._keep(due_at=timezone.now() + timedelta(seconds=settings.SYNC_SECONDS))
        except TakenOver:
            raise
        except Exception as error:
            health.note_failure(self.ours, error)
            raise
        else:
            health.note_success(self.ours)
        finally:
            self.ours.update(leased_until=timezone.now())

    def _catch_up(self, subject: Subject) -> bool:
        """False if the time ran out first."""
        bookmark, _created = Bookmark.objects.get_or_create(sync=self.sync, subject=subject)
        # A resumed pass misses changes to what it read earlier. The schedule's next pass has those, but
        # whoever is waiting for the end wants them now.
        will_do = self.deadline < inf
        while True:
            will_do = will_do or bookmark.cursor is None
            self._read_page(bookmark)
            if will_do and bookmark.cursor is None and _is_fresh(bookmark):
                return True
            if time.monotonic() > self.deadline:
                return False
            self._read_cued()

    def _read_page(self, bookmark: Bookmark) -> None:
        read = self.store.orders if bookmark.subject == Subject.ORDERS else self.store.products
        now, self.line.clock = timezone.now(), None
        page = read(bookmark.since, bookmark.cursor)
        if page.cursor and page.cursor == bookmark.cursor:
            raise StoreError(_("The store says that there is more, but not where."))
        self._save(page)
        if bookmark.cursor is None:
            # The store's clock dates its changes, and may be behind ours.
            bookmark.next_since = min(now, self.line.clock or now) - OVERLAP
            bookmark.began_at, bookmark.count = now, 0
        bookmark.cursor, bookmark.count = page.cursor, bookmark.count + len(page.orders) + len(page.products)
        if page.cursor is None:
            bookmark.since, bookmark.finished_at = bookmark.next_since, timezone.now()
        with transaction.atomic():
            self._keep()
            bookmark.save()
        if bookmark.subject == Subject.ORDERS and page.cursor is None and _is_fresh(bookmark):
            mark_fresh(self.shop)
        if self.progress:
            self.progress(self.tally)

    def _read_cued(self) -> None:
        """Only the cues seen before the read are dropped. A later one may be for a later change."""
        while cues := dict(self.sync.cues.order_by("pk").values_list("pk", "store_id")[:CUES_AT_ONCE]):
            try:
                self._save(self.store.orders_with_ids(list(dict.fromkeys(cues.values()))))
            finally:
                # Also after a failure, which could block the rest for ever. The next pass has the change.
                self.sync.cues.filter(pk__in=cues).delete()
            if time.monotonic() > self.deadline:
                return

    def _save(self, page: Page) -> None:
        self._keep()
        remarks = save_page(Actor.system(self.shop), page, self.tally, self.sync.remarks)
        if remarks != self.sync.remarks:
            self.sync.remarks = remarks
            self._keep(remarks=remarks)

    def _subscribe(self) -> None:
        address, last = webhook_address(self.sync.connection), self.sync.subscribed_at
        if not address or (last and timezone.now() - last < RESUBSCRIBE_AFTER):
            return
        problem = ""
        try:
            with understanding():
                self.store.subscribe(address)
        except StoreError as error:  # Changes still come, by the schedule.
            problem = str(error)
        self._keep(subscribed_at=timezone.now(), webhook_problem=problem)

    def _keep(self, **changes: Any) -> None:
        if not self.ours.update(leased_until=_lease_end(), **changes):
            raise TakenOver


def _is_fresh(bookmark: Bookmark) -> bool:
    return bookmark.began_at is not None and timezone.now() - bookmark.began_at < STILL_FRESH


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=LEASE_SECONDS)
