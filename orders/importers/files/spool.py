"""Checked orders wait on disk until the whole file has passed, so that memory stays flat."""

import pickle
from collections.abc import Iterator
from dataclasses import fields
from operator import attrgetter
from typing import IO, Any

from orders.importers.records import LineRecord, OrderRecord, ProductRecord

ORDERS_A_PAGE = 2_000

_NAMES = [field.name for field in fields(OrderRecord)]
_LINES_AT = _NAMES.index("lines")
# Plain tuples pickle many times faster than dataclasses.
_order_values = attrgetter(*(name for name in _NAMES if name != "lines"))
_line_values = attrgetter(
    "product.code", "product.name", "product.category", "quantity", "unit_price_minor", "discount_minor"
)


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.page: list[Any] = []
        self.pages = 0
        file.seek(0)

    def add(self, record: OrderRecord) -> None:
        self.page.append((_order_values(record), record.lines and list(map(_line_values, record.lines))))
        if len(self.page) == ORDERS_A_PAGE:
            pickle.dump(self.page, self.file)
            self.page, self.pages = [], self.pages + 1

    def __iter__(self) -> Iterator[OrderRecord]:
        self.file.seek(0)
        for number in range(self.pages + 1):
            for order, said in pickle.load(self.file) if number < self.pages else self.page:
                lines = said and [
                    LineRecord(ProductRecord(code, name, category), quantity, price, discount)
                    for code, name, category, quantity, price, discount in said
                ]
                yield OrderRecord(*order[:_LINES_AT], lines, *order[_LINES_AT:])  # type: ignore[call-arg]
