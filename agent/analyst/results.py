"""A query and its answer as staff see them: in words, as a table, and as bars."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from babel.numbers import format_currency, format_decimal
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from agent.analyst.editor import as_address, value_text
from agent.analyst.labels import OPERATOR_LABELS, label
from orders.models import status_label
from orders.query.columns import Kind
from orders.query.plan import CURRENCY, Plan, Term, plan_query
from orders.query.spec import Query
from orders.shops.money import active_locale

MAX_BARS = 24
FIGURES = (Kind.MONEY, Kind.NUMBER)

Row = dict[str, Any]


@dataclass(frozen=True)
class Bar:
    """One row of analyst/bars.html."""

    label: str
    text: str
    percent: float


def show_result(query: Query, answer: dict[str, Any]) -> dict[str, Any]:
    """The context of analyst/result.html."""
    plan, rows = plan_query(query), answer["rows"]
    # A formatted amount already names its currency.
    has_money = any(term.kind is Kind.MONEY for term in plan.outputs)
    shown = [term for term in plan.outputs if term != CURRENCY or not has_money]
    return {
        "summary": _summary(query, plan, shown),
        "json": query.model_dump_json(exclude_defaults=True),
        "address": as_address(query),
        "headings": [{"text": label(term), "is_figure": term.kind in FIGURES} for term in shown],
        "rows": [
            [
                {
                    "text": _text(term, row),
                    "is_figure": term.kind in FIGURES,
                    "is_order": term.name == "order_id",
                }
                for term in shown
            ]
            for row in rows
        ],
        "charts": _charts(plan, rows),
        "truncated": answer["truncated"],
        "hint": answer.get("hint"),
    }


def _summary(query: Query, plan: Plan, shown: list[Term]) -> list[tuple[str, str]]:
    conditions = [
        f"{label(checked.term)} {OPERATOR_LABELS[given.op]} {value_text(given) or _('missing')}"
        for given, checked in zip(query.filters + query.having, plan.filters + plan.having, strict=True)
    ]
    columns = [label(term) for term in plan.columns if term in shown]
    parts = {
        _("Totals"): [label(term) for term in plan.aggregates],
        _("For each") if plan.is_grouped else _("Showing"): columns,
        _("Where"): conditions,
        _("Sorted by"): [f"{label(term)} {'↓' if descending else '↑'}" for term, descending in plan.sorts],
    }
    return [(title, " · ".join(words)) for title, words in parts.items() if words]


def _text(term: Term, row: Row) -> str:
    value = row[term.name]
    if value is None:
        return "–"
    if term.kind is Kind.MONEY:
        return format_currency(Decimal(value), row["currency"], locale=active_locale())
    if term.kind is Kind.NUMBER:
        return format_decimal(value, locale=active_locale())
    if term.kind is Kind.DATE:
        return date_format(date.fromisoformat(value))
    if term.kind is Kind.MONTH:
        return date_format(date.fromisoformat(f"{value}-01"), "YEAR_MONTH_FORMAT")
    return status_label(value) if term.name == "status" else str(value)


def _charts(plan: Plan, rows: list[Row]) -> list[dict[str, Any]]:
    """Bars for the total that the rows are sorted by, or else the first. Each currency has its own scale."""
    candidates = [term for term, _descending in plan.sorts] + plan.aggregates
    measure = next((term for term in candidates if term.fn and term.kind in FIGURES), None)
    if measure is None:
        return []
    is_money = measure.kind is Kind.MONEY
    # A currency tells bars apart only where several share one chart.
    is_mixed = not is_money and len({row.get("currency") for row in rows}) > 1
    names = [term for term in plan.columns if term != CURRENCY or is_mixed]
    by_currency: dict[str, list[Row]] = {}
    for row in rows:
        by_currency.setdefault(row["currency"] if is_money else "", []).append(row)
    return [
        {
            "title": f"{label(measure)} {currency if len(by_currency) > 1 else ''}".strip(),
            "bars": _bars(own[:MAX_BARS], names, measure),
            "is_partial": len(own) > MAX_BARS,
        }
        for currency, own in by_currency.items()
        if len(own) > 1
    ]


def _bars(rows: list[Row], names: list[Term], measure: Term) -> list[Bar]:
    sizes = [max(float(row[measure.name] or 0), 0) for row in rows]
    longest = max(sizes) or 1
    return [
        Bar(" · ".join(_text(term, row) for term in names), _text(measure, row), 100 * size / longest)
        for row, size in zip(rows, sizes, strict=True)
    ]
