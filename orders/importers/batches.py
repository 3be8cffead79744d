"""Long writes as many short transactions, so that chats and refunds keep working meanwhile."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from orders.shops.models import Shop

# SQLite has no queue for its write lock: those who wait for it poll. So it is left free this long
# for each second that it was held, which preparing the next batch mostly takes anyway.
FREE_SHARE = 0.5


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
            held = time.monotonic() - began_at
            self.next_turn_at = time.monotonic() + held * FREE_SHARE
