"""From the rows of one order to its record."""

import math
from collections.abc import Sequence
from operator import getitem, itemgetter
from typing import Any

from django.utils.translation import gettext as _

from orders.importers.files import numbers
from orders.importers.files.cells import Cells, place
from orders.importers.files.fields import LINE_FIELDS, ORDER_FIELDS
from orders.importers.files.layout import Layout, NumberedRow
from orders.importers.files.payments import take_payment
from orders.importers.files.problems import BadFile, BadValue, quoted
from orders.importers.files.summary import Summary
from orders.importers.formats.base import OrderFormat
from orders.importers.records import MAX_MINOR, LineRecord, OrderRecord, ProductRecord
from orders.models import bare_number
from orders.shops.models import Shop
from orders.shops.text import fold

PAYMENT_FIELDS = frozenset({"payment_status", "amount_outstanding", "cancelled_at"})
MAX_REMEMBERED_PRODUCTS = 100_000


def _gist(value: object) -> list[str]:
    return fold(str(value)).rstrip(".").split()


class Items:
    """An order's lines, and what they add up to."""

    __slots__ = ("credits", "is_exact", "lines", "taken_off", "unpriced_row", "value")

    def __init__(self) -> None:
        self.lines: list[LineRecord] = []
        self.value = self.taken_off = self.credits = self.unpriced_row = 0
        self.is_exact = True  # The stored lines give `value` again.


