"""How the queue and the review page slow down as the queue grows.

Two real servers, each with a database of its own, are asked in turn.

    python -m benchmarks.queue [--few 100] [--many 10000] [--rounds 60] [--postgres]
"""

import argparse
import json
import tempfile
import time
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from statistics import median

import httpx2

from tests.installation import Installation
from tests.services import new_database, running_postgres


def fill_queue(size):
    """Runs inside an installation, and prints the session cookie and the pages to time."""
    from django.db import connection
    from django.utils import timezone

    from approvals.models import RefundRequest
    from approvals.pages.review import refund_url
    from approvals.terms import draft_refund
    from orders.importers.records import LineRecord, OrderRecord, ProductRecord
    from orders.importers.writer import save_orders
    from orders.models import Order
    from tests.factories import console_client, make_shop, make_staff

    shop, now = make_shop("bench"), timezone.now()
    owner = make_staff(shop, "owner")
    lines = [LineRecord(ProductRecord(name="Kettle"), 2, 5_000)]
    records = (
        OrderRecord(
            str(n), shop.today(), "USD", 10_000, "delivered", email=f"{n // 2}@example.com", lines=lines
        )
        for n in range(size)
    )
    save_orders(owner, records)
    refunds = RefundRequest.objects.bulk_create(
        draft_refund(
            order,
            6_000,
            manually=True,
            status="pending_approval",
            reason="damaged" if n % 4 else "wrong_item",
            channel="chat",
            requester=f"customer:{order.customer_id}",
            review_reasons=["over_limit"],
            note="The kettle leaks from its base.",
            created_at=now - timedelta(hours=20) * (1 - n / size),
            held_at=now if n % 20 == 19 else None,
        )
        for n, order in enumerate(Order.objects.order_by("id"))
    )
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum would have by then
    pages = {
        "queue": "/admin/queue/",
        "queue, filtered": "/admin/queue/?reason=damaged",
        "queue, a late page": f"/admin/queue/?after={refunds[-60].pk}",
        "review, oldest": refund_url(refunds[0]),
        "review, newest": refund_url(refunds[-2]),
    }
    cookies = {name: cookie.value for name, cookie in console_client(owner).cookies.items()}
    print(json.dumps({"cookies": cookies, "pages": pages}))


def start(stack, size, postgres):
    home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    services = {"DATABASE_URL": new_database(postgres)} if postgres else {}
    installation = stack.enter_context(Installation(home, **services))
    installation.run("migrate")
    printed = installation.python(f"from benchmarks.queue import fill_queue; fill_queue({size})")
    filled = json.loads(printed.splitlines()[-1])
    client = httpx2.Client(base_url=installation.serve().url, cookies=filled["cookies"], trust_env=False)
    return stack.enter_context(client), filled["pages"]


def seconds_for(client, path):
    began = time.perf_counter()
    response = client.get(path, timeout=60)
    seconds = time.perf_counter() - began
    assert response.status_code == 200 and "$60.00" in response.text, path  # noqa: PT018
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--few", type=int, default=100, help="at least 60")
    parser.add_argument("--many", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=60)
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        postgres = stack.enter_context(running_postgres()) if options.postgres else None
        servers = [start(stack, size, postgres) for size in (options.few, options.many)]
        print(f"{'median ms':<20}{options.few:>10,}{options.many:>10,}{'ratio':>8}")
        for name in servers[0][1]:
            rounds = [
                [seconds_for(client, pages[name]) for client, pages in servers] for _ in range(options.rounds)
            ]
            few, many = map(median, zip(*rounds, strict=True))
            print(f"{name:<20}{few * 1000:>10.1f}{many * 1000:>10.1f}{many / few:>8.2f}")


if __name__ == "__main__":
    main()
