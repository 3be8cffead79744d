"""What became of each request. One that was reissued, cut or paid again still counts once."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

from babel.dates import format_timedelta
from django.db import models
from django.db.models import OuterRef, Subquery
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agent.models import ToolCall
from approvals.models import Channel, RefundReason, RefundRequest, RefundStatus
from orders.shops.actor import Actor
from orders.shops.money import active_locale, decimals, format_money

BAND_EDGES = (25, 50, 100, 250)
WAIT_EDGES = (timedelta(minutes=15), timedelta(hours=1), timedelta(hours=4), timedelta(hours=24))


class Outcome(models.TextChoices):
    AUTOMATIC = "automatic", gettext_lazy("Automatic")
    APPROVED = "approved", gettext_lazy("Approved by staff")
    CUT = "cut", gettext_lazy("Approved for less")
    REJECTED = "rejected", gettext_lazy("Rejected")
    WAITING = "waiting", gettext_lazy("Waiting")
    WITHDRAWN = "withdrawn", gettext_lazy("Withdrawn")


APPROVALS = (Outcome.AUTOMATIC, Outcome.APPROVED, Outcome.CUT)
DECISIONS = (*APPROVALS, Outcome.REJECTED)


class Request(NamedTuple):
    outcome: Outcome
    tool: str
    channel: str
    reason: str
    amount_minor: int
    currency: str
    wait: timedelta | None  # for a person's decision


@dataclass
class Tally:
    label: str
    counts: Counter[Outcome]

    @property
    def decided(self) -> int:
        return sum(self.counts[outcome] for outcome in DECISIONS)

    @property
    def automatic_share(self) -> float | None:
        return self._share([Outcome.AUTOMATIC])

    @property
    def approved_share(self) -> float | None:
        return self._share(APPROVALS)

    @property
    def rejected_share(self) -> float | None:
        return self._share([Outcome.REJECTED])

    @property
    def parts(self) -> list[tuple[Outcome, int]]:
        return [(outcome, self.counts[outcome]) for outcome in DECISIONS if self.counts[outcome]]

    def _share(self, outcomes: Iterable[Outcome]) -> float | None:
        return sum(self.counts[outcome] for outcome in outcomes) / self.decided if self.decided else None


def decision_figures(actor: Actor, since: datetime) -> dict[str, Any]:
    requests = _requests(actor, since)
    decided = [request for request in requests if request.outcome in DECISIONS]
    waits = sorted(request.wait for request in decided if request.wait is not None)
    # Translating a label takes longer than counting a request, so each is made once.
    reason_label, route_label = cache(lambda reason: str(RefundReason(reason).label)), cache(_route)
    return {
        "requests": len(requests),
        "overall": Tally("", Counter(request.outcome for request in requests)),
        "legend": DECISIONS,
        "breakdowns": [
            (_("By reason"), _tallies(decided, lambda request: reason_label(request.reason))),
            (_("By amount"), _by_amount(decided, actor.shop.currency)),
            (_("By tool"), _tallies(decided, lambda request: route_label(request.tool, request.channel))),
        ],
        "median_wait": _duration(timedelta(seconds=median(wait.total_seconds() for wait in waits)))
        if waits
        else "",
        "waits": _wait_bands(waits),
    }


def _requests(actor: Actor, since: datetime) -> list[Request]:
    calls = ToolCall.objects.filter(refund=OuterRef("pk")).order_by("id").values("name")[:1]
    refunds = (
        RefundRequest.objects.visible_to(actor)
        .filter(created_at__gte=since, replaces__decided_at=None)
        .exclude(status=RefundStatus.REPLACED, decided_at=None)
        .annotate(tool=Subquery(calls))
    )
    columns = (
        "status is_automatic created_at approved_at decided_at tool channel reason amount_minor currency"
    )
    return [
        Request(
            _outcome(row),
            row.tool or "",
            row.channel,
            row.reason,
            row.amount_minor,
            row.currency,
            row.decided_at - row.created_at if row.decided_at and not row.is_automatic else None,
        )
        for row in refunds.values_list(*columns.split(), named=True).iterator()
    ]


def _outcome(refund: Any) -> Outcome:
    if refund.approved_at:
        return Outcome.AUTOMATIC if refund.is_automatic else Outcome.APPROVED
    return {
        RefundStatus.REJECTED: Outcome.REJECTED,
        RefundStatus.REPLACED: Outcome.CUT,
        RefundStatus.WITHDRAWN: Outcome.WITHDRAWN,
    }.get(refund.status, Outcome.WAITING)


def _route(tool: str, channel: str) -> str:
    label = str(Channel(channel).label)
    return f"{tool} · {label}" if tool else label


def _tallies(requests: list[Request], label_of: Callable[[Request], str]) -> list[Tally]:
    counts: dict[str, Counter[Outcome]] = defaultdict(Counter)
    for request in requests:
        counts[label_of(request)][request.outcome] += 1
    return sorted((Tally(*group) for group in counts.items()), key=lambda tally: -tally.decided)


def _by_amount(requests: list[Request], currency: str) -> list[Tally]:
    # In hundredths, whatever the currency's decimals: 2,500 yen is a band, and 25 yen is not.
    edges = [edge * 10 ** max(decimals(currency), 2) for edge in BAND_EDGES]
    shown = [format_money(edge, currency) for edge in edges]
    labels = [
        _("Up to %(amount)s") % {"amount": shown[0]},
        *(_("%(low)s to %(high)s") % {"low": low, "high": high} for low, high in pairwise(shown)),
        _("Over %(amount)s") % {"amount": shown[-1]},
        _("Other currencies"),
    ]
    tallies = _tallies(
        requests, lambda one: labels[bisect_left(edges, one.amount_minor) if one.currency == currency else -1]
    )
    return sorted(tallies, key=lambda tally: labels.index(tally.label))


def _wait_bands(waits: list[timedelta]) -> list[dict[str, Any]]:
    counts = Counter(bisect_left(WAIT_EDGES, wait) for wait in waits)
    shown = [format_timedelta(edge, locale=active_locale()) for edge in WAIT_EDGES]
    labels = [
        _("Within %(time)s") % {"time": shown[0]},
        *(_("%(low)s to %(high)s") % {"low": low, "high": high} for low, high in pairwise(shown)),
        _("Over %(amount)s") % {"amount": shown[-1]},
    ]
    return [
        {"label": label, "count": counts[band], "share": counts[band] / len(waits)}
        for band, label in enumerate(labels if waits else ())
    ]


def _duration(gap: timedelta) -> str:
    return format_timedelta(gap, threshold=1.5, granularity="minute", locale=active_locale())
