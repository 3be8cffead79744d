"""WooCommerce's orders and products as records."""

import html
from decimal import ROUND_DOWN, ROUND_UP, Decimal
from zoneinfo import ZoneInfo

from orders.importers.checks import MAX_DESCRIPTION_LENGTH
from orders.importers.formats.base import without_markup
from orders.importers.formats.woocommerce import status_word
from orders.importers.records import MAX_REFERENCE_LENGTH, LineRecord, OrderRecord, ProductRecord
from orders.importers.statuses import meaning_of
from orders.models import bare_number
from orders.shops.money import check_currency
from orders.stores.base import Json
from orders.stores.values import joined, minor_of, moment_of, text_of

ORDER_FIELDS = (
    "id,number,status,currency,total,prices_include_tax,date_created_gmt,date_modified_gmt,date_paid_gmt,"
    "customer_id,billing,shipping,payment_method,transaction_id,line_items,fee_lines,refunds,meta_data"
)
# Where the Shipment Tracking and Advanced Shipment Tracking plug-ins keep an order's parcels.
TRACKING = "_wc_shipment_tracking_items"
# What WooCommerce's own erasure leaves in every order that it touches.
ERASED_EMAIL = "deleted@site.invalid"


def order_record(order: Json, zone: ZoneInfo) -> OrderRecord:
    currency = check_currency(order["currency"])
    total = minor_of(order["total"], currency, ROUND_DOWN)
    billing, shipping = order["billing"], order["shipping"]
    if billing.get("email") == ERASED_EMAIL:
        billing = shipping = {}
    lines, discount = _lines(order, currency)
    return OrderRecord(
        number=bare_number(str(order["number"])),
        date=moment_of(order["date_created_gmt"]).astimezone(zone).date(),
        currency=currency,
        total_minor=total,
        status=status_word(order["status"]),
        paid_minor=total if _is_paid(order) else 0,
        refunded_minor=sum(abs(minor_of(refund["total"], currency, ROUND_UP)) for refund in order["refunds"]),
        customer_code=text_of(order["customer_id"]),
        customer_name=_name(billing) or _name(shipping),
        email=text_of(billing.get("email")),
        region=text_of(billing.get("city") or shipping.get("city")),
        payment_reference=text_of(order["transaction_id"], MAX_REFERENCE_LENGTH),
        tracking_number=_tracking(order),
        store_id=str(int(order["id"])),
        store_updated_at=moment_of(order["date_modified_gmt"] or order["date_created_gmt"]),
        lines=lines,
        discount_minor=discount,
    )


def product_records(product: Json, variations: list[Json]) -> list[ProductRecord]:
    code, name = text_of(product["sku"]), _plain(product["name"])
    category = _plain(product["categories"][0]["name"]) if product["categories"] else None
    said = without_markup(product["description"] or product["short_description"])
    description = text_of(said, MAX_DESCRIPTION_LENGTH)
    records = [ProductRecord(code, name, category, description)]
    for variation in variations:
        options = ", ".join(attribute["option"] for attribute in variation["attributes"])
        # A variation with no SKU of its own reports its parent's, in orders too.
        if options and not (code and text_of(variation["sku"]) == code):
            records.append(
                ProductRecord(text_of(variation["sku"]), _plain(f"{name} - {options}"), category, description)
            )
    return records


def _is_paid(order: Json) -> bool:
    meaning = meaning_of(status_word(order["status"]))
    if meaning.nothing_paid:
        return False
    # Cash on delivery is "processing" before anyone has paid.
    awaits_cash = order["payment_method"] == "cod" and order["status"] == "processing"
    return bool(order["date_paid_gmt"] or order["refunds"] or (meaning.says_paid and not awaits_cash))


def _lines(order: Json, currency: str) -> tuple[list[LineRecord], int]:
    """The items at the prices that the customer saw, and all discounts. Some come as negative rows."""

    def worth(row: Json, figure: str) -> int:
        tax = Decimal(row[f"{figure}_tax"]) if order["prices_include_tax"] else 0
        return minor_of(Decimal(row[figure]) + tax, currency)

    lines = []
    for item in order["line_items"]:
        paid, count = worth(item, "total"), Decimal(item["quantity"])
        if count > 0 and paid >= 0:
            quantity = int(count) if count == int(count) else 1  # as when cloth is sold by the metre
            price = -(-max(worth(item, "subtotal"), paid) // quantity)
            product = ProductRecord(text_of(item["sku"]), _plain(item["name"]))
            lines.append(LineRecord(product, quantity, price, price * quantity - paid))
    negative = sum(min(worth(row, "total"), 0) for row in (*order["line_items"], *order["fee_lines"]))
    return lines, sum(line.discount_minor for line in lines) - negative


def _tracking(order: Json) -> str | None:
    numbers = []
    for entry in order["meta_data"]:
        if entry["key"] == TRACKING and isinstance(parcels := entry["value"], list | dict):
            # PHP gives a list with a removed entry as an object.
            for parcel in parcels.values() if isinstance(parcels, dict) else parcels:
                numbers.append(parcel.get("tracking_number") if isinstance(parcel, dict) else None)
    return joined(numbers)


def _name(address: Json) -> str | None:
    return text_of(f"{address.get('first_name') or ''} {address.get('last_name') or ''}")


def _plain(name: str) -> str | None:
    return text_of(html.unescape(name))
