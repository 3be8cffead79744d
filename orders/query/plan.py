"""Checks a query against the declared columns. Each error says what to send instead."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from fractions import Fraction

from django.utils.translation import gettext as _

from orders.models import bare_number, email_key
from orders.query.columns import COLUMNS, DECLARED, FORMATS, FUNCTIONS, OPERATORS, Column, Entity, Kind
from orders.query.spec import MAX_LIMIT, Aggregate, Filter, Query, nearest, quoted, wrong_choice
from orders.shops.errors import Invalid
from orders.shops.text import fold

DEFAULT_COLUMNS = ["order_id", "order_date", "status", "total"]
# Scaled to any currency's minor units, this still fits a 64-bit integer.
MAX_NUMBER = 10**14
MISTAKEN_NAMES = {wrong: column.name for column in DECLARED for wrong in column.mistaken_as.split()}
STORED_AS: dict[str, Callable[[str], str]] = {
    "order_id": lambda text: fold(bare_number(text)),
    "email": email_key,
    "status": lambda text: text.strip().lower(),
    "currency": lambda text: text.strip().upper(),
}

Comparable = str | Fraction | None


class UnknownColumn(Invalid):
    def __init__(self, name: str, choices: list[str]) -> None:
        self.name, self.suggestion = name, nearest(name, choices, MISTAKEN_NAMES)
        super().__init__(
            _("There is no column %(name)s. Did you mean “%(nearest)s”? Use one of: %(choices)s.")
            % {"name": quoted(name), "nearest": self.suggestion, "choices": ", ".join(choices)}
        )


@dataclass(frozen=True)
class Term:
    """A column, or an aggregate of one."""

    column: Column
    fn: str = ""

    @property
    def name(self) -> str:
        return f"{self.fn}_{self.column.name}" if self.fn else self.column.name

    @property
    def kind(self) -> Kind:
        return Kind.NUMBER if self.fn == "count" else self.column.kind


CURRENCY = Term(COLUMNS["currency"])


@dataclass(frozen=True)
class Condition:
    term: Term
    op: str
    # In the form in which they are stored. None stands for a missing value.
    values: tuple[Comparable, ...]

    @property
    def accepts_missing(self) -> bool:
        return (None in self.values) != (self.op == "!=")


@dataclass(frozen=True)
class Plan:
    # The columns that are listed, or else grouped by.
    columns: list[Term]
    aggregates: list[Term]
    is_grouped: bool
    # What the answer is about. A row of the view takes part only if it has at least one of these.
    subjects: frozenset[Entity]
    filters: list[Condition]
    having: list[Condition]
    # Each with whether it descends.
    sorts: list[tuple[Term, bool]]
    limit: int  # 0 for every row
    offset: int

    @property
    def outputs(self) -> list[Term]:
        return [*self.columns, *self.aggregates]


def plan_query(query: Query) -> Plan:
    aggregates = list(dict.fromkeys(map(_aggregate, query.aggregates)))
    is_grouped = bool(query.group_by or aggregates)
    names = query.group_by if is_grouped else query.select_columns or DEFAULT_COLUMNS
    columns = list(dict.fromkeys(map(_column, names)))
    subjects = frozenset(term.column.entity for term in aggregates or columns)
    columns += _companions(columns, aggregates, is_grouped)
    outputs = {term.name: term for term in [*columns, *aggregates]}

    if is_grouped:
        for name in query.select_columns:
            _output(name, outputs)
    elif query.having:
        raise Invalid(_("having needs aggregates. To narrow a list, use filters."))
    for given in query.filters:
        if given.column not in COLUMNS and given.column in outputs:
            raise Invalid(_("“%(name)s” is an aggregate: move it to having.") % {"name": given.column})
    sorts: dict[Term, bool] = {}
    for entry in query.order_by:
        name = entry.removeprefix("-")
        if re.search(r"\s(asc|desc)$", name, re.IGNORECASE):
            raise Invalid(
                _("order_by takes “total” or, for the largest first, “-total”; not %(entry)s.")
                % {"entry": quoted(entry)}
            )
        sorts.setdefault(_output(name, outputs) if is_grouped else _sortable(name, subjects), name != entry)
    return Plan(
        columns=columns,
        aggregates=aggregates,
        is_grouped=is_grouped,
        subjects=subjects,
        filters=[_condition(_column(given.column), given) for given in query.filters],
        having=[_condition(_output(given.column, outputs), given) for given in query.having],
        sorts=list(sorts.items()),
        limit=min(query.limit, MAX_LIMIT),
        offset=query.offset,
    )


def _companions(columns: list[Term], aggregates: list[Term], is_grouped: bool) -> list[Term]:
    """Columns without which the answer would mislead: an amount's currency, and which namesake is which."""
    names = {term.name for term in columns}
    added = []
    if is_grouped and "customer_name" in names and not names & {"customer_id", "order_id"}:
        added.append(Term(COLUMNS["customer_id"]))
    if "currency" not in names and any(term.column.kind is Kind.MONEY for term in [*columns, *aggregates]):
        added.append(CURRENCY)
    return added


