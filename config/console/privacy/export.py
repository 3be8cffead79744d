"""All that is filed under one customer, as plain data to hand to them."""

from typing import Any

from django.utils import timezone

from agent.knowledge.models import UnansweredQuestion
from agent.models import Conversation, ToolCall
from approvals.models import RefundRequest
from approvals.models.refunds import PERSONAL_TEXT
from config.console.privacy.records import customer_for_owner
from orders.models import Order
from orders.shops import audit
from orders.shops.actor import Actor
from orders.shops.models import AuditEntry, Token
from orders.shops.money import to_text


def export_customer(*, actor: Actor, customer_id: int) -> dict[str, Any]:
    customer = customer_for_owner(actor, customer_id)
    audit.record("customer.exported", actor=actor, target=customer)
    theirs = {"shop": actor.shop, "customer_id": customer.pk}
    orders = customer.orders.prefetch_related("lines__product").order_by("date", "id")
    conversations = Conversation.objects.filter(**theirs).prefetch_related("messages").order_by("created_at")
    return {
        "shop": actor.shop.name,
        "exported_at": timezone.now(),
        "customer": {"customer_id": customer.code, **_fields(customer, "name", "email", "region")},
        "orders": [_order(order) for order in orders],
        "refunds": [_refund(refund) for refund in customer.refunds.order_by("created_at")],
        "conversations": [_conversation(conversation) for conversation in conversations],
        "tool_calls": [
            _fields(call, "created_at", "name", "arguments", "output", "outcome")
            for call in ToolCall.objects.filter(**theirs).order_by("id")
        ],
        "unanswered_questions": list(UnansweredQuestion.objects.filter(**theirs).values("asked_at", "text")),
        "tokens": list(
            Token.objects.filter(**theirs).values("name", "created_at", "expires_at", "revoked_at")
        ),
        "activity": list(
            AuditEntry.objects.filter(**theirs).order_by("created_at").values("created_at", "action")
        ),
    }


def _order(order: Order) -> dict[str, Any]:
    def amount(minor: int | None) -> str | None:
        return None if minor is None else to_text(minor, order.currency)

    return {
        "order_id": order.number,
        **_fields(order, "date", "status", "currency", "payment_reference", "tracking_number"),
        "total": amount(order.total_minor),
        "amount_paid": amount(order.paid_minor),
        "amount_refunded": amount(order.all_refunded_minor),
        "lines": [
            {
                "product": line.product.name if line.product else None,
                "quantity": line.quantity,
                "unit_price": amount(line.unit_price_minor),
            }
            for line in order.lines.all()
        ],
    }


def _refund(refund: RefundRequest) -> dict[str, Any]:
    return {
        "order_id": refund.order_number,
        "amount": to_text(refund.amount_minor, refund.currency),
        **_fields(refund, "currency", "reason", "status", "is_automatic", "created_at", *PERSONAL_TEXT),
    }


def _conversation(conversation: Conversation) -> dict[str, Any]:
    messages = sorted(conversation.messages.all(), key=lambda message: message.pk)
    return {
        **_fields(conversation, "created_at", "handoff_summary"),
        "messages": [_fields(message, "created_at", "role", "content") for message in messages],
    }


def _fields(row: object, *names: str) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names}
