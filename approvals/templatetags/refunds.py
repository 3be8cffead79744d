from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from babel.dates import format_timedelta
from babel.numbers import format_percent
from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext as _

from approvals.balance import refundable_minor
from approvals.gateways import MANUAL, SANDBOX, gateway_class
from approvals.models import RefundRequest, RefundStatus
from approvals.notices import REMIND_AFTER
from approvals.pages.actions import Action
from orders.models import Order, OrderStatus
from orders.shops.actor import OWNERS, Actor
from orders.shops.money import active_locale, format_money

register = template.Library()

TONES: dict[str, str] = {
    RefundStatus.PENDING_APPROVAL: "cs-warn",
    RefundStatus.APPROVED: "cs-good",
    RefundStatus.PAID: "cs-good",
    RefundStatus.FAILED: "cs-bad",
}
MAX_ORDER_REFUNDS = 100


@register.filter
def status_badge(refund: RefundRequest) -> str:
    label = _("On hold") if refund.held_at else refund.get_status_display()
    return format_html('<span class="cs-badge {}">{}</span>', TONES.get(refund.status, ""), label)


@register.filter
def age(moment: datetime) -> str:
    return format_timedelta(
        timezone.now() - moment, threshold=1.5, granularity="minute", locale=active_locale()
    )


@register.filter
def is_overdue(refund: RefundRequest) -> bool:
    return not refund.held_at and timezone.now() - refund.created_at > REMIND_AFTER


@register.filter
def order_status(order: Order) -> str:
    return str(OrderStatus(order.status).label) if order.status in OrderStatus.values else order.status


@register.filter
def amounts(minor_by_currency: dict[str, int]) -> str:
    return " + ".join(format_money(minor, currency) for currency, minor in sorted(minor_by_currency.items()))


@register.filter
def destination(refund: RefundRequest) -> str:
    if refund.gateway == MANUAL or not refund.connection:
        return _("By hand, from the to-pay list")
    if refund.gateway == SANDBOX:
        return _("Into the sandbox ledger: no real money")
    through = gateway_class(refund.gateway).label
    if host := urlsplit(refund.connection.url).hostname:
        through = f"{through} ({host})"
    return _("Back to the order's payment, through %(gateway)s") % {"gateway": through}


@register.filter
def action_label(action: Action) -> str:
    return str(action.label) % {"amount": format_money(action.refund.amount_minor, action.refund.currency)}


@register.simple_tag
def refunds_of_order(order: Order, actor: Actor) -> dict[str, Any]:
    return {
        "refunds": RefundRequest.objects.filter(order=order).order_by("-created_at")[:MAX_ORDER_REFUNDS],
        "refundable_minor": refundable_minor(order),
        "may_correct": actor.has_role(OWNERS),
    }


@register.filter
def percent(share: float | None) -> str:
    if share is None:
        return "—"
    # Rounded to whole figures, one error in a thousand would read as none.
    is_near_an_end = 0 < share < 0.01 or 0.99 < share < 1
    return format_percent(
        round(share, 3 if is_near_an_end else 2), locale=active_locale(), decimal_quantization=False
    )
