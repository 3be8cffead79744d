"""Staff queries on real order files, against sums taken straight from the files."""

import csv
from collections import Counter
from decimal import Decimal

from django.core.management import call_command


def read(path, shop):
    call_command("import_orders", path, shop=shop.slug)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def sums(ask, column, by):
    rows = ask(group_by=[by], aggregates=[{"fn": "sum", "column": column}], limit=200)["rows"]
    return {row[by]: Decimal(row[f"sum_{column}"]) for row in rows}


def test_revenue_and_units_of_a_thousand_orders(sample_data, shop, ask):
    rows = read(sample_data / "retail-orders.csv", shop)
    revenue, units = Counter(), Counter()
    for row in {row["order_id"]: row for row in rows}.values():
        revenue[row["status"]] += Decimal(row["total"])
    for row in rows:
        units[row["category"]] += int(row["quantity"])

    assert sums(ask, "total", by="status") == revenue
    assert sums(ask, "quantity", by="category") == units


def test_each_invoice_of_a_real_trading_day(sample_data, shop, ask):
    invoices = Counter()
    for row in read(sample_data / "online-retail-day.csv", shop):
        if int(row["Quantity"]) > 0:
            invoices[row["InvoiceNo"]] += int(row["Quantity"]) * Decimal(row["UnitPrice"])

    assert sums(ask, "total", by="order_id") == sums(ask, "line_total", by="order_id") == invoices
