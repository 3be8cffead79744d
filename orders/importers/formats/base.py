"""What a format declares. The reader does the rest: encodings, numbers, dates, grouping and errors."""

import html
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from django_stubs_ext import StrOrPromise

from orders.importers.records import OrderRecord, ProductRecord
from orders.shops.text import fold


def header_key(header: str) -> str:
    """One name for “Order ID”, “order_id” and “OrderId”."""
    return re.sub(r"[^\w#]|_", "", fold(header))


class Item(NamedTuple):
    """The cells of one line, as text, in the order of `LINE_FIELDS`."""

    product_id: str = ""
    product_name: str = ""
    category: str = ""
    quantity: str = ""
    unit_price: str = ""
    line_total: str = ""
    line_discount: str = ""


Unpacker = Callable[[list[str]], Sequence[Item]]
ProductFinisher = Callable[[ProductRecord, list[str]], ProductRecord | None]


class Format:
    label: ClassVar[StrOrPromise]
    # Our field, and its headers between commas, the best first.
    columns: ClassVar[dict[str, str]]
    # A file is of this format if it has all the headers of any one of these.
    signatures: ClassVar[Sequence[str]] = ()
    # A pattern for the header keys of columns that the format reads by itself.
    unpacks: ClassVar[str] = ""

    @cached_property
    def names(self) -> dict[str, list[str]]:
        return {ours: _keys(theirs) for ours, theirs in self.columns.items()}

    @property
    def header_keys(self) -> set[str]:
        return {key for keys in self.names.values() for key in keys}

    def recognises(self, keys: Sequence[str]) -> bool:
        return any(set(_keys(signature)) <= set(keys) for signature in self.signatures)

    def unpacked_columns(self, keys: Sequence[str]) -> list[int]:
        return [at for at, key in enumerate(keys) if self.unpacks and re.fullmatch(self.unpacks, key)]


class OrderFormat(Format):
    # A store's list prices are not what was paid, so they never stand in for its total.
    always_has_total: ClassVar[bool] = False
    # A refund is a further row of the order, with a negative total.
    lists_refunds_as_rows: ClassVar[bool] = False

    def unpacker(self, keys: Sequence[str]) -> Unpacker | None:
        """For a file that has all of an order's items in one row: the function that gives them."""
        return None

    def finish(self, record: OrderRecord, values: dict[str, Any]) -> None:
        """Apply the store's own conventions. `values` has each order field that has a column."""


class ProductFormat(Format):
    def finisher(self, keys: Sequence[str]) -> ProductFinisher:
        """The function that completes each row's record in turn, or gives None if it is no product."""
        return lambda record, row: record


def without_markup(text: str | None) -> str | None:
    plain = re.sub(r"(?is)<(script|style)\b[^<]*|<[^<>]*>|\\n", " ", text or "")
    return " ".join(html.unescape(plain).split()) or None


def _keys(headers: str) -> list[str]:
    return [header_key(header) for header in headers.split(",") if header]
