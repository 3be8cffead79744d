from typing import Any

from rest_framework import serializers

from approvals.inputs import MAX_NOTE_LENGTH
from approvals.models import RefundReason, RefundRequest, RefundStatus, ReviewReason
from orders.shops.money import to_text

PAGE_SIZE, MAX_PAGE_SIZE = 50, 200


class ForStaffSerializer(serializers.Serializer[RefundRequest]):
    note = serializers.CharField(allow_blank=True)
    review_reasons = serializers.ListField(child=serializers.ChoiceField(ReviewReason.choices))
    is_automatic = serializers.BooleanField()
    gateway = serializers.CharField()
    payment_reference = serializers.CharField(allow_blank=True)
    customer_id = serializers.CharField(source="customer.code", allow_null=True)
    problem = serializers.CharField(allow_blank=True)


class RefundSerializer(serializers.Serializer[RefundRequest]):
    id = serializers.UUIDField()
    order_id = serializers.CharField(source="order_number")
    amount = serializers.SerializerMethodField(help_text="With the currency's own number of decimals.")
    currency = serializers.CharField()
    reason = serializers.ChoiceField(RefundReason.values)
    status = serializers.ChoiceField(RefundStatus.choices)
    digest = serializers.CharField(help_text="A hash of all that will execute. An approval must quote it.")
    rejection_reason = serializers.CharField(allow_blank=True)
    replaces = serializers.UUIDField(source="replaces_id", allow_null=True)
    created_at = serializers.DateTimeField()
    for_staff = ForStaffSerializer(source="*", required=False, help_text="Left out for customers.")

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        if self.context.get("for_customer"):
            del fields["for_staff"]
        return fields

    def get_amount(self, refund: RefundRequest) -> str:
        return to_text(refund.amount_minor, refund.currency)


class RequestedRefundSerializer(RefundSerializer):
    duplicate = serializers.BooleanField(help_text="The request was there already.")


class RefundPageSerializer(serializers.Serializer[Any]):
    results = RefundSerializer(many=True)
    next = serializers.URLField(allow_null=True)


class RefundFilterSerializer(serializers.Serializer[Any]):
    status = serializers.ChoiceField(RefundStatus.choices, required=False)
    order_id = serializers.CharField(max_length=64, required=False)
    limit = serializers.IntegerField(min_value=1, default=PAGE_SIZE, help_text=f"Clamped to {MAX_PAGE_SIZE}.")
    cursor = serializers.UUIDField(required=False, help_text="As given in `next`.")


class ApprovalSerializer(serializers.Serializer[Any]):
    digest = serializers.CharField(max_length=64)


class RejectionSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=MAX_NOTE_LENGTH, help_text="The customer reads this.")


class RefundErrorSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()
