"""WooCommerce's product export, and the order plug-ins Advanced Order Export, WebToffee and SkyVerge."""

import re
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext_lazy as _

from orders.importers.files.tables import StoredNumber
from orders.importers.formats import common
from orders.importers.formats.base import (
    Item,
    OrderFormat,
    ProductFinisher,
    ProductFormat,
    Unpacker,
    without_markup,
)
from orders.importers.records import OrderRecord, ProductRecord
from orders.importers.statuses import CANCELLED, our_status, plain_words

_THEIRS = {
    "order_id": "order_number_formatted",
    "store_id": "order_id",
    "paid_at": "Paid Date, Date Paid",
    "payment_reference": "Transaction ID",
    "email": "Email (Billing), billing_email",
    "customer_id": "Customer User ID, customer_id, customer_user",
    "customer_name": "Full Name (Billing), billing_full_name",
    "first_name": "First Name (Billing), billing_first_name, First Name (Shipping)",
    "last_name": "Last Name (Billing), billing_last_name, Last Name (Shipping)",
    "region": "City (Billing), billing_city, City (Shipping), shipping_city",
    "product_id": "SKU, item_sku",
    "product_name": "Item Name, Product Name, Name",
    "quantity": "Quantity, item_quantity, Quantity (- Refund)",
    "unit_price": "Item Cost",
    "line_total": "item_total",
}


def status_word(word: str) -> str:
    """WooCommerce's "pending" is unpaid, while ours is paid and not sent yet."""
    return "pending payment" if plain_words(word) == "pending" else word


class Orders(OrderFormat):
    label = _("WooCommerce order export")
    signatures = [
        "Order Total Amount",
        "Email (Billing)",
        "First Name (Billing)",
        "order_total, billing_first_name",
        "order_total, line_item_1",
        "order_total, line_items",
    ]
    unpacks = r"lineitem(s|\d+)|productitem\d+(sku|name|quantity|total)"
    always_has_total = True
    columns = {
        ours: f"{_THEIRS.get(ours, '')},{common.Orders.columns.get(ours, '')}"
        for ours in common.Orders.columns | _THEIRS
        # These exports give each item's price after its discounts.
        if ours != "order_discount"
    }

    def finish(self, record: OrderRecord, values: dict[str, Any]) -> None:
        record.status = record.status and status_word(record.status)
        # WooCommerce cancels the orders that were never paid, and calls the others refunded.
        if our_status(record.status or "") == CANCELLED:
            record.presumed_unpaid = not (values.get("paid_at") or record.refunded_minor)

    def unpacker(self, keys: Sequence[str]) -> Unpacker | None:
        if "itemname" in keys:
            return None
        if packed := [at for at, key in enumerate(keys) if re.fullmatch(r"lineitem(s|\d+)", key)]:
            return lambda row: [item for at in packed for item in _packed_items(row[at])]
        groups = [
            [
                keys.index(name) if (name := match[1] + part) in keys else -1
                for part in ("sku", "name", "quantity", "total")
            ]
            for key in keys
            if (match := re.fullmatch(r"(productitem\d+)name", key))
        ]

        def side_by_side(row: list[str]) -> list[Item]:
            return [
                Item(row[sku], row[name], "", row[count], "", row[total])
                for sku, name, count, total in groups
                if row[name]
            ]

        return side_by_side if groups else None


def _packed_items(cell: str) -> list[Item]:
    """Such as name:Mug|sku:M1|quantity:2|total:19.00;name:Lamp|..., where a backslash escapes."""
    items = []
    for packed in re.split(r"(?<!\\);(?=(?:id|name):)", cell.strip()):
        said: dict[str, str] = {}
        for part in re.split(r"(?<!\\)\|(?=[\w -]+:)", packed):
            name, _colon, value = part.partition(":")
            said.setdefault(name, re.sub(r"\\([|:;,=])", r"\1", value))
        if name := said.get("name", ""):
            quantity, total = (StoredNumber(said.get(field, "")) for field in ("quantity", "total"))
            items.append(Item(said.get("sku", ""), name, "", quantity, "", total))
        elif packed and "name" not in said:  # Someone typed over the cell.
            items.append(Item(product_name=packed))
    return items


class Products(ProductFormat):
    label = _("WooCommerce product export")
    signatures = ["SKU, Name, Short description, Categories"]
    columns = {
        "product_id": "SKU",
        "product_name": "Name",
        "category": "Categories",
        "description": "Description, Short description",
    }

    def finisher(self, keys: Sequence[str]) -> ProductFinisher:
        def finish(record: ProductRecord, row: list[str]) -> ProductRecord:
            # "Home > Mugs, Gifts" lists two categories, each with its parents.
            first = re.split(r"(?<!\\),", record.category or "")[0].replace("\\,", ",")
            record.category = first.rpartition(">")[2].strip() or None
            record.description = without_markup(record.description or row[keys.index("shortdescription")])
            return record

        return finish
