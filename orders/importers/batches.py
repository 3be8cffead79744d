"""Long writes as many short transactions, so that chats and refunds keep working meanwhile."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from orders.shops.models import Shop

# SQLite has no queue for its write lock: those who wait for it poll, at most this far apart.
LONGEST_POLL_SECONDS = 0.1
# Each commit rewrites the same index pages. These keep them in memory, and copy them out of the log rarely.
# The log is still written in order, so a power cut can lose the last batches but never half of one.
BULK_SETTINGS = {"cache_size": -64_000, "wal_autocheckpoint": 50_000, "synchronous": 1, "mmap_size": 0}


class Turns:
    def __init__(self, shop: Shop, *, dry_run: bool = False) -> None:
        self.shop, self.dry_run = shop, dry_run
        self.next_turn_at = 0.0

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if connection.vendor == "sqlite":
            time.sleep(max(0, self.next_turn_at - time.monotonic()))
        with transaction.atomic():
            began_at = time.monotonic()
            # One writer of a shop's order book at a time, or two could each add the same customer.
            Shop.objects.select_for_update(no_key=True).values_list("pk").get(pk=self.shop.pk)
            yield
            if self.dry_run:
                transaction.set_rollback(True)
            # Long enough for everyone who waits to find it free. Preparing a batch mostly takes that anyway.
            held = time.monotonic() - began_at
            self.next_turn_at = time.monotonic() + min(held, LONGEST_POLL_SECONDS * 1.2)


@contextmanager
def process_to_itself() -> Iterator[None]:
    """Tunes this process for one long import. Not for a process that has other work."""
    tunable = connection.vendor == "sqlite" and not connection.in_atomic_block
    with connection.cursor() as cursor:
        usual = {name: cursor.execute(f"PRAGMA {name}").fetchone()[0] for name in BULK_SETTINGS if tunable}

    def apply(settings: dict[str, int]) -> None:
        with connection.cursor() as cursor:
            for name in usual:
                cursor.execute(f"PRAGMA {name} = {settings[name]}")

    apply(BULK_SETTINGS)
    gc.disable()  # Rows make no cycles, and looking for some would take a quarter of the time.
    try:
        yield
    finally:
        gc.enable()
        apply(usual)
