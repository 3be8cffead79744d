"""What no order book can hold, whichever source it comes from."""

from operator import attrgetter

from django.utils.translation import gettext as _

from orders.importers.records import (
    MAX_CODE_LENGTH,
    MAX_MINOR,
    MAX_NUMBER_LENGTH,
    MAX_QUANTITY,
    MAX_REFERENCE_LENGTH,
    MAX_STATUS_LENGTH,
    MAX_TEXT_LENGTH,
    OrderRecord,
    ProductRecord,
)
from orders.shops.errors import Invalid
from orders.shops.text import storable

MAX_DESCRIPTION_LENGTH = 100_000
ORDER_TEXTS = {
    "number": MAX_NUMBER_LENGTH,
    "status": MAX_STATUS_LENGTH,
    "customer_code": MAX_CODE_LENGTH,
    "customer_name": MAX_TEXT_LENGTH,
    "email": MAX_TEXT_LENGTH,
    "region": MAX_TEXT_LENGTH,
    "payment_reference": MAX_REFERENCE_LENGTH,
    "tracking_number": MAX_TEXT_LENGTH,
    "store_id": MAX_CODE_LENGTH,
}
PRODUCT_TEXTS = {
    "code": MAX_TEXT_LENGTH,
    "name": MAX_TEXT_LENGTH,
    "category": MAX_TEXT_LENGTH,
    "description": MAX_DESCRIPTION_LENGTH,
}


_order_texts = attrgetter(*ORDER_TEXTS)


def check_order(record: OrderRecord) -> None:
    if not record.number:
        raise Invalid(_("An order needs a number."))
    # Nearly always all of its texts together are plain and short, and need not be looked at one by one.
    together = "".join(filter(None, _order_texts(record)))
    if (
        not together.isprintable()
        or len(together) > MAX_CODE_LENGTH
        or max(len(record.number), len(record.status or "")) > MAX_NUMBER_LENGTH
    ):
        _check_texts(record, ORDER_TEXTS, record.number)
    for amount in (record.total_minor, record.paid_minor, record.refunded_minor, record.discount_minor):
        if amount and not 0 < amount < MAX_MINOR:
            raise _out_of_range(record)
    for line in record.lines or ():
        quantity, price = line.quantity or 1, line.unit_price_minor or 0
        if not (
            0 < quantity <= MAX_QUANTITY and 0 <= quantity * price < MAX_MINOR and line.discount_minor >= 0
        ):
            raise _out_of_range(record)


def _out_of_range(record: OrderRecord) -> Invalid:
    return Invalid(
        _("Order %(number)s has an amount or quantity that is negative or too large.")
        % {"number": record.number}
    )


def check_product(record: ProductRecord) -> None:
    _check_texts(record, PRODUCT_TEXTS, record.code or record.name or "")


def _check_texts(record: object, limits: dict[str, int], label: str) -> None:
    for field, limit in limits.items():
        text = getattr(record, field)
        if text and (len(text) > limit or not (text.isprintable() or storable(text) == text)):
            raise Invalid(
                _("%(record)s: %(field)s must be plain text of at most %(limit)d characters.")
                % {"record": storable(label[:MAX_NUMBER_LENGTH]), "field": field, "limit": limit}
            )
