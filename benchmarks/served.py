"""A generated shop behind the real server, and the way that the benchmarks take turns timing it."""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import psycopg

from tests.installation import ROOT, Installation
from tests.services import new_database, running_postgres

DATABASE_FILE = "countersign.sqlite3"


def add_shop_options(parser):
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--small-lines", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--postgres", action="store_true", help="start a PostgreSQL server and use that")
    parser.add_argument(
        "--keep", type=Path, help="a folder that keeps the generated SQLite shops for next time"
    )
    parser.add_argument("--only", default="", help="time only what has these words in its name")


def served_shops(stack, options, **settings):
    """The small shop and the large one."""
    postgres_url = stack.enter_context(running_postgres()) if options.postgres else None
    return [
        ServedShop(stack, lines, postgres_url, options.keep, settings)
        for lines in (options.small_lines, options.lines)
    ]


def introduce():
    """Runs in the shop's own process. The customer has eight orders, the average at every size."""
    from django.db.models import Count
    from django.urls import reverse

    from orders.models import Customer
    from orders.shops.actor import Actor, Scope
    from orders.shops.console import site
    from orders.shops.models import Member
    from tests.factories import as_customer, console_client, token_for

    owner = Actor.for_member(Member.objects.get())
    customer = Customer.objects.annotate(n=Count("orders")).filter(n=8).earliest("id")
    order, console = customer.orders.earliest("id"), console_client(owner)
    reverse("admin:index")  # Loading the pages fills the menu.
    return {
        "staff": {"Authorization": "Bearer " + token_for(owner, list(Scope))},
        "customer": {"Authorization": "Bearer " + token_for(as_customer(customer))},
        "console": {"Cookie": "sessionid=" + console.cookies["sessionid"].value},
        "customer_id": customer.code,
        "customer_pk": customer.pk,
        "email": customer.email,
        "order_id": order.number,
        "order_pk": order.pk,
        "pages": sorted({reverse(item.url_name) for item in site.menu if item.shown(owner)}),
    }


class ServedShop:
    def __init__(self, stack, lines, postgres_url, keep, settings):
        self.database_url = postgres_url and new_database(postgres_url)
        self.home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.installation = stack.enter_context(
            Installation(self.home, DATABASE_URL=self.database_url or "", **settings)
        )
        self._fill(lines, None if postgres_url or not keep else keep / str(lines) / DATABASE_FILE)
        self.facts = self.call(introduce)
        self.url = self.installation.serve().url
        self.http = stack.enter_context(
            closing(HTTPConnection(self.url.removeprefix("http://"), timeout=120))
        )
        self.last_used = 0

    def _fill(self, lines, kept):
        is_kept = kept and kept.exists()
        if is_kept:
            shutil.copy(kept, self.home)
        self.installation.run("migrate")
        if is_kept:
            return
        print(f"Generating {lines:,} lines…", file=sys.stderr)
        command = [sys.executable, "-m", "benchmarks.shop", "bench", "--lines", str(lines)]
        subprocess.run(command, env=self.installation.env, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
        if self.database_url:
            with psycopg.connect(self.database_url, autocommit=True) as database:
                database.execute("VACUUM ANALYZE")  # as autovacuum would, shortly after the import
        elif kept:
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.home / DATABASE_FILE, kept)

    def call(self, function, *arguments):
        """Run a function of the benchmarks in the shop's own process, and return its result."""
        name = function.__name__
        code = (
            f"import json; from {function.__module__} import {name}; print(json.dumps({name}(*{arguments})))"
        )
        return json.loads(self.installation.python(code).splitlines()[-1])

    def request(self, who, path, body=None, method=None, **headers):
        """`who` names headers among the facts, and `{order_id}` and the like stand for the other facts."""
        if time.monotonic() - self.last_used > 60:
            self.http.close()  # The server drops an idle connection.
        sent = body
        if isinstance(body, dict):
            sent = json.dumps(body).replace("{order_id}", self.facts["order_id"]).encode()
        headers = {"Content-Type": "application/json", **self.facts.get(who, {}), **headers}
        self.http.request(
            method or ("GET" if body is None else "POST"), path.format(**self.facts), sent, headers
        )
        response = self.http.getresponse()
        content, self.last_used = response.read(), time.monotonic()
        assert response.status in (200, 201), (path, response.status, content[:300])
        return content


def side_by_side(rounds, *contenders, most_rounds=200):
    """Median milliseconds of each, after one round to warm up. Quick ones get more rounds."""
    times, started = [[] for _ in contenders], time.monotonic()
    while len(times[0]) <= rounds or (time.monotonic() - started < 1 and len(times[0]) < most_rounds):
        for taken, contender in zip(times, contenders, strict=True):
            start = time.perf_counter()
            contender()
            taken.append((time.perf_counter() - start) * 1000)
    return [statistics.median(taken[1:]) for taken in times]
