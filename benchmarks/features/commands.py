"""The command line. Every time includes starting Python and Django."""

import json
import tempfile
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import cache, partial
from pathlib import Path

from benchmarks.features.supplies import new_help_file, new_number, new_order_file, new_product_file
from tests.fakes.shopify import FakeShopify
from tests.installation import Installation

SYNCED_ORDERS = 500


def _actions(shop, store):
    run = shop.installation.run

    def importing(command, new_file):
        return lambda: run(command, new_file(shop), "--shop", "bench")

    # These two are prepared in the round that warms up.
    backup = cache(lambda: run("backup", shop.home / "to-restore.zip"))
    connect = cache(
        lambda: run("connect", "bench", store.kind, "--url", store.url, stdin=json.dumps(store.secrets))
    )

    def restore():
        with tempfile.TemporaryDirectory() as home:
            Installation(home).run("restore", backup())

    def sync():
        connect()
        for n in range(SYNCED_ORDERS):
            newest = store.place(new_number(), 2000, age=timedelta(), email=f"synced{n}@example.com")
        run("sync_orders", "--shop", "bench")
        shop.request("staff", f"/api/v1/orders/{newest.number}")

    return {
        "Set-up: start the server": lambda: shop.installation.serve().kill(),
        "Set-up: create a token": partial(
            run, "create_token", "--shop", "bench", "--customer", shop.facts["email"]
        ),
        "Import: 1,000 order lines": importing("import_orders", new_order_file),
        "Import: 100 products": importing("import_products", new_product_file),
        "Import: a help article": importing("import_help", new_help_file),
        "Set-up: back up": lambda: Path(run("backup", shop.home)).unlink(),
        "Set-up: create a shop": lambda: run("create_shop", new_number().lower(), "--owner", "a@example.com"),
        "Set-up: restore on a new machine": restore,
        # Last, since the store becomes the shop's gateway.
        f"Import: sync {SYNCED_ORDERS} Shopify orders": sync,
    }


@contextmanager
def actions(shops):
    with ExitStack() as stack:
        yield [_actions(shop, stack.enter_context(FakeShopify(points_per_second=2000))) for shop in shops]
