"""Answers a query for an actor."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db import connection
from django.utils.translation import gettext as _

from orders.models import OrderStatus
from orders.query.columns import Kind
from orders.query.expressions import AVERAGE_DECIMALS, Expressions
from orders.query.groups import group_sql
from orders.query.lists import list_sql
from orders.query.plan import CURRENCY, Condition, Plan, Term, UnknownColumn, plan_query
from orders.query.reading import timed_snapshot
from orders.query.spec import MAX_LIMIT, Filter, Query, nearest, quoted
from orders.query.wrong_columns import record_wrong_column
from orders.shops.actor import Actor
from orders.shops.money import to_decimal

EXPORT_TIME_FACTOR = 12
MAX_VALUES_NAMED = 30

Cell = str | int | Decimal | None


def run_query(actor: Actor, query: Query) -> dict[str, Any]:
    """Call this outside any transaction that a refusal rolls back, or a wrong column goes unrecorded."""
    try:
        plan = plan_query(query)
    except UnknownColumn as unknown:
        record_wrong_column(actor.shop, unknown.name, unknown.suggestion)
        raise
    with timed_snapshot(settings.QUERY_TIMEOUT_SECONDS):
        rows = _page(actor, plan)
        hints = list(_hints(actor, plan, rows))
    outputs = plan.outputs
    answer = {
        "rows": [
            {term.name: _for_json(term, cell) for term, cell in zip(outputs, row, strict=True)}
            for row in rows[: plan.limit]
        ],
        "truncated": len(rows) > plan.limit,
    }
    return answer | {"hint": " ".join(hints)} if hints else answer


@contextmanager
def full_result(actor: Actor, query: Query) -> Iterator[tuple[list[str], Iterator[list[Cell]]]]:
    """The names of the columns and every row, whatever the query's limit and offset."""
    plan = replace(plan_query(query), limit=0, offset=0)
    with timed_snapshot(settings.QUERY_TIMEOUT_SECONDS * EXPORT_TIME_FACTOR):
        statement, sql = _statement(actor, plan)
        with connection.chunked_cursor() as cursor:
            cursor.execute(statement, sql.parameters)
            outputs = plan.outputs
            yield [term.name for term in outputs], (_cells(outputs, row) for row in cursor)


def _statement(actor: Actor, plan: Plan) -> tuple[str, Expressions]:
    sql = Expressions(actor)
    return (group_sql if plan.is_grouped else list_sql)(sql, plan), sql


def _page(actor: Actor, plan: Plan) -> list[list[Cell]]:
    """One row more than the limit, if there is one."""
    statement, sql = _statement(actor, plan)
    statement += f" LIMIT {sql.bind(plan.limit + 1)} OFFSET {sql.bind(plan.offset)}"
    outputs = plan.outputs
    with connection.cursor() as cursor:
        cursor.execute(statement, sql.parameters)
        return [_cells(outputs, row) for row in cursor.fetchall()]


def _cells(outputs: list[Term], row: Sequence[Any]) -> list[Cell]:
    cells: list[Cell] = []
    for term, value in zip(outputs, row, strict=False):
        if value is None or value == "":
            cells.append(None)
        elif term.kind is Kind.MONEY:
            cells.append(to_decimal(int(value), row[outputs.index(CURRENCY)]))
        elif term.kind is Kind.NUMBER:
            cells.append(Decimal(value).scaleb(-AVERAGE_DECIMALS) if term.fn == "avg" else int(value))
        else:
            cells.append(str(value))
    return cells


def _for_json(term: Term, cell: Cell) -> str | int | float | None:
    if not isinstance(cell, Decimal):
        return cell
    return f"{cell:f}" if term.kind is Kind.MONEY else float(cell)


def _hints(actor: Actor, plan: Plan, rows: list[list[Cell]]) -> Iterator[str]:
    """A misspelt label gives a true answer to the wrong question, so say which labels there are."""
    matched = any(any(row) for row in rows)
    for given in plan.filters:
        if not given.term.column.is_label or given.op == "like" or (matched and given.op == "="):
            continue
        wanted = [str(value) for value in given.values if value is not None]
        if matched and given.term.name == "status":
            wanted = [value for value in wanted if value not in OrderStatus.values]
        if absent := next((value for value in wanted if not _label_exists(actor, given, value)), None):
            yield _other_labels(actor, given.term.name, absent)


def _label_exists(actor: Actor, given: Condition, value: str) -> bool:
    name = given.term.name
    query = Query(
        select_columns=[name], filters=[Filter.model_construct(column=name, op="=", value=value)], limit=1
    )
    return bool(_page(actor, plan_query(query)))


def _other_labels(actor: Actor, name: str, absent: str) -> str:
    found = _page(actor, plan_query(Query(group_by=[name], limit=MAX_LIMIT)))
    labels = [str(label) for (label,) in found if label]
    words = {"name": name, "value": quoted(absent)}
    if not labels:
        return _("No order has the %(name)s %(value)s, or any other.") % words
    named = ", ".join(labels[:MAX_VALUES_NAMED]) + ("…" if len(labels) > MAX_VALUES_NAMED else "")
    return _("No order has the %(name)s %(value)s. The nearest is “%(nearest)s”. Values: %(labels)s.") % (
        words | {"nearest": nearest(absent, labels, {}), "labels": named}
    )
