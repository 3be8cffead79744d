"""From a cell's text to its value."""

import re
from collections.abc import Callable, Iterable
from datetime import tzinfo
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from orders.importers.files import numbers
from orders.importers.files.dates import DAY_FIRST, MONTH_FIRST, order_shown, read_date
from orders.importers.files.fields import Field, Kind
from orders.importers.files.layout import Layout
from orders.importers.files.problems import BadValue, Question, quoted
from orders.importers.files.tables import StoredNumber
from orders.importers.records import MAX_QUANTITY
from orders.shops.money import MAX_AMOUNT, decimals
from orders.shops.text import fold

MAX_REMEMBERED = 10_000
NUMBER_KINDS = (Kind.MONEY, Kind.PRICE, Kind.QUANTITY)
_NOTHING = frozenset({"", "-", "–", "—", "NULL", "null", r"\N"})
_INVISIBLE = " \t\r\n\xa0\u200b\u200e\u200f\u202f\u3000\ufeff"
# What spreadsheets do to an id: 1001.0, 1,001, ="0042", '0042, and 1.23457E+11 with its last digits lost.
_DRESSED_UP = re.compile(r"""(\d+)[.,]00?|="(.*)"|'(.+)|(\d{1,3}(?:[, \xa0\u202f]\d{3})+)""")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|#+)")


class Column(dict[str, Any]):
    """`column[text]` is the value, or None for a blank. Files repeat themselves, so it remembers."""

    def __init__(self, field: str, parse: Callable[[str], Any]) -> None:
        self.field, self.parse = field, parse

    def __missing__(self, cell: str) -> Any:
        text = cell if type(cell) is StoredNumber else cell.strip(_INVISIBLE)
        try:
            value = None if text in _NOTHING else self.parse(text)
        except BadValue as error:
            error.field, error.cell = self.field, cell
            raise
        if len(self) >= MAX_REMEMBERED:
            self.clear()
        if type(cell) is str:
            self[cell] = value
        return value


def read_text(limit: int, text: str) -> str:
    if len(text) > limit:
        raise BadValue(_("is longer than %(limit)d characters") % {"limit": limit})
    if "\0" in text:
        raise BadValue(_("has a NUL character in it"))
    text = str(text).replace("\xa0", " ")
    # Exports put an apostrophe before text that a spreadsheet would run as a formula.
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def read_id(field: Field, text: str) -> str | None:
    if not text.isalnum():
        if _ROUNDED.fullmatch(text) or _SPREADSHEET_ERROR.fullmatch(text):
            if field.kind is Kind.REFERENCE:
                return None
            raise BadValue(_("was damaged by a spreadsheet. Import the file as it was exported"))
        if dressed := _DRESSED_UP.fullmatch(text):
            text = dressed[1] or dressed[2] or dressed[3] or re.sub(r"\D", "", dressed[4] or "")
    return read_text(field.max_length, text) or None


def text_column(name: str, field: Field) -> Column:
    return Column(
        name, partial(read_text, field.max_length) if field.kind is Kind.TEXT else partial(read_id, field)
    )


