"""Shopify's orders and products as records, named as its CSV exports name them."""

from zoneinfo import ZoneInfo

from orders.importers.checks import MAX_DESCRIPTION_LENGTH
from orders.importers.formats.shopify import variant_name
from orders.importers.records import MAX_REFERENCE_LENGTH, LineRecord, OrderRecord, ProductRecord
from orders.importers.statuses import CANCELLED, DELIVERED, PENDING
from orders.models import bare_number
from orders.shops.money import check_currency
from orders.stores.base import Json
from orders.stores.values import joined, minor_of, moment_of, text_of


def order_record(order: Json, zone: ZoneInfo) -> OrderRecord:
    currency = check_currency(order["presentmentCurrencyCode"])
    billing, shipping = order["billingAddress"] or {}, order["shippingAddress"] or {}
    parcels = [parcel for parcel in order["fulfillments"] if parcel["status"] == "SUCCESS"]
    lines = [_line(line, currency) for line in order["lineItems"]["nodes"] if line["quantity"]]
    references = (payment["paymentId"] or payment["id"] for payment in refundable_payments(order))
    return OrderRecord(
        number=bare_number(order["name"]),
        # An order brought over from another platform was created on the day of the move.
        date=moment_of(order["processedAt"]).astimezone(zone).date(),
        currency=currency,
        total_minor=amount_of(order["totalPriceSet"], currency),
        status=_status(order, parcels),
        paid_minor=amount_of(order["totalReceivedSet"], currency),
        refunded_minor=amount_of(order["totalRefundedSet"], currency),
        customer_name=text_of(billing.get("name") or shipping.get("name")),
        email=text_of(order["email"]),
        region=text_of(billing.get("city") or shipping.get("city")),
        payment_reference=text_of(next(references, None), MAX_REFERENCE_LENGTH),
        tracking_number=joined([info["number"] for parcel in parcels for info in parcel["trackingInfo"]]),
        # Shopify hears only of its own payments' disputes, so silence does not undo what the owner set.
        is_disputed=is_disputed(order) if order["disputes"] else None,
        store_id=str(order["legacyResourceId"]),
        store_updated_at=moment_of(order["updatedAt"]),
        lines=lines,
        discount_minor=sum(line.discount_minor for line in lines),
    )


def product_records(product: Json) -> list[ProductRecord]:
    category = text_of(product["productType"] or (product["category"] or {}).get("name"))
    description = text_of(product["description"], MAX_DESCRIPTION_LENGTH)
    return [
        ProductRecord(
            text_of(variant["sku"]),
            text_of(variant_name(product["title"], [variant["title"]])),
            category,
            description,
        )
        for variant in product["variants"]["nodes"]
    ]


def amount_of(money: Json, currency: str) -> int:
    return minor_of(money["presentmentMoney"]["amount"], currency)


def is_disputed(order: Json) -> bool:
    """After any other ending, the customer may have had the money back from the bank."""
    return any(dispute["status"] != "WON" for dispute in order["disputes"])


def refundable_payments(order: Json) -> list[Json]:
    """Shopify would book a refund of cash or a bank transfer, but no money would move."""
    return [
        payment
        for payment in order["transactions"]
        if payment["kind"] in ("SALE", "CAPTURE")
        and payment["status"] == "SUCCESS"
        and not payment["manualPaymentGateway"]
    ]


def _status(order: Json, parcels: list[Json]) -> str:
    word: str = order["displayFulfillmentStatus"]
    if order["cancelledAt"] or order["displayFinancialStatus"] == "VOIDED":
        return CANCELLED
    arrived = [parcel["displayStatus"] in ("DELIVERED", "PICKED_UP") for parcel in parcels]
    if word == "FULFILLED" and arrived and all(arrived):
        return DELIVERED
    # It is the warehouse that declined, which to the customer is an order that has not been sent.
    return PENDING if word == "REQUEST_DECLINED" else word.lower().replace("_", " ")


def _line(line: Json, currency: str) -> LineRecord:
    return LineRecord(
        ProductRecord(text_of(line["sku"]), text_of(line["name"])),
        quantity=int(line["quantity"]),
        unit_price_minor=amount_of(line["originalUnitPriceSet"], currency),
        discount_minor=sum(
            amount_of(off["allocatedAmountSet"], currency) for off in line["discountAllocations"]
        ),
    )
