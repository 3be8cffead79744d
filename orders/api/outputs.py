"""What the screen API gives, under the column names of `order_view`."""

from typing import Any

from rest_framework import serializers
from rest_framework.fields import get_attribute

from orders.models import Order, OrderLine
from orders.shops.money import to_text


class Amount(serializers.CharField):
    def __init__(self, source: str, currency: str = "currency", **options: Any) -> None:
        super().__init__(source=source, help_text="With the currency's decimals, such as 12.50.", **options)
        self.currency_path = currency.split(".")

    def get_attribute(self, instance: Any) -> str | None:
        minor = super().get_attribute(instance)
        return None if minor is None else to_text(int(minor), get_attribute(instance, self.currency_path))


class OptionalText(serializers.CharField):
    """Null where nothing is known, as in the query tool."""

    def __init__(self, source: str | None = None) -> None:
        super().__init__(source=source, allow_null=True)

    def get_attribute(self, instance: Any) -> str | None:
        return super().get_attribute(instance) or None


class ProblemSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()


class LineSerializer(serializers.Serializer[OrderLine]):
    product_id = OptionalText("product.code")
    product_name = OptionalText("product.name")
    category = OptionalText("product.category")
    unit_price = Amount("unit_price_minor", "order.currency", allow_null=True)
    quantity = serializers.IntegerField(allow_null=True)
    line_total = Amount("total_minor", "order.currency", allow_null=True)


class SaleSerializer(LineSerializer):
    order_id = serializers.CharField(source="order.number")
    order_date = serializers.DateField(source="date")
    status = serializers.CharField(source="order.status")
    currency = serializers.CharField(source="order.currency")
    customer_id = OptionalText("order.customer.code")
    customer_name = OptionalText("order.customer.name")


class OrderSummarySerializer(serializers.Serializer[Order]):
    order_id = serializers.CharField(source="number")
    order_date = serializers.DateField(source="date")
    status = serializers.CharField()
    currency = serializers.CharField()
    total = Amount("total_minor")
    amount_paid = Amount("paid_minor")
    amount_refunded = Amount("all_refunded_minor")
    tracking_number = OptionalText()
    customer_id = OptionalText("customer.code")
    customer_name = OptionalText("customer.name")
    email = OptionalText("customer.email")
    region = OptionalText("customer.region")


class OrderSerializer(OrderSummarySerializer):
    lines = LineSerializer(many=True)


class SavedOrderSerializer(OrderSerializer):
    conflicts = serializers.ListField(
        child=serializers.CharField(), help_text="What was sent and not applied, and why."
    )
