import json
from datetime import date
from pathlib import Path

import pytest
from django.db import connection
from django.db.models import Sum
from pydantic import ValidationError

from orders.models import Order, OrderView, WrongColumn
from orders.query import wrong_columns
from orders.query.columns import COLUMNS, describe_columns, tool_description
from orders.query.reading import TooSlow, timed_snapshot
from orders.shops.actor import Actor
from orders.shops.errors import Invalid
from orders.shops.text import describe_invalid
from tests.factories import as_customer, make_customer, make_order

INJECTION = "'; DROP TABLE orders; --"


def where(column, op, value):
    return {"column": column, "op": op, "value": value}


def total(fn, column):
    return {"fn": fn, "column": column}


def values(answer):
    return [tuple(row.values()) for row in answer["rows"]]


def test_london_customers_who_spent_over_500_on_electronics_in_a_month(book, ask):
    filters = [
        where("region", "=", "london"),
        where("category", "=", "ELECTRONICS"),
        where("order_month", "=", "2026-02"),
        where("total", ">", 500),
    ]

    assert ask(select_columns=["customer_name", "total"], filters=filters) == {
        "rows": [{"customer_name": "Ada", "total": "640.00", "currency": "USD"}],
        "truncated": False,
    }


def test_customers_with_more_than_three_electronics_items_in_one_order(book, ask):
    answer = ask(
        group_by=["order_id", "customer_name"],
        aggregates=[total("sum", "quantity")],
        filters=[where("category", "=", "Electronics")],
        having=[where("sum_quantity", ">", 3)],
    )

    assert values(answer) == [("1001", "Ada", 5)]


def test_the_most_common_category_of_london_orders(book, ask):
    answer = ask(
        group_by=["category"],
        aggregates=[total("count", "order_id")],
        filters=[where("region", "=", "London")],
        order_by=["-count_order_id"],
        limit=1,
    )

    assert answer == {"rows": [{"category": "Electronics", "count_order_id": 2}], "truncated": True}


def test_revenue_by_month_and_region(book, ask):
    assert values(ask(group_by=["order_month", "region"], aggregates=[total("sum", "total")])) == [
        ("2026-03", "London", "USD", "300.00"),
        ("2026-02", "London", "USD", "660.00"),
        ("2026-02", "Zürich", "USD", "1150.00"),
    ]


def test_like_gives_each_product_once_and_its_name_then_gives_its_orders(book, ask):
    products = ask(select_columns=["product_name"], filters=[where("category", "like", "%headphone%")])
    orders = ask(select_columns=["order_id"], filters=[where("product_name", "=", "Sony WH-1000XM5")])

    assert sorted(values(products)) == [("Bose QuietComfort 45",), ("Sony WH-1000XM5",)]
    assert values(orders) == [("1002",), ("1004",)]


def test_an_order_is_summed_once_however_many_lines_it_has(ada, owner, ask):
    make_order(ada, "1", 9000, lines=[("Mug", 1, 3000)] * 3)
    make_order(ada, "2", 1000, lines=[("Pen", 1, 1000)])
    measures = [
        total("sum", "total"),
        total("avg", "total"),
        total("count", "order_id"),
        total("sum", "quantity"),
    ]

    assert values(ask(aggregates=measures)) == [("USD", "100.00", "50.00", 2, 4)]
    assert OrderView.objects.visible_to(owner).aggregate(flat=Sum("total_minor")) == {"flat": 28_000}


def test_currencies_are_never_added_and_a_figure_means_the_same_in_each(ada, ask):
    for number, currency in enumerate(["USD", "JPY", "KWD"]):
        make_order(ada, str(number), 1250, currency=currency)

    assert values(ask(aggregates=[total("sum", "total")])) == [
        ("JPY", "1250"),
        ("KWD", "1.250"),
        ("USD", "12.50"),
    ]
    assert values(ask(select_columns=["currency"], filters=[where("total", "=", 12.5)])) == [("USD",)]


