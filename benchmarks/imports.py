"""A large order file, imported by the real command beside the least that any importer must do.

    python -m benchmarks.imports [--lines 1000000] [--rounds 1]

The baseline reads the same file with `csv.reader` and fills the same tables and indexes with `executemany`,
in one transaction, checking nothing; once as SQLite comes, and once with the page cache that our import uses.
Our time includes starting Django and indexing the products for search. Each run has a new SQLite database.
In a further run, a customer asks for refunds all through the import, to show how long writes wait.
"""

import argparse
import csv
import os
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADER = (
    "order_id,order_date,status,currency,total,customer_name,email,region,product_id,product_name,category,"
    "unit_price,quantity,amount_paid,amount_refunded,tracking_number"
)
TABLES = ("orders_customer", "orders_product", "orders_order", "orders_orderline")


def write_orders(path, lines):
    """About three lines an order and four orders a customer, over three years, newest last."""
    chance = random.Random(1)
    products = [
        (f"SKU-{n}", f"Product {n}, size {n % 7}", f"Category {n % 40}", chance.randint(199, 19_999))
        for n in range(2_000)
    ]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer, written, number = csv.writer(file), 0, 1_000
        writer.writerow(HEADER.split(","))
        while written < lines:
            number, buyer = number + 1, chance.randrange(max(1, lines // 12))
            items = [
                (chance.choice(products), chance.randint(1, 3))
                for _ in range(min(chance.randint(1, 5), lines - written))
            ]
            total = f"{(sum(product[3] * count for product, count in items) + 495) / 100:.2f}"
            day = date(2024, 1, 1) + timedelta(days=1_095 * written // lines)
            status = chance.choice(["delivered"] * 6 + ["shipped", "pending", "cancelled"])
            order = [
                f"#{number}",
                day,
                status,
                "USD",
                total,
                f"Zoë Buyer {buyer}",
                f"buyer{buyer}@example.com",
                f"Town {buyer % 300}",
            ]
            tail = [total, "0.00", f"TRK{chance.getrandbits(40)}"]
            writer.writerows(
                [*order, *product[:3], f"{product[3] / 100:.2f}", count, *tail] for product, count in items
            )
            written += len(items)


def bare_import(home, path, cache_mb=2):
    def cents(text):
        return int(text.replace(".", ""))

    def flush():
        for table, columns, rows in pending:
            marks = ", ".join("?" * len(columns.split(",")))
            database.executemany(f"INSERT INTO {table} ({columns}) VALUES ({marks})", rows)
            rows.clear()

    database = sqlite3.connect(Path(home) / "countersign.sqlite3")
    database.execute(f"PRAGMA cache_size = -{cache_mb}000")  # 2 is SQLite's default.
    people, products, orders, lines = [], [], [], []
    pending = [
        (
            "orders_customer",
            "id, shop_id, code, code_key, name, name_key, email, email_key, region, region_key",
            people,
        ),
        (
            "orders_product",
            "id, shop_id, code, code_key, name, name_key, category, category_key, description, updated_at",
            products,
        ),
        (
            "orders_order",
            "id, shop_id, customer_id, number, number_key, date, status, currency, total_minor, paid_minor, "
            "refunded_minor, tracking_number, tracking_key, payment_reference, store_id, unbooked_minor, "
            "is_disputed, customer_is_pinned, paid_is_pinned",
            orders,
        ),
        (
            "orders_orderline",
            "order_id, date, product_id, quantity, unit_price_minor, total_minor, discount_minor",
            lines,
        ),
    ]
    person_ids, product_ids, order_id, last_number = {}, {}, 0, None
    with Path(path).open(newline="", encoding="utf-8") as file, database:
        reader = csv.reader(file)
        next(reader)
        for row in reader:
            number, day, status, currency, total, name, email, region, code, title, category = row[:11]
            if number != last_number:
                if len(lines) > 20_000:
                    flush()
                if email not in person_ids:
                    pk = person_ids[email] = len(person_ids) + 1
                    people.append((pk, 1, number, number, name, name, email, email, region, region))
                order_id, last_number = order_id + 1, number
                amounts = (cents(total), cents(row[13]), cents(row[14]))
                order = (order_id, 1, person_ids[email], number, number, day, status, currency)
                orders.append((*order, *amounts, row[15], row[15], "", "", 0, 0, 0, 0))
            if code not in product_ids:
                pk = product_ids[code] = len(product_ids) + 1
                products.append((pk, 1, code, code, title, title, category, category, "", day))
            price, quantity = cents(row[11]), int(row[12])
            lines.append((order_id, day, product_ids[code], quantity, price, price * quantity, 0))
        flush()
    database.close()


def ask_for_refunds(stop_file):
    """Request a refund ten times a second until the file appears, and print how long each took."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings.server"
    import django

    django.setup()
    from approvals.inputs import RefundInput
    from approvals.requests import submit_refund
    from orders.importers.records import OrderRecord
    from orders.importers.writer import save_orders
    from orders.models import Customer
    from orders.shops.actor import Actor
    from orders.shops.models import Shop

    shop = Shop.objects.get()
    records = [
        OrderRecord(f"R{n}", shop.today(), "USD", 10_000, email="ada@example.com") for n in range(20_000)
    ]
    save_orders(Actor.system(shop), records)
    customer = Actor.for_customer(shop, Customer.objects.get().pk)
    print("ready", flush=True)
    for record in records:
        if Path(stop_file).exists():
            return
        began = time.perf_counter()
        details = RefundInput(order_number=record.number, amount=80, reason="damaged")
        submit_refund(actor=customer, details=details, channel="api")
        print(time.perf_counter() - began)
        time.sleep(0.1)


def start(home, *arguments):
    env = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(
        command, cwd=ROOT, env=env | {"COUNTERSIGN_HOME": str(home)}, stdout=subprocess.PIPE, text=True
    )


def call(function, *arguments):
    return "-c", f"from benchmarks.imports import *; {function.__name__}(*{list(map(str, arguments))})"


def run(home, *arguments):
    """Seconds on the clock, seconds of processor time, and peak memory in MB."""
    began, process = time.perf_counter(), start(home, *arguments)
    output = process.stdout.read()
    _pid, status, usage = os.wait4(process.pid, 0)
    assert status == 0, output
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, peak


def contents(home):
    with sqlite3.connect(home / "countersign.sqlite3") as database:
        counts = [database.execute(f"SELECT count(*) FROM {table}").fetchone() for table in TABLES]
        return counts, [
            database.execute(f"SELECT sum(total_minor) FROM {table}").fetchone() for table in TABLES[2:]
        ]


def report(name, measured):
    seconds, processor, peak = (statistics.median(figures) for figures in zip(*measured, strict=True))
    print(f"{name:<28}{seconds:8.1f} s{processor:8.1f} s of processor{peak:8.0f} MB")
    return seconds, processor


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        empty, home, path, stop = (Path(folder) / name for name in ("empty", "home", "orders.csv", "stop"))
        write_orders(path, options.lines)
        run(empty, "manage.py", "create_shop", "bench", "--owner", "owner@example.com")
        importing = ("manage.py", "import_orders", path, "--shop", "bench")

        def afresh():
            shutil.rmtree(home, ignore_errors=True)
            return shutil.copytree(empty, home)

        bare, tuned, ours = [], [], []
        for _round in range(options.rounds):
            bare.append(run(afresh(), *call(bare_import, home, path)))
            expected = contents(home)
            tuned.append(run(afresh(), *call(bare_import, home, path, 64)))
            ours.append(run(afresh(), *importing))
            assert contents(home) == expected
        print(f"{options.lines:,} lines, {path.stat().st_size / 1e6:.0f} MB")
        real = report("import_orders", ours)
        for name, measured in (("csv.reader and executemany", bare), ("the same with a 64 MB cache", tuned)):
            base = report(name, measured)
            print(
                f"  ours takes {real[0] / base[0]:.2f} times that; {real[1] / base[1]:.2f} in processor time"
            )
        report("the same file again", [run(home, *importing)])

        customer = start(afresh(), *call(ask_for_refunds, stop))
        assert customer.stdout.readline() == "ready\n"
        report("import_orders beside refunds", [run(home, *importing)])
        stop.touch()
        waits = sorted(float(line) * 1000 for line in customer.stdout)
        assert customer.wait() == 0, "a refund request failed"
        median, high = statistics.median(waits), waits[len(waits) * 99 // 100]
        print(f"{len(waits)} refunds: median {median:.0f} ms, 99% {high:.0f} ms, worst {waits[-1]:.0f} ms")


if __name__ == "__main__":
    main()
