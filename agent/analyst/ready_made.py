"""Questions to start from, each with its query."""

from datetime import timedelta
from typing import Any

from django.utils.translation import gettext as _

from orders.query.spec import Query
from orders.shops.models import Shop
from orders.shops.money import decimals, format_money


def _where(column: str, op: str, value: str | int) -> dict[str, Any]:
    return {"column": column, "op": op, "value": value}


def ready_made(shop: Shop) -> dict[str, Query]:
    last_month = f"{shop.today().replace(day=1) - timedelta(days=1):%Y-%m}"
    london, electronics = _where("region", "=", "London"), _where("category", "=", "Electronics")
    not_cancelled = _where("status", "!=", "cancelled")
    big_spenders = _(
        "Which customers from London bought Electronics last month and spent more than %(amount)s?"
    )
    five_hundred = format_money(500 * 10 ** decimals(shop.currency), shop.currency)
    queries = {
        _("Revenue by month and region"): {
            "group_by": ["order_month", "region"],
            "aggregates": [{"fn": "sum", "column": "total"}],
            "filters": [not_cancelled],
        },
        big_spenders % {"amount": five_hundred}: {
            "select_columns": ["customer_name", "order_id", "total"],
            "filters": [
                london,
                electronics,
                _where("order_month", "=", last_month),
                _where("total", ">", 500),
                _where("currency", "=", shop.currency),
            ],
            "order_by": ["-total"],
        },
        _("Which customers bought more than 3 Electronics items in a single order?"): {
            "group_by": ["order_id", "customer_name"],
            "aggregates": [{"fn": "sum", "column": "quantity"}],
            "filters": [electronics],
            "having": [_where("sum_quantity", ">", 3)],
            "order_by": ["-sum_quantity"],
        },
        _("What is the most common category for London orders?"): {
            "group_by": ["category"],
            "aggregates": [{"fn": "count", "column": "order_id"}],
            "filters": [london],
            "order_by": ["-count_order_id"],
        },
        _("Which headphones have we sold?"): {
            "select_columns": ["product_name", "category"],
            "filters": [_where("category", "like", "%headphone%")],
        },
        _("Which products sell best?"): {
            "group_by": ["product_name"],
            "aggregates": [{"fn": "sum", "column": "quantity"}, {"fn": "sum", "column": "line_total"}],
            "filters": [not_cancelled],
            "order_by": ["-sum_quantity"],
            "limit": 10,
        },
    }
    return {question: Query.model_validate(query) for question, query in queries.items()}
