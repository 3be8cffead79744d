"""The form that edits a query. Its fields travel in the address, so a result can be bookmarked."""

import csv
import io
from itertools import zip_longest
from typing import Any
from urllib.parse import urlencode

from django.http import QueryDict
from django.utils.translation import gettext as _
from pydantic import ValidationError

from agent.analyst.labels import FUNCTION_LABELS, OPERATOR_LABELS, label
from orders.query.columns import DECLARED, FUNCTIONS
from orders.query.plan import DEFAULT_COLUMNS, Term
from orders.query.spec import DEFAULT_LIMIT, MAX_LIMIT, Filter, Query
from orders.shops.errors import Invalid
from orders.shops.text import describe_invalid

COLUMN_TERMS = [Term(column) for column in DECLARED]
AGGREGATE_TERMS = [Term(column, fn) for column in DECLARED for fn in FUNCTIONS[column.kind]]
# Each part of the form is rows of these fields. A row whose first field is empty is left out.
PARTS = {
    "columns": ["column"],
    "totals": ["total", "fn"],
    "filters": ["filter", "op", "value"],
    "having": ["having", "having_op", "having_value"],
    "sorts": ["sort", "direction"],
}


def as_address(query: Query) -> str:
    """The query string of the form that holds this query."""
    is_grouped = query.group_by or query.aggregates
    rows = {
        "columns": [
            [name] for name in (query.group_by if is_grouped else query.select_columns or DEFAULT_COLUMNS)
        ],
        "totals": [[one.column, one.fn] for one in query.aggregates],
        "filters": [[one.column, one.op, value_text(one)] for one in query.filters],
        "having": [[one.column, one.op, value_text(one)] for one in query.having],
        "sorts": [[name.removeprefix("-"), "-" * name.startswith("-")] for name in query.order_by],
    }
    fields = [
        pair for part, names in PARTS.items() for row in rows[part] for pair in zip(names, row, strict=True)
    ]
    if is_grouped and not query.aggregates:
        fields.append(("distinct", "on"))
    return urlencode([*fields, ("limit", min(query.limit, MAX_LIMIT)), ("offset", query.offset)])


def value_text(given: Filter) -> str:
    if not isinstance(given.value, list):
        return _plain(given.value)
    line = io.StringIO()
    csv.writer(line).writerow(map(_plain, given.value))
    return line.getvalue().removesuffix("\r\n")


def _plain(value: object) -> str:
    return "" if value is None else str(value)


def read_query(form: QueryDict) -> Query:
    rows = {part: _rows(form, part) for part in PARTS}
    is_grouped = rows["totals"] or "distinct" in form
    try:
        return Query.model_validate(
            {
                "group_by" if is_grouped else "select_columns": [name for (name,) in rows["columns"]],
                "aggregates": [{"column": column, "fn": fn} for column, fn in rows["totals"]],
                "filters": [_filter(*row) for row in rows["filters"]],
                "having": [_filter(*row) for row in rows["having"]],
                "order_by": [direction + name for name, direction in rows["sorts"]],
                "limit": form.get("limit") or None,
                "offset": form.get("offset") or None,
            }
        )
    except ValidationError as error:
        raise Invalid(describe_invalid(error)) from None
    except csv.Error:
        raise Invalid(_("Separate the values of “is one of” with commas.")) from None


def _rows(form: QueryDict, part: str) -> list[tuple[str, ...]]:
    return [row for row in zip_longest(*map(form.getlist, PARTS[part]), fillvalue="") if row[0]]


def _filter(column: str, op: str, text: str) -> dict[str, Any]:
    value = next(csv.reader([text], skipinitialspace=True)) if op == "in" else text
    return {"column": column, "op": op, "value": value}


def form_parts(form: QueryDict) -> dict[str, Any]:
    """What the template draws: the rows as they were sent, even if they are wrong, and one blank row."""

    def choices(terms: list[Term]) -> dict[str, str]:
        return {"": "–"} | {term.name: label(term) for term in terms}

    columns = (_("Column"), choices(COLUMN_TERMS))
    comparison = [(_("Comparison"), OPERATOR_LABELS), (_("Value"), None)]
    anything = choices(COLUMN_TERMS + AGGREGATE_TERMS)
    layout: dict[str, tuple[str, list[Any]]] = {
        "columns": (_("Show, or group by"), [columns]),
        "totals": (_("Totals"), [columns, (_("Function"), FUNCTION_LABELS)]),
        "filters": (_("Only where"), [columns, *comparison]),
        "having": (_("Only groups where"), [(_("Total"), anything), *comparison]),
        "sorts": (
            _("Sort by"),
            [(_("Column"), anything), (_("Direction"), {"-": _("highest first"), "": _("lowest first")})],
        ),
    }
    parts = [
        {
            "title": title,
            "rows": [
                [
                    {"name": name, "label": caption, "choices": options, "value": value}
                    for name, (caption, options), value in zip_longest(PARTS[part], controls, row)
                ]
                for row in [*_rows(form, part)[:40], ()]
            ],
        }
        for part, (title, controls) in layout.items()
    ]
    return {"parts": parts, "limit": form.get("limit") or DEFAULT_LIMIT, "distinct": "distinct" in form}