def test_namesakes_are_not_added_together(shop, ask):
    for code in ("A", "B"):
        make_order(make_customer(shop, f"{code}@example.com", code=code, name="Sam Lee"), code, 500)

    assert values(ask(group_by=["customer_name"], aggregates=[total("count", "order_id")])) == [
        ("Sam Lee", "A", 1),
        ("Sam Lee", "B", 1),
    ]


def test_the_view_has_the_declared_columns_and_a_row_for_an_order_without_lines(book, ada, bob):
    make_order(bob, "1005")
    columns = {field.column for field in OrderView._meta.concrete_fields}

    assert columns - {"shop_id", "order_pk", "customer_pk", "product_pk", "line_pk"} == set(COLUMNS)
    rows = OrderView.objects.visible_to(as_customer(bob)).order_by("order_id")
    assert [(row.order_id, row.product_name) for row in rows] == [("1003", "Cable"), ("1005", None)]


def test_sales_move_with_their_orders_date(book, ask):
    Order.objects.filter(number="1003").update(date=date(2025, 1, 1))

    answer = ask(
        group_by=["category"],
        aggregates=[total("sum", "quantity")],
        filters=[where("order_month", "=", "2025-01")],
    )

    assert values(answer) == [("Electronics", 2)]


def test_the_limit_is_50_unless_said_and_never_above_200(shop, ask):
    today = shop.today()
    Order.objects.bulk_create(
        Order(shop=shop, number=str(n), date=today, currency="USD", total_minor=0, paid_minor=0).with_keys()
        for n in range(201)
    )

    assert [len(ask(**limit)["rows"]) for limit in ({}, {"limit": None}, {"limit": 10**30})] == [50, 50, 200]
    assert values(ask(select_columns=["order_id"], offset=200)) == [("0",)]


def test_a_label_that_matches_nothing_is_answered_with_those_the_actor_can_see(book, bob, shop, ask):
    assert (
        "The nearest is “London”. Values: London, Zürich."
        in ask(filters=[where("region", "=", "Londn")])["hint"]
    )
    assert "Values: London." in ask(as_customer(bob), filters=[where("region", "=", "Zürich")])["hint"]
    assert (
        "Values: Electronics."
        in ask(as_customer(bob), filters=[where("category", "=", "Headphones")])["hint"]
    )
    assert "Values: delivered, pending." in ask(filters=[where("status", "!=", "pendng")])["hint"]
    assert "or any other" in ask(Actor.for_visitor(shop, 1), filters=[where("region", "=", "London")])["hint"]
    assert "hint" not in ask(filters=[where("region", "=", "Zürich"), where("status", "=", "pending")])
    assert "hint" not in ask(filters=[where("status", "!=", "cancelled")])


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"select_columns": ["custmer_name"]}, "“custmer_name”. Did you mean “customer_name”"),
        ({"group_by": ["city"]}, "Did you mean “region”"),
        ({"aggregates": [total("count", "*")]}, "Did you mean “order_id”"),
        ({"aggregates": [total("average", "total")]}, "“average” is not allowed. Did you mean “avg”"),
        ({"aggregates": [total("sum", "region")]}, "region: “sum” is not allowed"),
        ({"select_columns": [INJECTION]}, "There is no column"),
        ({"select_columns": ["a\x00"]}, "There is no column"),
        ({"order_by": [INJECTION]}, "There is no column"),
        ({"order_by": ["total desc"]}, "“-total”"),
        ({"select_columns": ["region"], "order_by": ["total"]}, "no single “total”"),
        ({"group_by": ["region"], "order_by": ["-sum_total"]}, "Add it to group_by or aggregates"),
        ({"group_by": ["region"], "select_columns": ["email"]}, "Add it to group_by or aggregates"),
        (
            {"aggregates": [total("sum", "total")], "filters": [where("sum_total", ">", 1)]},
            "move it to having",
        ),
        ({"having": [where("total", ">", 1)]}, "having needs aggregates"),
        ({"filters": [where("region", "contains", "x")]}, "Did you mean “like”"),
        ({"filters": [where("region", INJECTION, "x")]}, "DROP TABLE"),
        ({"filters": [where("region", ">", "x")]}, "region: “>” is not allowed"),
        ({"filters": [where("region", "in", "x")]}, "takes a list"),
        ({"filters": [where("region", "in", [])]}, "takes a list"),
        ({"filters": [where("region", "in", ["x"] * 200)] * 3}, "at most 500"),
        ({"filters": [where("region", "=", {"a": 1})]}, "must be text, a number"),
        ({"filters": [where("region", "=", "a\x00")]}, "NUL"),
        ({"filters": [where("region", "=", "\ud800")]}, "valid Unicode"),
        ({"filters": [where("total", ">", "lots")]}, "total: “lots”"),
        ({"filters": [where("total", ">", True)]}, "must be text, a number"),
        ({"filters": [where("total", ">", None)]}, "needs a value"),
        ({"filters": [where("total", ">", "NaN")]}, "“NaN”"),
        ({"filters": [where("total", ">", "1e999")]}, "“1e999”"),
        ({"filters": [where("total", ">", json.loads("1e999"))]}, "finite"),
        ({"filters": [where("quantity", ">", 10**40)]}, "quantity"),
        ({"filters": [where("order_date", "=", "2026-02-30")]}, "YYYY-MM-DD"),
        ({"filters": [where("order_month", "=", "2026-13")]}, "YYYY-MM"),
        ({"filters": [where("total", ">", 1)] * 10_000}, "at most 30"),
        ({"limit": -1}, "limit"),
        ({"shop": "rival"}, "shop"),
    ],
)
def test_a_bad_query_is_refused_in_words_that_name_the_cause(ask, query, words):
    with pytest.raises((Invalid, ValidationError)) as refusal:
        ask(**query)

    assert words in (
        str(refusal.value) if refusal.type is not ValidationError else describe_invalid(refusal.value)
    )


