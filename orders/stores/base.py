"""What a store must do. It only reads and translates: `orders.stores.sync` decides, and keeps the place."""

import base64
import hmac
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar

from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from orders.importers.checks import check_order
from orders.importers.records import MAX_NUMBER_LENGTH, OrderRecord, ProductRecord
from orders.models import bare_number
from orders.shops.errors import Invalid
from orders.shops.models import Connection
from orders.shops.text import storable
from orders.stores.http import MALFORMED, Line

STORES = {
    "shopify": "orders.stores.shopify.store.ShopifyStore",
    "woocommerce": "orders.stores.woocommerce.store.WooCommerceStore",
}

# With the request's id, this is the note on each refund that we make.
REFUND_MARK = "Countersign refund"

Json = dict[str, Any]


@dataclass(slots=True)
class Page:
    orders: list[OrderRecord] = field(default_factory=list)
    products: list[ProductRecord] = field(default_factory=list)
    # By order number, why it could not be read. One odd order must not hold up the rest.
    unreadable: dict[str, str] = field(default_factory=dict)
    # Where the next page begins, or None after the last. It is stored, so it must be JSON.
    cursor: Json | None = None

    def add_orders(self, rows: Iterable[Json], number_key: str, read: Callable[[Json], OrderRecord]) -> None:
        for row in rows:
            number = bare_number(storable(str(row[number_key])))[:MAX_NUMBER_LENGTH]
            try:
                record = read(row)
                check_order(record)
                self.orders.append(record)
            except Invalid as refusal:
                self.unreadable[number] = str(refusal)
            except MALFORMED:
                self.unreadable[number] = _("The store's description of it could not be understood.")


class Store(ABC):
    """Any method that calls the store may raise `StoreError`."""

    label: ClassVar[str]
    signature_header: ClassVar[str]

    def __init__(self, connection: Connection, line: Line) -> None:
        self.connection, self.line = connection, line

    @abstractmethod
    def check(self) -> str:
        """Try the credentials and permissions, and return what identifies the store."""

    @abstractmethod
    def orders(self, since: datetime | None, cursor: Json | None) -> Page:
        """A page of the orders changed since then, or of all of them."""

    @abstractmethod
    def products(self, since: datetime | None, cursor: Json | None) -> Page:
        """The same for products. Those that are not on sale are left out, since anyone can search them."""

    @abstractmethod
    def orders_with_ids(self, ids: Sequence[str]) -> Page:
        """Those of these orders that the store has."""

    @abstractmethod
    def subscribe(self, address: str) -> None:
        """See that the store tells this address of every change to an order. It may do so already."""

    @property
    @abstractmethod
    def webhook_secret(self) -> str: ...

    def has_signed(self, body: bytes, signature: str) -> bool:
        expected = base64.b64encode(hmac.digest(self.webhook_secret.encode(), body, "sha256"))
        return hmac.compare_digest(expected, signature.encode(errors="replace"))

    def is_ping(self, body: bytes) -> bool:
        """Whether this is a test of the address, which comes unsigned."""
        return False


def store_class(kind: str) -> type[Store]:
    found: type[Store] = import_string(STORES[kind])
    return found


def store_for(connection: Connection, line: Line | None = None) -> Store:
    return store_class(connection.kind)(connection, line or Line(connection))
