"""Random queries by random actors, each compared with a plain Python computation over the same orders."""

import os
import random
from datetime import date, timedelta
from decimal import Decimal

import pytest

from orders.models import Order, OrderLine
from orders.query.run import run_query
from orders.query.spec import Query
from orders.shops.actor import Actor
from tests.factories import as_customer, make_customer, make_order, make_product, make_shop, make_staff
from tests.query.reference import DATES, ENTITIES, ENTITY, NUMBERS, answer, flat_rows

QUERIES_PER_SEED = int(os.environ.get("QUERIES_PER_SEED", 700))
NAMES = ["Ada Smith", "ada smith", "Zoë Weiß", "ZOË WEISS", "Émile", "李明", "O'Neil 100%", ""]
REGIONS = ["London", "LONDON", "Zürich", "ZÜRICH", "Αθήνα", ""]
PRODUCTS = ["Éclair tin", "éclair TIN", "Mug", "Mug_large", "Mugs large", "Hi! kettle", "Straße map"]
CATEGORIES = ["Electronics", "electronics", "Café", "Headphones", ""]


def fill_shop(rng, slug, currencies):
    shop = make_shop(slug, currency=currencies[0])
    customers = [
        make_customer(
            shop,
            f"Person{n}@example.com" if n % 4 else "",
            code=f"C{n}",
            name=rng.choice(NAMES),
            region=rng.choice(REGIONS),
        )
        for n in range(9)
    ]
    products = [
        make_product(shop, rng.choice(PRODUCTS), code=f"P{n}", category=rng.choice(CATEGORIES))
        for n in range(9)
    ]
    for n in range(45):
        total = rng.choice([0, 500, 50_000, rng.randrange(90_000)])
        # The last customer never orders, and the last product is never sold.
        lines = [
            (rng.choice([*products[:-1], None]), rng.randint(1, 4), rng.choice([500, 1999, 12_345]))
            for _ in range(rng.randrange(4))
        ]
        make_order(
            rng.choice([*customers[:-1], None]),
            rng.choice([f"{980 + n}", f"Ab-{n}"]),
            total,
            shop=shop,
            lines=lines + lines[: rng.randrange(2)],
            date=date(2026, 1, 25) + timedelta(days=rng.randrange(0, 70, 3)),
            status=rng.choice(["pending", "shipped", "cancelled", "geprüft"]),
            currency=rng.choice(currencies),
            paid_minor=rng.choice([total, 0]),
            refunded_minor=rng.choice([0, total // 2]),
            unbooked_minor=rng.choice([0, 0, total // 4]),
            tracking_number=rng.choice(["", f"Trk{n % 7}"]),
        )
    visitor = Actor.for_visitor(shop, 1)
    return [make_staff(shop, "support")] * 14 + [as_customer(one) for one in customers[-5:]] + [visitor]


def draw_filter(rng, name, values):
    is_text = name in ENTITY and name not in NUMBERS | DATES
    op = rng.choice(["=", "!=", "in", *(["like"] if is_text else [">", "<", ">=", "<="])])

    def value():
        drawn = rng.choice(values)
        if drawn is None:
            return None
        if not is_text and name.removeprefix("min_").removeprefix("max_") not in DATES:
            return rng.choice([str, float])(Decimal(str(drawn)) + rng.choice([0, 0, Decimal("0.005")]))
        return rng.choice([str, str.upper, str.lower])(drawn)

    if op == "in":
        return {"column": name, "op": op, "value": [value() for _ in range(rng.randint(1, 4))]}
    drawn = value()
    if drawn is None and op not in ("=", "!="):
        op = "="
    elif op == "like":
        drawn = rng.choice(["%", f"%{drawn[1:4].strip()}%", f"{drawn[:4].strip()}%", drawn])
    return {"column": name, "op": op, "value": drawn}


def draw_query(rng, rows):
    def names(least, most, entities=()):
        entities = entities or rng.sample(sorted(ENTITIES), rng.choice([1, 1, 2, 4]))
        choices = [name for name in ENTITY if ENTITY[name] in entities]
        return rng.sample(choices, rng.randint(least, min(most, len(choices))))

    query = {
        "filters": [draw_filter(rng, name, [row[name] for row in rows]) for name in names(0, 2)],
        "limit": rng.choice([3, 50, 200]),
        "offset": rng.choice([0, 0, 0, 2]),
    }
    if rng.random() < 0.35:
        query["select_columns"] = names(1, 4)
        selected = {ENTITY[name] for name in query["select_columns"]}
        sortable = [name for name in ENTITY if ENTITY[name] in selected or "line" in selected]
    else:
        query["group_by"] = names(0, 2)
        query["aggregates"] = []
        totalled = names(0 if query["group_by"] else 1, 3)
        if rng.random() < 0.1:  # Some products' lines per order have a plan of their own.
            query["group_by"] = list(dict.fromkeys(["order_id", *names(0, 2, ["order", "customer"])]))
            [name], totalled = names(1, 1, ["product"]), names(1, 2, ["line"])
            query["filters"][:1] = [draw_filter(rng, name, [row[name] for row in rows])]
        for name in totalled:
            extremes = ["min", "max"] * (name in NUMBERS | DATES)
            fn = rng.choice(["count", *extremes, *["sum", "sum", "avg"] * (name in NUMBERS)])
            query["aggregates"].append({"fn": fn, "column": name})
        sortable = query["group_by"] + [f"{one['fn']}_{one['column']}" for one in query["aggregates"]]
        if rng.random() < 0.3 and (groups := answer(rows, query)["rows"]):
            name = rng.choice(sortable)
            query["having"] = [draw_filter(rng, name, [group[name] for group in groups])]
    chosen = rng.sample(sortable, min(rng.randrange(3), len(sortable)))
    return query | {"order_by": [rng.choice(["", "-"]) + name for name in chosen]}


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_every_answer_equals_a_plain_computation(db, seed):
    rng = random.Random(seed)
    actors = fill_shop(rng, "one", ["GBP"]) + fill_shop(rng, "two", ["USD", "JPY"])
    vague = rng.sample(list(OrderLine.objects.order_by("pk").values_list("pk", flat=True)), 16)
    OrderLine.objects.filter(pk__in=vague).update(unit_price_minor=None, total_minor=None)
    OrderLine.objects.filter(pk__in=vague[:6]).update(quantity=None)
    rows = list(flat_rows(Order.objects.order_by("pk").prefetch_related("customer", "lines__product")))
    answered = 0

    for _ in range(QUERIES_PER_SEED):
        actor, query = rng.choice(actors), draw_query(rng, rows)
        own = [
            row
            for row in rows
            if row["shop"] == actor.shop.pk and (actor.member or row["customer"] == (actor.customer_id or -1))
        ]
        found = run_query(actor, Query.model_validate(query))
        found.pop("hint", None)
        assert found == answer(own, query), (actor.kind, actor.shop.slug, query)
        answered += bool(found["rows"])

    assert answered > QUERIES_PER_SEED / 2
