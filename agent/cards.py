"""Cards are drawn by the server from the database, so they are true whatever the model says."""

from collections.abc import Iterable
from typing import Any

from babel.dates import format_date
from django.utils.translation import gettext as _

from approvals.models import RefundRequest, RefundStatus
from orders.models import Order, OrderStatus
from orders.shops.money import active_locale, format_money

Card = dict[str, Any]
MAX_CARDS = 5


def order_card(order: Order, items: Iterable[str] = (), *, refundable: bool | None = None) -> Card:
    """An order as it was when the agent looked."""
    return {
        "type": "order",
        "order_id": order.number,
        "date": format_date(order.date, locale=active_locale()),
        "status": order.status,
        "status_label": str(OrderStatus(order.status).label) if order.status in OrderStatus else order.status,
        "total": format_money(order.total_minor, order.currency),
        "tracking_number": order.tracking_number,
        "items": list(items),
        "refundable": order.paid_minor > order.all_refunded_minor if refundable is None else refundable,
    }


def refund_reference(refund_id: Any) -> Card:
    """What is stored in place of a refund card, which is drawn afresh each time that it is shown."""
    return {"type": "refund", "id": str(refund_id)}


def refund_card(refund: RefundRequest) -> Card:
    return {
        **refund_reference(refund.pk),
        "order_id": refund.order.number,
        "amount": format_money(refund.amount_minor, refund.currency),
        "reason": refund.get_reason_display(),
        "status": refund.status,
        "status_label": refund.get_status_display(),
        "explanation": explain_status(refund),
        "can_withdraw": refund.status == RefundStatus.PENDING_APPROVAL,
    }


def explain_status(refund: RefundRequest) -> str:
    explanations = {
        RefundStatus.PENDING_APPROVAL: _("A member of staff will review it."),
        RefundStatus.APPROVED: _("It is approved, and the payment is being arranged."),
        RefundStatus.PAID: _("The money has been sent. It can take a few days to appear."),
        RefundStatus.REJECTED: refund.rejection_reason or _("The shop declined it."),
        RefundStatus.WITHDRAWN: _("It was withdrawn."),
        RefundStatus.REPLACED: _("The shop replaced it with a new refund."),
        RefundStatus.FAILED: _("The payment did not go through. The shop has been told."),
        RefundStatus.CLOSED: refund.rejection_reason or _("The shop closed it without a payment."),
    }
    return explanations[RefundStatus(refund.status)]


def draw_refund_cards(cards: Iterable[Card], shop_id: int) -> dict[str, Card]:
    """The current card of each refund among `cards`, by id."""
    ids = {card["id"] for card in cards if card["type"] == "refund"}
    if not ids:
        return {}
    refunds = RefundRequest.objects.filter(shop_id=shop_id, pk__in=ids).select_related("order")
    return {str(refund.pk): refund_card(refund) for refund in refunds}
