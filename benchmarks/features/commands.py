"""The command line. Every time includes starting Python and Django."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path

from benchmarks.features.supplies import new_help_file, new_number, new_order_file, new_product_file


def _actions(shop):
    run = shop.installation.run

    def importing(command, new_file):
        return lambda: run(command, new_file(shop), "--shop", "bench")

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
    }


def actions(shops):
    return nullcontext([_actions(shop) for shop in shops])
