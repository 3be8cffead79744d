"""Sending a notice to each of its recipients once. Only a crash just after a send can repeat that one."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db.models import F
from django.utils import timezone, translation

from approvals.notices.models import Notice, Topic
from approvals.notices.webhook import post_lines, webhook_url
from approvals.notices.wording import news_for_customer, news_for_staff
from orders.shops import audit
from orders.shops.actor import REVIEWERS, Actor
from orders.shops.mail import send_shop_mail
from orders.shops.members import active_members

logger = logging.getLogger(__name__)

# Longer than a mail server or a webhook may take over one recipient. It starts again for each.
LEASE = timedelta(seconds=60)
LONGEST_GAP = timedelta(hours=1)
GIVE_UP_AFTER = timedelta(days=3)

Deliveries = dict[str, Callable[[], None]]


def send_notice(notice_id: int) -> None:
    """Safe to call at any time, from any number of workers."""
    due = Notice.objects.filter(pk=notice_id, due_at__lte=timezone.now())
    if not due.update(due_at=timezone.now() + LEASE, turn=F("turn") + 1):
        return
    notice = Notice.objects.select_related("shop", "refund__customer").get(pk=notice_id)
    ours = Notice.objects.filter(pk=notice.pk, turn=notice.turn)
    with translation.override(notice.shop.language):
        deliveries = _deliveries(notice)
    missed = []
    for recipient, deliver in deliveries.items():
        if recipient in notice.sent_to:
            continue
        try:
            deliver()
            notice.sent_to.append(recipient)
        except Exception as error:  # One bad mailbox must not keep the news from the others.
            # Not the error's text, in which a mail server repeats the address.
            logger.warning("Notice %s was not sent to %s: %s", notice.pk, recipient, type(error).__name__)
            missed.append(recipient)
        if not ours.update(sent_to=notice.sent_to, due_at=timezone.now() + LEASE):
            return
    ours.update(due_at=_next_try(notice, missed) if missed else None)


def _next_try(notice: Notice, missed: list[str]) -> datetime | None:
    if timezone.now() - notice.created_at > GIVE_UP_AFTER:
        system = Actor.system(notice.shop)
        audit.record(
            "notice.abandoned", actor=system, target=notice.refund, topic=notice.topic, missed=missed
        )
        return None
    gap = timedelta(seconds=min(settings.SWEEP_SECONDS, 15) * 2 ** min(notice.turn, 20))
    return timezone.now() + min(gap, LONGEST_GAP)


def _deliveries(notice: Notice) -> Deliveries:
    if notice.refund and notice.refund.status != notice.status:
        return {}
    return _to_customer(notice) if notice.topic == Topic.OUTCOME else _to_staff(notice)


def _to_customer(notice: Notice) -> Deliveries:
    assert notice.refund
    address = notice.refund.customer.email if notice.refund.customer else ""
    try:
        validate_email(address)
    except ValidationError:
        return {}
    news = news_for_customer(notice.refund)
    return {
        "customer": partial(send_shop_mail, notice.shop, [address], "approvals/email/outcome.txt", **news)
    }


def _to_staff(notice: Notice) -> Deliveries:
    if (news := news_for_staff(notice)) is None:
        return {}
    shop, template = notice.shop, "approvals/email/staff.txt"
    deliveries: Deliveries = {
        f"staff:{member.pk}": partial(send_shop_mail, shop, [member.user.email], template, news=news)
        for member in active_members().filter(shop=shop, role__in=REVIEWERS).order_by("pk")
    }
    if url := webhook_url(shop):
        deliveries["webhook"] = partial(post_lines, url, [news.headline, *news.details, news.url])
    return deliveries
