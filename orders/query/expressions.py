"""Small pieces of SQL. Names come only from the declared columns, and values only ever as parameters."""

import math
from calendar import monthrange
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connection

from orders.lookup import values_in_use
from orders.query.columns import Column, Entity, Kind
from orders.query.plan import Condition, Term
from orders.shops.actor import Actor
from orders.shops.money import decimals

# An average of whole numbers is kept in hundredths, so that both databases compare the figure that is shown.
AVERAGE_DECIMALS = 2


def all_of(conditions: Iterable[str]) -> str:
    return " AND ".join(conditions) or "1 = 1"


def may_be_missing(column: Column) -> bool:
    return column.entity is not Entity.ORDER or column.name == "tracking_number"


def by_code_point(text_sql: str) -> str:
    """SQLite's order of text, whatever the locale of the PostgreSQL server."""
    return text_sql if connection.vendor == "sqlite" else f'{text_sql} COLLATE "C"'


class Expressions:
    """Writes the pieces of one statement for one actor, and collects its parameters."""

    def __init__(self, actor: Actor) -> None:
        self.actor = actor
        self.parameters: dict[str, Any] = {}

    @cached_property
    def currencies(self) -> list[str]:
        return values_in_use(self.actor.shop, "currency") or [self.actor.shop.currency]

    def bind(self, value: object) -> str:
        name = f"v{len(self.parameters)}"
        self.parameters[name] = value
        return f"%({name})s"

    def visible(self, model: Any) -> str:
        """The model's table as `visible_to` narrows it. Both databases plan this as the table itself."""
        query = model.objects.visible_to(self.actor).query
        try:
            narrowing, values = query.get_compiler(connection=connection).compile(query.where)
        except EmptyResultSet:
            narrowing, values = "1 = 0", []
        return f"(SELECT * FROM {model._meta.db_table} WHERE {narrowing % tuple(map(self.bind, values))})"

    def condition(self, condition: Condition, key: str, currency: str, day: str = "") -> str:
        """`key` and `currency` are SQL for what is compared. With `day`, a month becomes a range of dates."""
        term, op = condition.term, condition.op
        values = [value for value in condition.values if value is not None]
        missing = f"COALESCE({key}, '') = ''" if term.kind is Kind.TEXT else f"{key} IS NULL"
        if not values:
            return f"NOT ({missing})" if op == "!=" else missing
        if op == "like":
            pattern = str(values[0]).replace("!", "!!").replace("_", "!_")
            return f"{key} > '' AND {key} LIKE {self.bind(pattern)} ESCAPE '!'"
        if term.kind is Kind.MONTH and day and op not in ("in", "!="):
            return self._month_range(day, op, str(values[0]))
        if term.kind in (Kind.MONEY, Kind.NUMBER):
            scale = 10 ** self._decimals(term)
            numbers = [Fraction(value) * scale for value in values]
            matches = self._whole_number_test(self.face_value(term, key, currency), op, numbers)
        else:
            matches = f"{key} {op} ({', '.join(map(self.bind, values))})"
            if term.name == "email":  # Its index leaves blank ones out, and is used only if that is said.
                matches += f" AND NOT ({key} = '')"
        return f"({matches} OR {missing})" if condition.accepts_missing else matches

    def sort(self, term: Term, key: str, currency: str, descending: bool) -> list[tuple[str, str]]:
        """Pairs of an expression and its direction."""
        direction = "DESC" if descending else "ASC"
        # Said only where it matters, because it keeps an index from giving the order.
        if term.fn or may_be_missing(term.column):
            direction += " NULLS LAST"
            key = f"NULLIF({key}, '')" if term.kind is Kind.TEXT else key
        if term.kind is not Kind.TEXT:
            return [(self.face_value(term, key, currency), direction)]
        shorter_first = [(f"LENGTH({key})", direction)] if term.name == "order_id" else []  # 999, then 1000
        return [*shorter_first, (by_code_point(key), direction)]

    def face_value(self, term: Term, amount: str, currency: str) -> str:
        """Amounts in one scale, so that 500 means 500 yen as well as 500.00 dollars."""
        if term.kind is not Kind.MONEY:
            return amount
        finest = self._decimals(term)
        factors = " ".join(
            f"WHEN {self.bind(code)} THEN {10 ** (finest - decimals(code))}"
            for code in self.currencies
            if decimals(code) != finest
        )
        return f"{amount} * CASE {currency} {factors} ELSE 1 END" if factors else amount

    def _decimals(self, term: Term) -> int:
        if term.kind is Kind.MONEY:
            return max(map(decimals, self.currencies))
        return AVERAGE_DECIMALS if term.fn == "avg" else 0

    def _whole_number_test(self, key: str, op: str, numbers: list[Fraction]) -> str:
        whole = [self.bind(int(number)) for number in numbers if number.denominator == 1]
        if whole:
            return f"{key} {op} ({', '.join(whole)})"
        if op in ("=", "in", "!="):
            return "1 = 1" if op == "!=" else "1 = 0"
        return f"{key} {'>' if op.startswith('>') else '<='} {self.bind(math.floor(numbers[0]))}"

    def _month_range(self, day: str, op: str, month: str) -> str:
        first, last = f"{month}-01", f"{month}-{monthrange(int(month[:4]), int(month[5:]))[1]}"
        if op == "=":
            return f"{day} BETWEEN {self.bind(first)} AND {self.bind(last)}"
        return f"{day} {op} {self.bind(first if op in ('>=', '<') else last)}"
