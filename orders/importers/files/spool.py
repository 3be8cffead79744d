"""Checked orders wait on disk until the whole file has passed, so that memory stays flat."""

import pickle
from collections.abc import Iterator
from dataclasses import fields
from itertools import islice
from operator import attrgetter
from typing import IO, Any

from orders.importers.records import LineRecord, OrderRecord, ProductRecord

ORDERS_A_PAGE = 5_000

_NAMES = [field.name for field in fields(OrderRecord)]
_LINES_AT = _NAMES.index("lines")
_order_values = attrgetter(*_NAMES)
_product_values = attrgetter("code", "name", "category")
_line_columns = [attrgetter(name) for name in ("quantity", "unit_price_minor", "discount_minor")]


class Spool:
    """Pages are stored by column, which pickles many times faster than records do."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.page: list[OrderRecord] = []
        self.pages = 0
        file.seek(0)

    def add(self, record: OrderRecord) -> None:
        self.page.append(record)
        if len(self.page) == ORDERS_A_PAGE:
            pickle.dump(_packed(self.page), self.file)
            self.page, self.pages = [], self.pages + 1

    def __iter__(self) -> Iterator[OrderRecord]:
        self.file.seek(0)
        for _page in range(self.pages):
            yield from _unpacked(*pickle.load(self.file))
        yield from self.page


def _packed(records: list[OrderRecord]) -> tuple[Any, ...]:
    orders: list[Any] = list(zip(*map(_order_values, records), strict=True))
    lines = [line for each in orders[_LINES_AT] for line in each or ()]
    orders[_LINES_AT] = [len(each or ()) for each in orders[_LINES_AT]]
    products = {id(line.product): line.product for line in lines}
    return (
        orders,
        {key: _product_values(product) for key, product in products.items()},
        [id(line.product) for line in lines],
        [list(map(column, lines)) for column in _line_columns],
    )


def _unpacked(
    orders: list[Any], products: dict[int, Any], keys: list[int], figures: list[Any]
) -> Iterator[OrderRecord]:
    product_at = {key: ProductRecord(*values) for key, values in products.items()}.__getitem__
    lines = map(LineRecord, map(product_at, keys), *figures)
    orders[_LINES_AT] = [list(islice(lines, count)) or None for count in orders[_LINES_AT]]
    return map(OrderRecord, *orders)
