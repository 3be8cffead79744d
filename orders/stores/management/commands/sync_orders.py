import time
from argparse import ArgumentParser
from typing import Any

from orders.importers.writer import save_products
from orders.shops.actor import Actor
from orders.shops.commands import Command as BaseCommand
from orders.shops.commands import shop_named
from orders.shops.errors import ServiceDown
from orders.stores.http import StoreError
from orders.stores.saving import MAX_REMARKS, Tally
from orders.stores.schedule import stop_syncing
from orders.stores.sync import sync_now

PROGRESS_SECONDS = 5


class Command(BaseCommand):
    help = "Read what has changed in the shop's store. The server also does this by itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--shop", required=True, metavar="SLUG")
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--full", action="store_true", help="Read every order and product again.")
        choice.add_argument("--stop", action="store_true", help="Read no more until it is connected again.")

    def handle(self, *args: Any, shop: str, full: bool, stop: bool, **options: Any) -> None:
        actor = Actor.system(shop_named(shop))
        if stop:
            stop_syncing(actor=actor)
            self.stdout.write(f"The store of {actor.shop} is no longer read. Its orders stay.")
            return
        self.shown_at = time.monotonic()
        try:
            tally = sync_now(actor=actor, full=full, progress=self.show_progress)
        except StoreError as error:
            raise ServiceDown(
                f"{error} What was read is saved, and the next sync goes on from there."
            ) from error
        self.stdout.write(_summary(tally))
        for number, remark in list(tally.remarks.items())[:MAX_REMARKS]:
            self.stdout.write(f"Order {number}: {remark}")
        if len(tally.remarks) > MAX_REMARKS:
            self.stdout.write(f"There are {len(tally.remarks) - MAX_REMARKS:,} more like these.")
        save_products(actor, [], wait=True)  # so that search is current on return

    def show_progress(self, tally: Tally) -> None:
        if time.monotonic() - self.shown_at > PROGRESS_SECONDS:
            self.shown_at = time.monotonic()
            self.stderr.write(f"So far: {_summary(tally)}", style_func=str)


def _summary(tally: Tally) -> str:
    return (
        f"{tally.added:,} orders added, {tally.updated:,} updated, {tally.unchanged:,} unchanged;"
        f" {tally.products:,} products read."
    )
