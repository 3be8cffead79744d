"""Times the query tool over HTTP beside a plain flat view, then compares a small shop with a large one.

python -m benchmarks.queries [--lines N] [--small-lines N] [--rounds N] [--postgres] [--keep FOLDER]

The plain view holds the same data and is called directly, with no HTTP, sign-in or audit row: on SQLite in
memory, and on PostgreSQL in the same server. Every time is the median of rounds that take turns.
"""

import argparse
import json
import sqlite3
from contextlib import ExitStack, closing
from functools import partial

import psycopg

from benchmarks.query_questions import CUSTOMERS_OWN, OTHERS, PLAIN_VIEW, TEXTBOOK
from benchmarks.served import DATABASE_FILE, add_shop_options, served_shops, side_by_side

SLOW_MS = 100


def plain_view(shop):
    if shop.database_url:
        database = psycopg.connect(shop.database_url, autocommit=True)
        database.execute(PLAIN_VIEW)
        database.execute("VACUUM ANALYZE")
        return database
    database = sqlite3.connect(":memory:")
    database.execute("ATTACH ? AS ours", [str(shop.home / DATABASE_FILE)])
    database.executescript(f"{PLAIN_VIEW}; DETACH ours")
    return database


def check_same_figures(name, ours, theirs):
    figures = sorted(float(list(row.values())[-1]) for row in json.loads(ours)["rows"])
    expected = sorted(float(row[-1]) for row in theirs)
    assert all(abs(one - other) < 0.02 for one, other in zip(figures, expected, strict=True)), name


def compare_with_plain_view(shop, options):
    with closing(plain_view(shop)) as plain:
        print(f"\n{'ms':42}{'ours':>9}{'plain':>9}{'/healthz':>9}{'ratio':>7}  goal")
        for name, (query, sql) in (TEXTBOOK | OTHERS).items():
            if options.only not in name:
                continue
            ask = partial(shop.request, "staff", "/api/agent/query", query)

            def ask_plain(sql=sql):
                return plain.execute(sql).fetchall()

            if "aggregates" in query:
                check_same_figures(name, ask(), ask_plain())
            ours, theirs, empty = side_by_side(
                options.rounds, ask, ask_plain, partial(shop.request, "", "/healthz")
            )
            goal = theirs / 2 if theirs > SLOW_MS else theirs + 3 * empty
            verdict = f"{goal:.1f} {'met' if ours <= goal else 'MISSED'}" if name in TEXTBOOK else ""
            print(f"{name:42}{ours:9.1f}{theirs:9.1f}{empty:9.1f}{ours / theirs:7.2f}  {verdict}", flush=True)


def compare_sizes(small, large, options):
    screens = [
        "orders/search",
        "orders/search?status=pending&date_from=2026-02-01",
        "orders/by-region?region=london",
        "orders/{order_id}",
        "customers/{customer_id}/orders",
        "products/P0/sales",
    ]
    requests = {name: ("customer", "/api/agent/query", query) for name, query in CUSTOMERS_OWN.items()}
    requests["get_order"] = ("customer", "/api/agent/tools/get_order", {"order_number": "{order_id}"})
    for who in ("staff", "customer"):
        requests |= {f"{who}: {path}": (who, f"/api/v1/{path}") for path in screens}
    requests |= {
        path: ("console", path) for path in [*large.facts["pages"], "/admin/orders/order/?status=pending"]
    }

    print(f"\n{'ms, by lines in the shop':62}{options.small_lines:>10,}{options.lines:>11,}{'ratio':>7}")
    for name, request in requests.items():
        if options.only in name:
            few, many = side_by_side(
                options.rounds * 2, *(partial(shop.request, *request) for shop in (small, large))
            )
            print(
                f"{name:62}{few:10.1f}{many:11.1f}{many / few:7.2f}{'  MISSED' * (many > 1.5 * few)}",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_shop_options(parser)
    options = parser.parse_args()
    with ExitStack() as stack:
        small, large = served_shops(stack, options)
        compare_with_plain_view(large, options)
        compare_sizes(small, large, options)


if __name__ == "__main__":
    main()