def _column(name: str) -> Term:
    if name not in COLUMNS:
        raise UnknownColumn(name, list(COLUMNS))
    return Term(COLUMNS[name])


def _aggregate(given: Aggregate) -> Term:
    column = _column(given.column).column
    if given.fn not in FUNCTIONS[column.kind]:
        raise Invalid(f"{column.name}: {wrong_choice(given.fn, FUNCTIONS[column.kind])}")
    return Term(column, given.fn)


def _output(name: str, outputs: dict[str, Term]) -> Term:
    if name in outputs:
        return outputs[name]
    if name in COLUMNS or name.partition("_")[2] in COLUMNS:
        raise Invalid(
            _("%(name)s is not among the answer’s columns (%(names)s). Add it to group_by or aggregates.")
            % {"name": quoted(name), "names": ", ".join(outputs)}
        )
    raise UnknownColumn(name, list(outputs))


def _sortable(name: str, subjects: frozenset[Entity]) -> Term:
    term = _column(name)
    one_per_row = subjects | {Entity.CUSTOMER} if Entity.ORDER in subjects else subjects
    if Entity.LINE not in subjects and term.column.entity not in one_per_row:
        raise Invalid(
            _("These rows have no single “%(name)s” to sort by. Select it too, or sort by its aggregate.")
            % {"name": name}
        )
    return term


def _condition(term: Term, given: Filter) -> Condition:
    if given.op not in OPERATORS[term.kind]:
        raise Invalid(f"{term.name}: {wrong_choice(given.op, OPERATORS[term.kind])}")
    if isinstance(given.value, list) != (given.op == "in") or given.value == []:
        raise Invalid(
            _("%(name)s: “in” takes a list of one or more values, and other operators take one value.")
            % {"name": term.name}
        )
    values = tuple(_comparable(term, value) for value in (given.value if given.op == "in" else [given.value]))
    if None in values and given.op not in ("=", "!=", "in"):
        raise Invalid(_("%(name)s: “%(op)s” needs a value.") % {"name": term.name, "op": given.op})
    return Condition(term, given.op, values)


def _comparable(term: Term, value: str | int | float | None) -> Comparable:
    text = "" if value is None else str(value).strip()
    if not text:
        return None
    if term.kind is Kind.TEXT:
        return STORED_AS.get(term.name, fold)(text) or None
    with suppress(ValueError):
        if term.kind is Kind.DATE:
            return date.fromisoformat(text).isoformat()
        if term.kind is Kind.MONTH:
            return date.fromisoformat(f"{text}-01").isoformat()[:7]
        is_number = isinstance(value, float) or re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text)
        if is_number and abs(number := Fraction(Decimal(text))) < MAX_NUMBER:
            return number
    raise Invalid(
        _("%(name)s: %(value)s is not a possible value. It takes %(format)s.")
        % {"name": term.name, "value": quoted(value), "format": FORMATS[term.kind]}
    )
