"""Connect each fake store, sync it and refund through it, with the real commands and server."""

import argparse
import json
import random
import sys
import tempfile
import time
from datetime import timedelta

import httpx2

from tests.fakes.shopify import FakeShopify
from tests.fakes.store import Item
from tests.fakes.woocommerce import FakeWooCommerce
from tests.installation import Installation
from tests.services import free_port, wait_until

TOTALS = """
import json
from django.db.models import Count, Sum
from orders.models import Order, OrderLine
totals = Order.objects.aggregate(a=Count("pk"), b=Sum("total_minor"), c=Sum("refunded_minor"))
print(json.dumps([*totals.values(), OrderLine.objects.count()]))
"""


def fill(store, size):
    dice = random.Random(1)
    for n in range(200):
        store.stock(f"Product {n}", [(f"P{n}", "")], description=f"Sample product number {n}")
    for n in range(size):
        chosen = dice.sample(range(200), dice.randint(1, 4))
        items = [Item(f"P{p}", f"Product {p}", dice.randint(1, 3), 500 + p * 25) for p in chosen]
        total = sum(item.quantity * item.price for item in items)
        email, age = f"buyer{n % (size // 3 + 1)}@example.com", timedelta(days=1, minutes=size - n)
        newest = store.place(str(1001 + n), total, items=items, email=email, age=age, tracking=(f"T{n}",))
    return newest


def totals_of(store):
    orders = store.orders.values()
    refunded = sum(paid.amount_minor for paid in store.ledger())
    return [len(orders), sum(o.total for o in orders), refunded, sum(len(o.items) for o in orders)]


def timed_sync(installation, store):
    began, calls = time.perf_counter(), len(store.calls)
    said = installation.run("sync_orders", "--shop", "acme")
    return {"seconds": round(time.perf_counter() - began, 1), "calls": len(store.calls) - calls, "said": said}


def try_store(store, size, home):
    port = free_port()
    with store, Installation(home, COUNTERSIGN_URL=f"http://127.0.0.1:{port}") as installation:
        newest = fill(store, size)
        installation.run("create_shop", "acme", "--owner", "owner@example.com", "--currency", "USD")
        installation.run("connect", "acme", store.kind, "--url", store.url, stdin=json.dumps(store.secrets))
        report = {"first sync": timed_sync(installation, store)}

        token = installation.run("create_token", "--shop", "acme", "--customer", newest.email)
        url = installation.serve(port=port).url
        with httpx2.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=60) as http:
            wanted = {"order_number": newest.number, "amount": "4.50", "reason": "damaged"}
            refund = (
                "/api/v1/refunds/" + http.post("/api/v1/refunds", json=wanted).raise_for_status().json()["id"]
            )
            wait_until(lambda: http.get(refund).json()["status"] == "paid", what="the refund")

            store.change(newest, tracking=("BY-WEBHOOK",))
            address, body, headers = store.event(newest)
            http.post(address, content=body, headers=headers).raise_for_status()
            order = f"/api/v1/orders/{newest.number}"
            wait_until(lambda: "BY-WEBHOOK" in http.get(order).text, what="the webhook's change")

        report["next sync"] = timed_sync(installation, store)
        ours = json.loads(installation.python(TOTALS))
        report["orders, total, refunded and lines"] = {"ours": ours, "the store's": totals_of(store)}
        return report | {"agree": ours == totals_of(store) and len(store.ledger()) == 1}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.stores", description=__doc__)
    parser.add_argument("--orders", type=int, default=10_000)
    parser.add_argument(
        "--points-per-second", type=int, default=2000, help="Shopify's limit; 100 is standard"
    )
    options = parser.parse_args()
    if options.orders < 1 or options.points_per_second < 50:
        parser.error("it needs at least one order, and 50 points a second")
    reports = {}
    for store in (FakeShopify(options.points_per_second), FakeWooCommerce()):
        with tempfile.TemporaryDirectory(prefix="countersign-stores-") as home:
            reports[store.kind] = try_store(store, options.orders, home)
    print(json.dumps(reports, indent=2))
    sys.exit(not all(report["agree"] for report in reports.values()))


if __name__ == "__main__":
    main()