class OrderRows:
    def __init__(self, layout: Layout[OrderFormat], shop: Shop, summary: Summary) -> None:
        self.layout, self.format, self.summary = layout, layout.format, summary
        self.cells = Cells(layout, shop.zone, shop.currency)
        at = layout.positions
        self.order_fields = [name for name in ORDER_FIELDS if name in at]
        self.head_of = itemgetter(*(at[name] for name in self.order_fields))
        self.item_of = itemgetter(*(at.get(name, -1) for name in LINE_FIELDS))
        self.unpack = self.format.unpacker(layout.keys)
        self.has_payment = not PAYMENT_FIELDS.isdisjoint(at)
        self.currency_at = at.get("currency", -1)
        self.currencies = self.cells.column("currency")
        self.priced_by = next((name for name in ("total", "line_total", "unit_price") if name in at), "total")
        self.unit = layout.unit_of(self.priced_by)
        self.columns: dict[str, tuple[list[Any], list[Any]]] = {}
        self.products: dict[tuple[str, ...], ProductRecord] = {}

    def read(self, rows: list[NumberedRow]) -> OrderRecord | None:
        """None for rows that are no order; the summary then says why."""
        try:
            return self._read(rows)
        except BadValue as error:
            position = self.layout.positions.get(error.field, -1)
            row_number = next((number for number, row in rows if row[position] == error.cell), rows[0][0])
            raise BadFile(f"{place(self.layout, row_number, error.field, error.cell)} {error}.") from error

    def _read(self, rows: list[NumberedRow]) -> OrderRecord | None:
        named_currency = self._currency(rows)
        currency = named_currency or self.cells.usual_currency
        if currency not in self.columns:
            self.columns[currency] = (
                [self.cells.column(name, currency) for name in self.order_fields],
                [self.cells.column(name, currency) for name in LINE_FIELDS],
            )
        order_columns, line_columns = self.columns[currency]
        refunded = 0
        if self.format.lists_refunds_as_rows:
            rows, refunded = self._without_refunds(rows, currency)
        values = self._order_values(rows, order_columns)
        said = values.get
        number, total, discount = bare_number(values["order_id"]), said("total"), said("order_discount")
        if values["order_date"] is None:
            raise BadFile(f"{place(self.layout, rows[0][0], 'order_date', '')} {_('the date is missing.')}")
        items = self._items(rows, line_columns, number)
        discount = discount and abs(discount)
        if (items.value if total is None else total) < 0 or (items.credits and not items.lines):
            self.summary.left_out.add(_("Credit notes, which have negative quantities or totals"), number)
            return None
        if total is None:
            total = self._total_of(items, discount or 0, number, rows[0][0])
        if items.taken_off or items.credits:
            self.summary.notes.add(_("Orders with a negative line, which counts as a discount"), number)
            discount = (discount or sum(line.discount_minor for line in items.lines)) + items.taken_off
        paid, said_refunded = said("amount_paid"), said("amount_refunded")
        if paid is not None and paid < 0:
            raise BadFile(
                f"{place(self.layout, rows[0][0], 'amount_paid', '')} {_('the amount is negative.')}"
            )
        name = said("customer_name") or f"{said('first_name') or ''} {said('last_name') or ''}".strip()
        record = OrderRecord(
            number, values["order_date"], currency, total, said("status"), paid,
            refunded or (said_refunded and abs(said_refunded)), said("customer_id"), name or None,
            said("email"), said("region"), said("payment_reference"), said("tracking_number"), None,
            said("store_id"), None, items.lines or None, discount, named_currency is None,
        )  # fmt: skip
        self.format.finish(record, values)
        if self.has_payment:
            take_payment(record, total, values, self.summary.notes)
        if said("total") is None and items.is_exact:
            record.total_minor = None  # A total that is already known has tax and shipping in it.
        return record

    def _currency(self, rows: list[NumberedRow]) -> str | None:
        """From its column, else from a sign beside the amount or in its header."""
        for _number, row in rows:
            if currency := self.currencies[row[self.currency_at]]:
                return str(currency)
        amount = rows[0][1][self.layout.positions.get(self.priced_by, -1)]
        written = None if amount[:1].isdigit() and amount[-1].isdigit() else numbers.take_apart(amount)
        mark = (written and written.mark) or self.unit
        try:
            return self.cells.read_currency(mark) if mark else None
        except BadValue as error:
            error.field, error.cell = self.priced_by, amount
            raise

    def _without_refunds(self, rows: list[NumberedRow], currency: str) -> tuple[list[NumberedRow], int]:
        totals, at = self.cells.column("total", currency), self.layout.positions.get("total", -1)
        amounts = [totals[row[at]] or 0 for _number, row in rows]
        sales = [row for row, amount in zip(rows, amounts, strict=True) if amount >= 0]
        return sales or rows[:1], -sum(amount for amount in amounts if amount < 0)

    def _order_values(self, rows: list[NumberedRow], columns: list[Any]) -> dict[str, Any]:
        """What the rows say of the order as a whole. A blank agrees with anything."""
        head = self.head_of(rows[0][1])
        values: dict[str, Any] = dict(zip(self.order_fields, map(getitem, columns, head), strict=True))
        for row_number, row in rows[1:]:
            if (other := self.head_of(row)) == head:
                continue
            for name, column, cell, first_cell in zip(self.order_fields, columns, other, head, strict=True):
                if not cell or cell == first_cell or name == "order_id" or (value := column[cell]) is None:
                    continue
                if values[name] is None:
                    values[name] = value
                elif _gist(value) != _gist(values[name]):
                    raise self._disagreement(rows, name, column, row_number, cell, values["order_id"])
        return values

    def _disagreement(
        self, rows: list[NumberedRow], name: str, column: Any, row_number: int, cell: str, number: str
    ) -> BadFile:
        at = self.layout.positions[name]
        first_number, first = next((each, row[at]) for each, row in rows if column[row[at]] is not None)
        text = _(
            "Order %(order)s: rows %(one)d and %(other)d disagree in column %(column)s: "
            "%(first)s and %(second)s."
        ) % {
            "order": quoted(number),
            "one": first_number,
            "other": row_number,
            "column": self.layout.header_of(name),
            "first": quoted(first),
            "second": quoted(cell),
        }
        if line_field := {"total": "line_total", "order_discount": "line_discount"}.get(name):
            text += " " + _("If that column is about each line, match it to “%(label)s” (%(field)s).") % {
                "label": LINE_FIELDS[line_field].label,
                "field": line_field,
            }
        return BadFile(text)

    def _items(self, rows: list[NumberedRow], columns: list[Any], number: str) -> Items:
        items = Items()
        quantities, prices, totals, discounts = columns[3:]
        unpack, item_of, known_product = self.unpack, self.item_of, self.products.get
        for row_number, row in rows:
            for item in unpack(row) if unpack else (item_of(row),):
                product = known_product(item[:3]) or self._product(item[:3], columns)
                quantity, price, total = quantities[item[3]], prices[item[4]], totals[item[5]]
                discount = abs(discounts[item[6]] or 0)
                is_plain = total is None and type(quantity) is int and type(price) is int
                if is_plain and quantity >= 0 and discount <= quantity * price < MAX_MINOR:
                    items.value += quantity * price - discount
                    items.lines.append(LineRecord(product, quantity, price, discount))
                elif product.code or product.name or (quantity, price, total) != (None, None, None):
                    self._add_unusual(
                        items, LineRecord(product, quantity, price, discount), total, row_number, number
                    )
        return items

    def _product(self, cells: Sequence[str], columns: list[Any]) -> ProductRecord:
        if len(self.products) >= MAX_REMEMBERED_PRODUCTS:
            self.products.clear()
        product = self.products[tuple(cells)] = ProductRecord(*map(getitem, columns, cells))
        return product

    def _add_unusual(self, items: Items, line: LineRecord, total: Any, row_number: int, number: str) -> None:
        """A line with a gap, a minus, a fraction or a total of its own."""
        quantity, price = line.quantity, line.unit_price_minor
        listed = None if quantity is None or price is None else quantity * price
        if total is None and listed is not None:
            total = listed if listed < 0 else max(0, listed - line.discount_minor)
        value = None if total is None else math.floor(total + 0.5)
        if max(abs(value or 0), abs(listed or 0)) >= MAX_MINOR // 2:
            raise BadFile(_("Row %(row)d: price times quantity is too large.") % {"row": row_number})
        if min(value or 0, quantity or 0, price or 0) < 0:
            items.value -= abs(value or 0)
            items.taken_off += abs(value or 0)
            items.credits += (quantity or 0) < 0
            return
        if quantity is not None and type(quantity) is not int:
            self.summary.notes.add(_("Orders with a fractional quantity, which is stored as unknown"), number)
            line.quantity = quantity = None
        if value is None:
            items.unpriced_row = items.unpriced_row or row_number
        elif quantity and price is None:
            price = -(-(value + line.discount_minor) // quantity)
        # A unit price is whole cents, rounded up. The line's discount takes the excess off again.
        line.unit_price_minor = price = None if price is None else math.ceil(price)
        if value is not None and quantity is not None and price is not None:
            line.discount_minor = max(0, quantity * price - value)
        items.is_exact &= value == (quantity or 0) * (price or 0) - line.discount_minor
        items.value += value or 0
        items.lines.append(line)

    def _total_of(self, items: Items, discount: int, number: str, row_number: int) -> int:
        if self.format.always_has_total or items.unpriced_row or not items.lines:
            needs = _(
                "Row %(row)d: order %(order)s has no total, and no price and quantity to work it out from."
            )
            if self.format.always_has_total:
                needs = _("Row %(row)d: order %(order)s has no total. Is its first row missing?")
            raise BadFile(needs % {"row": items.unpriced_row or row_number, "order": quoted(number)})
        if items.value >= MAX_MINOR:
            raise BadFile(_("Row %(row)d: price times quantity is too large.") % {"row": row_number})
        if "total" in self.layout.positions:
            self.summary.notes.add(_("Orders with a blank total, which is taken from their lines"), number)
        beyond_lines = max(0, discount - sum(line.discount_minor for line in items.lines))
        return max(0, items.value - beyond_lines)
