"""The Export buttons on Shopify's Orders and Products pages."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext_lazy as _

from orders.importers.discounts import share_discounts
from orders.importers.formats.base import OrderFormat, ProductFinisher, ProductFormat, without_markup
from orders.importers.records import MAX_TEXT_LENGTH, OrderRecord, ProductRecord

NO_OPTION = ("", "Default Title")


def variant_name(title: str | None, options: Sequence[str]) -> str | None:
    """As an order's lines name it."""
    chosen = [option for option in options if option not in NO_OPTION]
    return f"{title} - {' / '.join(chosen)}"[:MAX_TEXT_LENGTH] if chosen else title


class Orders(OrderFormat):
    label = _("Shopify order export")
    signatures = ["Name, Lineitem name", "Name, Lineitem quantity", "Name, Financial Status, Created at"]
    always_has_total = True
    columns = {
        "order_id": "Name",
        "order_date": "Created at",
        "status": "Fulfillment Status",
        "payment_status": "Financial Status",
        "currency": "Currency",
        "total": "Total",
        "amount_refunded": "Refunded Amount",
        "amount_outstanding": "Outstanding Balance",
        "order_discount": "Discount Amount",
        "subtotal": "Subtotal",
        "cancelled_at": "Cancelled at",
        "payment_reference": "Payment Reference",
        "tracking_number": "Tracking Number",
        "store_id": "Id",
        "email": "Email",
        "customer_name": "Billing Name, Shipping Name",
        "region": "Billing City, Shipping City",
        "product_id": "Lineitem sku",
        "product_name": "Lineitem name",
        "quantity": "Lineitem quantity",
        "unit_price": "Lineitem price",
        "line_discount": "Lineitem discount",
    }

    def finish(self, record: OrderRecord, values: dict[str, Any]) -> None:
        if "status" in values:
            record.status = record.status or "unfulfilled"
        if not record.discount_minor:
            return
        # A tip is a line, but no discount applies to it.
        goods = [line for line in record.lines or () if line.product.code or line.product.name != "Tip"]
        worth = [(line.quantity or 0) * (line.unit_price_minor or 0) for line in goods]
        # Free shipping is in the discount amount too. The subtotal tells what came off the items.
        everything = sum((line.quantity or 0) * (line.unit_price_minor or 0) for line in record.lines or ())
        if values.get("subtotal") is not None and everything >= values["subtotal"]:
            record.discount_minor = min(record.discount_minor, everything - values["subtotal"])
        own = [line.discount_minor for line in goods]
        shares = share_discounts(worth, own, stated=record.discount_minor, total=sum(worth))
        for line, share in zip(goods, shares, strict=True):
            line.discount_minor = share


class Products(ProductFormat):
    label = _("Shopify product export")
    signatures = ["Handle, Title", "URL handle, Title"]
    unpacks = "option[123]value"
    columns = {
        "product_id": "Variant SKU, SKU",
        "product_name": "Title",
        "category": "Type, Product Category",
        "description": "Body (HTML), Description",
    }

    def finisher(self, keys: Sequence[str]) -> ProductFinisher:
        """Only a product's first row describes it. The next are its other variants, or just pictures."""
        options_at = [keys.index(key) for number in "123" if (key := f"option{number}value") in keys]
        parent = ProductRecord()

        def finish(record: ProductRecord, row: list[str]) -> ProductRecord | None:
            nonlocal parent
            options = [row[at].strip() for at in options_at if row[at].strip() not in NO_OPTION]
            if record.name:
                parent = ProductRecord(None, record.name, record.category, without_markup(record.description))
            elif not (record.code or options):
                return None
            name = variant_name(parent.name, options)
            return ProductRecord(record.code, parent.name and name, parent.category, parent.description)

        return finish