class Cells:
    """Reads the cells of one file, which settles for all of its rows what some of them leave open."""

    def __init__(self, layout: Layout[Any], zone: tzinfo, usual_currency: str) -> None:
        self.layout, self.zone, self.usual_currency = layout, zone, usual_currency
        self.settled: dict[str, str] = {}
        self.columns: dict[tuple[str, str], Column] = {}

    def column(self, name: str, currency: str = "") -> Column:
        field = self.layout.fields[name]
        key = (name, currency if field.kind in (Kind.MONEY, Kind.PRICE) else "")
        if key not in self.columns:
            self.columns[key] = self._new_column(name, field, currency)
        return self.columns[key]

    def _new_column(self, name: str, field: Field, currency: str) -> Column:
        match field.kind:
            case Kind.DATE:
                told = self.layout.options.date_order
                return Column(name, lambda text: read_date(text, self.zone, told, self._date_order))
            case Kind.CURRENCY:
                return Column(name, self.read_currency)
            case Kind.QUANTITY:
                return Column(name, self._quantity)
            case Kind.MONEY | Kind.PRICE:
                return Column(name, partial(self._amount, currency, field.kind is Kind.PRICE))
        return text_column(name, field)

    def read_currency(self, text: str) -> str:
        mark = fold(text).rstrip(".")
        if numbers.mark_fits(mark, self.usual_currency):
            return self.usual_currency
        if currency := numbers.currency_named(mark):
            return currency
        raise BadValue(
            _("does not name one currency. The file needs a currency column with codes such as USD")
        )

    def _number(self, text: str) -> tuple[Decimal, str]:
        return numbers.read_number(text, self.layout.options.decimal, self._decimal_mark)

    def _quantity(self, text: str) -> int | Fraction:
        value, mark = self._number(text)
        if numbers.is_currency_mark(mark) or abs(value) > MAX_QUANTITY:
            raise BadValue(_("is not a quantity"))
        return int(value) if value == int(value) else Fraction(value)

    def _amount(self, currency: str, may_be_finer: bool, text: str) -> int | Fraction:
        whole, _point, cents = text.partition(".")
        is_plain = len(cents) == 2 and len(whole) < 12 and (whole + cents).isdecimal()
        if is_plain and decimals(currency) == 2 and self.layout.options.decimal != ",":
            return int(whole + cents)
        value, mark = self._number(text)
        if mark and not numbers.mark_fits(mark, currency):
            raise BadValue(_("is not in %(currency)s, the order's currency") % {"currency": currency})
        if abs(value) >= MAX_AMOUNT:
            raise BadValue(_("is too large"))
        minor: Fraction = Fraction(value) * 10 ** decimals(currency)
        if abs(minor - round(minor)) < Fraction(1, 10**6):  # 19.990000000000002 is a program's 19.99.
            return round(minor)
        if not may_be_finer:
            raise BadValue(_("has more decimals than %(currency)s has") % {"currency": currency})
        return minor

    def _decimal_mark(self, text: str) -> str:
        def shown(cell: str) -> str | None:
            written = None if type(cell) is StoredNumber else numbers.take_apart(cell)
            return written and numbers.decimal_mark_shown(written.digits)

        fields = [name for name, field in self.layout.fields.items() if field.kind in NUMBER_KINDS]
        if mark := self._settle("decimal", fields, shown):
            return mark
        answers = [(mark, f"{numbers.read_number(text, mark, str)[0].normalize():f}") for mark in ".,"]
        readings = {"one": answers[0][1], "other": answers[1][1]}
        question = _("could be %(one)s or %(other)s, and the other rows do not settle which.") % readings
        raise Question(f"{self._place(fields, text)} {question}", "decimal", answers)

    def _date_order(self, text: str) -> str:
        if order := self._settle("date_order", ["order_date"], order_shown):
            return order
        answers = [
            (order, date_format(read_date(text, self.zone, order, str), "j F Y"))
            for order in (DAY_FIRST, MONTH_FIRST)
        ]
        readings = {"one": answers[0][1], "other": answers[1][1]}
        question = _("could be %(one)s or %(other)s, and the other rows do not settle which.") % readings
        raise Question(f"{self._place(['order_date'], text)} {question}", "date_order", answers)

    def _settle(self, option: str, fields: Iterable[str], shown: Callable[[str], str | None]) -> str | None:
        """What the whole file shows, unless it shows both ways."""
        if option not in self.settled:
            evidence = Column(option, shown)
            ways = {evidence[cell] for _row, _field, cell in self.layout.cells(*fields)} - {None}
            if len(ways) == 1:
                self.settled[option] = ways.pop()
        return self.settled.get(option)

    def _place(self, fields: Iterable[str], text: str) -> str:
        for row_number, field, cell in self.layout.cells(*fields):
            if cell.strip(_INVISIBLE) == text:
                return place(self.layout, row_number, field, cell)
        return quoted(text)


def place(layout: Layout[Any], row_number: int, field: str, cell: str) -> str:
    where = _("Row %(row)d, column %(column)s:") % {"row": row_number, "column": layout.header_of(field)}
    return f"{where} {quoted(cell)}" if cell.strip() else where
