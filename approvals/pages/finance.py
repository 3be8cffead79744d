"""The books, for finance. Events are only ever added, so a month that has ended never changes."""

from datetime import UTC, date, timedelta
from typing import Any

from django import forms
from django.db.models import Count, QuerySet, Sum
from django.db.models.functions import TruncMonth
from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext_lazy as _

from approvals.gateways import SANDBOX
from approvals.models import MoneyEvent
from orders.shops import audit
from orders.shops.actor import OWNERS, Actor
from orders.shops.console import MenuItem, Section, site
from orders.shops.exports import csv_download
from orders.shops.forms import ConsoleForm
from orders.shops.money import to_decimal

# Programs read these, so they are not translated.
HEADER = "date time_utc event amount currency method reference approver payer order_id refund_id"
MONTHS_LISTED = 24

site.menu.append(MenuItem(Section.INSIGHT, _("Finance export"), "download", "admin:finance", OWNERS, 60))


class PeriodForm(ConsoleForm):
    since = forms.DateField(label=_("From"), widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label=_("To"), widget=forms.DateInput({"type": "date"}))

    def clean(self) -> None:
        if not self.errors and self.cleaned_data["since"] > self.cleaned_data["until"]:
            self.add_error("until", _("The period must not end before it begins."))


@site.page("finance/", "finance", OWNERS)
def finance(request: HttpRequest, actor: Actor) -> HttpResponseBase:
    events = MoneyEvent.objects.visible_to(actor).exclude(method=SANDBOX)
    form = PeriodForm(request.GET or None)
    if not form.is_valid():
        return site.render(
            request,
            "approvals/finance.html",
            title=_("Finance export"),
            form=form,
            months=_months(events, actor),
        )
    since, until = form.cleaned_data["since"], form.cleaned_data["until"]
    audit.record("finance.exported", actor=actor, since=str(since), until=str(until))
    chosen = events.filter(date__range=(since, until)).order_by("date", "occurred_at", "id")
    rows = map(_row, chosen.select_related("refund", "approver__user", "payer__user").iterator())
    return csv_download(f"refunds-{actor.shop.slug}-{since}-to-{until}.csv", HEADER.split(), rows)


def _row(event: MoneyEvent) -> list[object]:
    return [
        event.date,
        event.occurred_at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        event.kind,
        to_decimal(event.amount_minor, event.currency),
        event.currency,
        event.method,
        event.reference,
        str(event.approver or "automatic"),
        str(event.payer or event.method),
        event.refund.order_number,
        str(event.refund_id),
    ]


def _months(events: QuerySet[MoneyEvent], actor: Actor) -> list[dict[str, Any]]:
    today = actor.shop.today()
    recent = events.filter(date__gte=(today - timedelta(days=31 * MONTHS_LISTED)).replace(day=1))
    sums = recent.values_list(TruncMonth("date"), "currency").annotate(Count("pk"), Sum("amount_minor"))
    months: dict[date, dict[str, Any]] = {}
    for first, currency, count, minor in sums:
        last = (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
        month = months.setdefault(first, {"first": first, "last": last, "events": 0, "net": {}})
        month["events"] += count
        month["net"][currency], month["is_open"] = minor, last >= today
    return [months[first] for first in sorted(months, reverse=True)]