@pytest.mark.parametrize("op", ["=", "like"])
def test_sql_in_a_value_is_plain_text(shop, ask, op):
    make_order(make_customer(shop, "x@example.com", name=f"{INJECTION} %(v0)s \\"), "1")
    filters = [where("customer_name", op, f"{INJECTION} %(v0)s \\")]

    assert values(ask(select_columns=["order_id"], filters=filters)) == [("1",)]


def test_the_largest_query_that_is_allowed_runs(book, ask):
    months = [f"{year}-02" for year in range(1800, 2270)]
    filters = [where("order_month", "in", months), *[where("category", "like", "%" * 500)] * 29]
    measures = [total("sum", "total"), total("sum", "quantity")]

    assert values(ask(group_by=["category"], aggregates=measures, filters=filters)) == [
        ("Electronics", "USD", "1810.00", 8),
        ("Headphones", "USD", "1150.00", 2),
    ]


def test_wrong_columns_are_counted_up_to_a_number_of_names_and_without_personal_text(ask, monkeypatch):
    monkeypatch.setattr(wrong_columns, "MAX_NAMES", 2)
    for name in ("price", "ada@example.com", "price", "qty"):
        with pytest.raises(Invalid):
            ask(select_columns=[name])

    counts = set(WrongColumn.objects.values_list("name", "suggestion", "times"))
    assert counts == {("price", "unit_price", 2), (wrong_columns.OTHER, "", 2)}


def test_a_query_is_stopped_at_the_time_limit_and_the_connection_lives_on(book, ask):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT COUNT(*) FROM n"

    with pytest.raises(TooSlow), timed_snapshot(0.05), connection.cursor() as cursor:
        cursor.execute(endless)

    assert len(ask()["rows"]) == 4


def test_the_docs_and_the_tool_description_follow_the_declaration():
    docs = (Path(__file__).parents[2] / "docs/queries.md").read_text()
    documented = docs.partition("| column | entity | type | meaning |\n|---|---|---|---|\n")[2].partition(
        "\n\n"
    )[0]

    assert documented.splitlines() == [
        "| `{name}` | {entity} | {type} | {meaning} |".format(**column) for column in describe_columns()
    ]
    assert all(f"{name} (" in tool_description() for name in COLUMNS)
