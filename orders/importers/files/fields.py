"""The columns that a file can have, under our own names."""

from enum import Enum, auto
from typing import NamedTuple

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from orders.importers import records
from orders.importers.checks import MAX_DESCRIPTION_LENGTH


class Kind(Enum):
    TEXT = auto()
    IDENTITY = auto()  # says whose or which: a spreadsheet's rounding of it is an error
    REFERENCE = auto()  # only looked up: one that a spreadsheet rounded is dropped
    DATE = auto()
    CURRENCY = auto()
    MONEY = auto()
    PRICE = auto()  # may be finer than the currency
    QUANTITY = auto()


class Field(NamedTuple):
    label: StrOrPromise
    kind: Kind = Kind.TEXT
    max_length: int = records.MAX_TEXT_LENGTH


ORDER_FIELDS = {
    "order_id": Field(_("Order number"), Kind.IDENTITY, records.MAX_NUMBER_LENGTH),
    "order_date": Field(_("Order date"), Kind.DATE),
    "status": Field(_("Status"), max_length=records.MAX_STATUS_LENGTH),
    "payment_status": Field(_("Payment status"), max_length=records.MAX_STATUS_LENGTH),
    "currency": Field(_("Currency"), Kind.CURRENCY),
    "total": Field(_("Order total"), Kind.MONEY),
    "amount_paid": Field(_("Amount paid"), Kind.MONEY),
    "amount_refunded": Field(_("Amount refunded"), Kind.MONEY),
    "amount_outstanding": Field(_("Amount still owed"), Kind.MONEY),
    "order_discount": Field(_("Discount on the order"), Kind.MONEY),
    "subtotal": Field(_("Items after discounts"), Kind.MONEY),
    "paid_at": Field(_("Date paid")),
    "cancelled_at": Field(_("Date cancelled")),
    "payment_reference": Field(_("Payment reference"), Kind.REFERENCE, records.MAX_REFERENCE_LENGTH),
    "tracking_number": Field(_("Tracking number"), Kind.REFERENCE),
    "store_id": Field(_("The store's internal id"), Kind.REFERENCE, records.MAX_CODE_LENGTH),
    "email": Field(_("Customer's email")),
    "customer_id": Field(_("Customer id"), Kind.IDENTITY, records.MAX_CODE_LENGTH),
    "customer_name": Field(_("Customer's name")),
    "first_name": Field(_("First name"), max_length=200),
    "last_name": Field(_("Last name"), max_length=200),
    "region": Field(_("City or region")),
}
LINE_FIELDS = {
    "product_id": Field(_("Product id or SKU"), Kind.REFERENCE),
    "product_name": Field(_("Product name")),
    "category": Field(_("Category")),
    "quantity": Field(_("Quantity"), Kind.QUANTITY),
    "unit_price": Field(_("Price of one unit"), Kind.PRICE),
    "line_total": Field(_("Total of the line"), Kind.PRICE),
    "line_discount": Field(_("Discount on the line"), Kind.MONEY),
}
ORDER_FILE_FIELDS = ORDER_FIELDS | LINE_FIELDS
PRODUCT_FILE_FIELDS = {
    "product_id": Field(_("Product id or SKU"), Kind.IDENTITY),
    "product_name": LINE_FIELDS["product_name"],
    "category": LINE_FIELDS["category"],
    "description": Field(_("Description"), max_length=MAX_DESCRIPTION_LENGTH),
}
