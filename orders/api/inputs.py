"""An order pushed to the API, under the field names of our own order file."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from orders.importers.records import MAX_QUANTITY, LineRecord, OrderRecord, ProductRecord
from orders.models import Order, bare_number
from orders.query.spec import nearest, quoted
from orders.shops.errors import Invalid
from orders.shops.models import Shop
from orders.shops.money import check_currency, to_minor
from orders.shops.text import fold

MAX_LINES = 5_000
OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


def _text(**options: Any) -> serializers.CharField:
    return serializers.CharField(allow_blank=True, **OPTIONAL, **options)


def _amount(**options: Any) -> serializers.DecimalField:
    return serializers.DecimalField(18, 6, min_value=Decimal(0), **OPTIONAL, **options)


class StrictSerializer(serializers.Serializer[Any]):
    """A misspelt `amount_paid` must not pass for an order that was paid in full."""

    # What GET gives and cannot be set, so that an order can be read, changed and sent back.
    computed = {"line_total", "conflicts"}

    def to_internal_value(self, data: Any) -> Any:
        for name in data if isinstance(data, dict) else ():
            if name not in self.fields and name not in self.computed:
                raise Invalid(
                    _("There is no field %(name)s. Did you mean “%(nearest)s”?")
                    % {"name": quoted(name), "nearest": nearest(name, list(self.fields))}
                )
        return super().to_internal_value(data)


class PushedLineSerializer(StrictSerializer):
    product_id = _text()
    product_name = _text()
    category = _text()
    unit_price = _amount()
    quantity = serializers.IntegerField(min_value=0, max_value=MAX_QUANTITY, **OPTIONAL)


class PushedOrderSerializer(StrictSerializer):
    order_id = _text(help_text="If given, the same as in the address.")
    order_date = serializers.CharField(help_text="2026-03-02, or a time such as 2026-03-02T09:15:00Z.")
    status = _text()
    currency = _text(help_text="The shop's, for a new order that names none.")
    total = _amount(help_text="The sum of the lines, for a new order that gives none.")
    amount_paid = _amount(help_text="The total, for a new order that gives none.")
    amount_refunded = _amount()
    payment_reference = _text()
    tracking_number = _text()
    customer_id = _text()
    customer_name = _text()
    email = _text()
    region = _text()
    lines = serializers.ListField(child=PushedLineSerializer(), max_length=MAX_LINES, **OPTIONAL)


def order_record(shop: Shop, number: str, body: Any, known: Order | None) -> OrderRecord:
    pushed = PushedOrderSerializer(data=body)
    pushed.is_valid(raise_exception=True)
    given = {name: value for name, value in pushed.validated_data.items() if value not in (None, "")}
    if fold(bare_number(given.get("order_id", number))) != fold(bare_number(number)):
        raise Invalid(_("order_id differs from the order in the address."))
    currency = check_currency(given.get("currency") or (known or shop).currency)

    def minor(fields: dict[str, Any], name: str) -> int | None:
        try:
            return None if fields.get(name) is None else to_minor(fields[name], currency)
        except Invalid as error:
            raise Invalid(f"{name}: {error}") from None

    lines = [
        LineRecord(
            ProductRecord(*(line.get(name) or None for name in ("product_id", "product_name", "category"))),
            line.get("quantity"),
            minor(line, "unit_price"),
        )
        for line in given.get("lines", ())
    ]
    is_priced = lines and all(None not in (line.quantity, line.unit_price_minor) for line in lines)
    if not (known or is_priced or "total" in given):
        raise Invalid(_("A new order needs a total, or lines that each have a unit_price and a quantity."))
    return OrderRecord(
        number=number,
        date=_day(given["order_date"], shop),
        currency=currency,
        currency_is_assumed="currency" not in given,
        total_minor=minor(given, "total"),
        paid_minor=minor(given, "amount_paid"),
        refunded_minor=minor(given, "amount_refunded"),
        status=given.get("status"),
        customer_code=given.get("customer_id"),
        customer_name=given.get("customer_name"),
        email=given.get("email"),
        region=given.get("region"),
        payment_reference=given.get("payment_reference"),
        tracking_number=given.get("tracking_number"),
        lines=lines if "lines" in given else None,
    )


def _day(text: str, shop: Shop) -> date:
    try:
        moment = datetime.fromisoformat(text)
        return (moment.astimezone(shop.zone) if moment.tzinfo else moment).date()
    except (ValueError, OverflowError):
        raise Invalid(
            _("order_date: %(text)s is not a date such as 2026-03-02.") % {"text": quoted(text)}
        ) from None
