"""What a query means, in plain Python over a list of flat rows. It shares no logic with the product."""

import operator
import re
import unicodedata
from decimal import ROUND_HALF_UP, Decimal

ENTITIES = {
    "order": "order_id order_date order_month status total amount_paid amount_refunded currency"
    " tracking_number",
    "customer": "customer_id customer_name email region",
    "product": "product_id product_name category",
    "line": "unit_price quantity line_total",
}
ENTITY = {name: entity for entity, names in ENTITIES.items() for name in names.split()}
MONEY = {"total", "amount_paid", "amount_refunded", "unit_price", "line_total"}
NUMBERS = MONEY | {"quantity"}
DATES = {"order_date", "order_month"}
DECIMALS = {"GBP": 2, "USD": 2, "JPY": 0}
COMPARISONS = {">": operator.gt, "<": operator.lt, ">=": operator.ge, "<=": operator.le}


def flat_rows(orders):
    for order in orders:
        customer = order.customer

        def money(minor, order=order):
            return None if minor is None else Decimal(minor).scaleb(-DECIMALS[order.currency])

        for line in order.lines.all() or [None]:
            product = line and line.product
            row = {
                "order": order.pk,
                "customer": order.customer_id,
                "product": product and product.pk,
                "line": line and line.pk,
                "shop": order.shop_id,
                "order_id": order.number,
                "order_date": str(order.date),
                "order_month": f"{order.date:%Y-%m}",
                "status": order.status,
                "total": money(order.total_minor),
                "amount_paid": money(order.paid_minor),
                "amount_refunded": money(order.all_refunded_minor),
                "currency": order.currency,
                "tracking_number": order.tracking_number,
                "customer_id": customer and customer.code,
                "customer_name": customer and customer.name,
                "email": customer and customer.email,
                "region": customer and customer.region,
                "product_id": product and product.code,
                "product_name": product and product.name,
                "category": product and product.category,
                "unit_price": line and money(line.unit_price_minor),
                "quantity": line and line.quantity,
                "line_total": line and money(line.total_minor),
            }
            yield {name: None if value == "" else value for name, value in row.items()}


def comparable(name, value):
    if value is None or name.removeprefix("min_").removeprefix("max_") in DATES:
        return value
    if name in NUMBERS or name not in ENTITY:
        return Decimal(str(value))
    return value.lower() if name == "email" else unicodedata.normalize("NFKC", value).casefold()


def passes(row, given):
    name, op = given["column"], given["op"]
    value = comparable(name, row[name])
    if op == "in":
        return value in [comparable(name, one) for one in given["value"]]
    wanted = comparable(name, given["value"])
    if op in ("=", "!="):
        return (value == wanted) == (op == "=")
    if value is None:
        return False
    if op == "like":
        return bool(re.fullmatch(".*".join(map(re.escape, wanted.split("%"))), value))
    return COMPARISONS[op](value, wanted)


def aggregate(fn, name, rows):
    once_each = {row[ENTITY[name]]: row[name] for row in rows if row[name] is not None}.values()
    if fn == "count":
        return len({comparable(name, value) for value in once_each})
    if not once_each:
        return None
    if fn == "avg":
        step = Decimal(1).scaleb(-DECIMALS[rows[0]["currency"]] if name in MONEY else -2)
        return (Decimal(sum(once_each)) / len(once_each)).quantize(step, ROUND_HALF_UP)
    return {"sum": sum, "min": min, "max": max}[fn](once_each)


def sort(rows, entries):
    for entry in reversed(entries):
        name = entry.lstrip("-")

        def key(row, name=name):
            value = comparable(name, row[name])
            return (len(value), value) if name == "order_id" else value

        present = sorted((row for row in rows if row[name] is not None), key=key, reverse=entry != name)
        rows = present + [row for row in rows if row[name] is None]
    return rows


def answer(rows, query):
    aggregates = {f"{one['fn']}_{one['column']}": one for one in query.get("aggregates", [])}
    grouped = bool(aggregates or query.get("group_by"))
    columns = list(query.get("group_by", []) if grouped else query["select_columns"])
    measured = [one["column"] for one in aggregates.values()]
    subjects = sorted({ENTITY[name] for name in measured or columns})
    if grouped and "customer_name" in columns and not {"customer_id", "order_id"} & set(columns):
        columns.append("customer_id")
    if MONEY & {*columns, *measured} and "currency" not in columns:
        columns.append("currency")
    rows = [row for row in rows if all(passes(row, given) for given in query.get("filters", []))]
    rows = [row for row in rows if any(row[entity] for entity in subjects)]
    order_by = query.get("order_by", [])

    if grouped:
        groups = {} if columns else {(): []}
        for row in rows:
            groups.setdefault(tuple(comparable(name, row[name]) for name in columns), []).append(row)
        rows = [
            {
                name: None if members[0][name] is None else min(row[name] for row in members)
                for name in columns
            }
            | {name: aggregate(one["fn"], one["column"], members) for name, one in aggregates.items()}
            for members in groups.values()
        ]
        rows = [row for row in rows if all(passes(row, given) for given in query.get("having", []))]
        ties = [f"-{name}" if name in DATES else name for name in columns]
    else:
        identity = ["order", "line"] if "line" in subjects else subjects
        rows = list({tuple(row[entity] for entity in identity): row for row in rows}.values())
        ties = [f"-{entity}" for entity in subjects]
        if {"order", "line"} & set(subjects):
            by_date = next((entry for entry in order_by if entry.endswith("order_date")), "-order_date")
            ties = [
                by_date,
                by_date.replace("order_date", "order"),
                "line" if "line" in subjects else "product",
            ]

    start, limit = query.get("offset", 0), query.get("limit", 50)
    rows = sort(rows, [*order_by, *ties])[start:]
    return {
        "rows": [
            {name: for_json(name, row[name]) for name in [*columns, *aggregates]} for row in rows[:limit]
        ],
        "truncated": len(rows) > limit,
    }


def for_json(name, value):
    if not isinstance(value, Decimal):
        return value
    return float(value) if name == "avg_quantity" else f"{value:f}"
