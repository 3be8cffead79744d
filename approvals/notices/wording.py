"""What a notice says, as things stand when it is sent. Call these in the shop's language."""

from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Sum
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from approvals.gateways import SANDBOX
from approvals.models import RefundRequest, RefundStatus
from approvals.notices.models import Notice, Topic
from approvals.notices.queueing import overdue_payouts, overdue_reviews
from orders.shops.models import Shop
from orders.shops.money import format_money


class StaffNews(NamedTuple):
    """It leaves the installation, so it names no customer and quotes none."""

    headline: str
    details: list[str]
    url: str


def news_for_staff(notice: Notice) -> StaffNews | None:
    if (refund := notice.refund) is None:
        return _reminder(notice.shop)
    headlines = {
        Topic.TO_REVIEW: _("Refund to review: %(amount)s for order %(order)s"),
        Topic.SENT_BACK: _("Refund stopped before payment: %(amount)s for order %(order)s"),
        Topic.TO_PAY: _("Refund to pay by hand: %(amount)s for order %(order)s"),
        Topic.FAILED: _("Refund payment failed: %(amount)s for order %(order)s"),
        Topic.STUCK: _("Refund payment needs checking: %(amount)s for order %(order)s"),
    }
    details = [_("Reason: %(reason)s") % {"reason": refund.get_reason_display()}]
    if notice.topic == Topic.TO_REVIEW:
        details += refund.review_reason_labels
    url = _console_url(notice.shop, "admin:approvals_refundrequest_change", refund.pk)
    return StaffNews(headlines[Topic(notice.topic)] % _figures(refund), details, url)


def news_for_customer(refund: RefundRequest) -> dict[str, Any]:
    headlines: dict[str, str] = {
        RefundStatus.APPROVED: _("Your refund of %(amount)s for order %(order)s is approved"),
        RefundStatus.PAID: _("Your refund of %(amount)s for order %(order)s has been paid"),
        RefundStatus.REJECTED: _("Your request for %(amount)s back on order %(order)s was declined"),
        RefundStatus.FAILED: _("Your refund of %(amount)s for order %(order)s did not go through"),
        RefundStatus.CLOSED: _("Your refund of %(amount)s for order %(order)s was closed without a payment"),
    }
    status, first = refund.status, refund
    if status == RefundStatus.CLOSED and refund.money_events.aggregate(net=Sum("amount_minor"))["net"]:
        status = RefundStatus.PAID  # The gateway paid it after it had been written off.
    while first.replaces:
        first = first.replaces
    return {
        "headline": headlines[status] % _figures(refund),
        "status": status,
        "refund": refund,
        "asked_minor": first.amount_minor if first.amount_minor != refund.amount_minor else None,
        "is_trial": refund.gateway == SANDBOX,
    }


def _reminder(shop: Shop) -> StaffNews | None:
    reviews, payouts = overdue_reviews(shop).count(), overdue_payouts(shop).count()
    details = []
    if reviews:
        text = ngettext(
            "%(count)d is waiting for a decision.", "%(count)d are waiting for a decision.", reviews
        )
        details.append(text % {"count": reviews})
    if payouts:
        text = ngettext(
            "%(count)d is still to be paid by hand.", "%(count)d are still to be paid by hand.", payouts
        )
        details.append(text % {"count": payouts})
    url = _console_url(shop, "admin:refund_queue" if reviews else "admin:to_pay")
    return StaffNews(_("Refunds have waited for more than a day"), details, url) if details else None


def _figures(refund: RefundRequest) -> dict[str, str]:
    amount = format_money(refund.amount_minor, refund.currency)
    return {"amount": amount, "order": " ".join(refund.order_number.split())}


def _console_url(shop: Shop, name: str, *arguments: Any) -> str:
    return f"{settings.SITE_URL}{reverse(name, args=arguments)}?shop={shop.slug}"
