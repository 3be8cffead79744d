"""Times the query tool over HTTP beside a plain flat view, then compares a small shop with a large one.

python -m benchmarks.queries [--lines N] [--small-lines N] [--rounds N] [--postgres] [--only WORDS]

The plain view holds the same data and is called directly, with no HTTP, sign-in or audit row: on SQLite in
memory, and on PostgreSQL in the same server. Every time is the median of rounds that take turns.
"""

import argparse
import json
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import psycopg

from benchmarks.query_questions import CUSTOMERS_OWN, OTHERS, PLAIN_VIEW, TEXTBOOK
from tests.installation import ROOT, Installation
from tests.services import new_database, running_postgres

SLOW_MS = 100
# Runs in the shop's own process. The customer has eight orders, the average, so both sizes give like answers.
INTRODUCE = """
import json
from django.db.models import Count
from django.urls import reverse
from orders.models import Customer
from orders.shops.actor import Actor
from orders.shops.console import Section, site
from orders.shops.models import Member
from tests.factories import as_customer, console_client, token_for
owner = Actor.for_member(Member.objects.get())
customer = Customer.objects.annotate(n=Count("orders")).filter(n=8).earliest("id")
print(json.dumps({
    "staff": {"Authorization": "Bearer " + token_for(owner)},
    "customer": {"Authorization": "Bearer " + token_for(as_customer(customer))},
    "console": {"Cookie": "sessionid=" + console_client(owner).cookies["sessionid"].value},
    "customer_id": customer.code,
    "order_id": customer.orders.earliest("id").number,
    "pages": sorted({reverse(item.url_name) for item in site.menu if item.section is not Section.SETTINGS}),
}))
"""


class ServedShop:
    def __init__(self, stack, lines, postgres_url):
        self.database_url = postgres_url and new_database(postgres_url)
        self.home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        installation = stack.enter_context(Installation(self.home, DATABASE_URL=self.database_url or ""))
        installation.run("migrate")
        print(f"Generating {lines:,} lines…", file=sys.stderr)
        command = [sys.executable, "-m", "benchmarks.shop", "bench", "--lines", str(lines)]
        subprocess.run(command, env=installation.env, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
        if self.database_url:
            with psycopg.connect(self.database_url, autocommit=True) as database:
                database.execute("VACUUM ANALYZE")  # as autovacuum would, shortly after the import
        self.facts = json.loads(installation.python(INTRODUCE).splitlines()[-1])
        self.address = installation.serve().url.removeprefix("http://")
        self.http = stack.enter_context(closing(HTTPConnection(self.address, timeout=120)))
        self.last_used = 0

    def request(self, who, path, body=None):
        if time.monotonic() - self.last_used > 2:
            self.http.close()  # The server may have dropped an idle connection.
        sent = (
            None if body is None else json.dumps(body).replace("{order_id}", self.facts["order_id"]).encode()
        )
        headers = {"Content-Type": "application/json", **self.facts.get(who, {})}
        self.http.request("GET" if body is None else "POST", path.format(**self.facts), sent, headers)
        response = self.http.getresponse()
        content, self.last_used = response.read(), time.monotonic()
        assert response.status == 200, (path, response.status, content[:300])
        return content

    def plain_view(self):
        if self.database_url:
            database = psycopg.connect(self.database_url, autocommit=True)
            database.execute(PLAIN_VIEW)
            database.execute("VACUUM ANALYZE")
            return database
        database = sqlite3.connect(":memory:")
        database.execute("ATTACH ? AS ours", [str(self.home / "countersign.sqlite3")])
        database.executescript(f"{PLAIN_VIEW}; DETACH ours")
        return database


def side_by_side(rounds, *contenders):
    """Median milliseconds of each, after one round to warm up. Quick ones get more rounds."""
    times, started = [[] for _ in contenders], time.monotonic()
    while len(times[0]) <= rounds or (time.monotonic() - started < 1 and len(times[0]) < 200):
        for taken, contender in zip(times, contenders, strict=True):
            start = time.perf_counter()
            contender()
            taken.append((time.perf_counter() - start) * 1000)
    return [statistics.median(taken[1:]) for taken in times]


def check_same_figures(name, ours, theirs):
    figures = sorted(float(list(row.values())[-1]) for row in json.loads(ours)["rows"])
    expected = sorted(float(row[-1]) for row in theirs)
    assert all(abs(one - other) < 0.02 for one, other in zip(figures, expected, strict=True)), name


def compare_with_plain_view(shop, options):
    with closing(shop.plain_view()) as plain:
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
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--small-lines", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--postgres", action="store_true", help="start a PostgreSQL server and use that")
    parser.add_argument("--only", default="", help="time only what has these words in its name")
    options = parser.parse_args()
    with ExitStack() as stack:
        postgres_url = stack.enter_context(running_postgres()) if options.postgres else None
        large = ServedShop(stack, options.lines, postgres_url)
        compare_with_plain_view(large, options)
        compare_sizes(ServedShop(stack, options.small_lines, postgres_url), large, options)


if __name__ == "__main__":
    main()
