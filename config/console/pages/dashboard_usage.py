"""Money, tool calls and tokens over a period."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from typing import Any

from django.db.models import Case, Count, Q, Sum, Value, When
from django.db.models.functions import TruncDate
from django.utils.formats import date_format, number_format
from django.utils.translation import gettext as _

from agent.models import Run, ToolCall
from agent.tools import TOOLS
from approvals.gateways import SANDBOX
from approvals.models import MoneyEvent
from approvals.pages.sandbox import in_sandbox
from orders.shops.actor import Actor
from orders.shops.money import format_money

MAX_DAILY_COLUMNS = 92


def money_figures(actor: Actor, since: datetime) -> dict[str, Any]:
    """Net of reversals. Sandbox payments count only for as long as the shop is trying the sandbox."""
    currency = actor.shop.currency
    events = MoneyEvent.objects.visible_to(actor).filter(date__gte=since.date())
    if not in_sandbox(actor):
        events = events.exclude(method=SANDBOX)
    sums = events.values_list("date", "currency", "refund__is_automatic").annotate(Sum("amount_minor"))
    totals: dict[bool, dict[str, int]] = {True: {currency: 0}, False: {currency: 0}}
    daily = []
    for day, paid_in, is_automatic, minor in sums:
        totals[is_automatic][paid_in] = totals[is_automatic].get(paid_in, 0) + minor
        if paid_in == currency:
            daily.append((day, "automatic" if is_automatic else "approved", minor))
    series = {"automatic": _("Automatically"), "approved": _("After review")}
    return {
        "paid_automatically": totals[True],
        "paid_by_review": totals[False],
        "money_chart": _chart(actor, since, series, daily, lambda minor: format_money(minor, currency)),
    }


def token_chart(actor: Actor, since: datetime) -> dict[str, Any] | None:
    runs = Run.objects.visible_to(actor).filter(
        Q(input_tokens__gt=0) | Q(output_tokens__gt=0), created_at__gte=since
    )
    days = runs.values_list(TruncDate("created_at", tzinfo=actor.shop.zone))
    daily = [
        entry
        for day, read, written in days.annotate(Sum("input_tokens"), Sum("output_tokens"))
        for entry in ((day, "input", read), (day, "output", written))
    ]
    series = {"input": _("Input"), "output": _("Output")}
    return _chart(actor, since, series, daily, lambda tokens: number_format(tokens, force_grouping=True))


def tool_error_rates(actor: Actor, since: datetime) -> list[dict[str, Any]]:
    # A model can invent any number of names, and they can be anyone's words.
    tool = Case(When(name__in=list(TOOLS), then="name"), default=Value(""))
    calls = ToolCall.objects.visible_to(actor).filter(created_at__gte=since)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name, outcome, count in calls.values_list(tool, "outcome").annotate(Count("pk")):
        counts[name][outcome] = count
    return [
        {
            **dict.fromkeys(ToolCall.Outcome.values, 0),
            **outcomes,
            "name": name or _("Tools that do not exist"),
            "calls": outcomes.total(),
            "rate": 1 - outcomes[ToolCall.Outcome.OK] / outcomes.total(),
        }
        for name, outcomes in sorted(counts.items(), key=lambda item: -item[1].total())
    ]


def _chart(
    actor: Actor,
    since: datetime,
    series: dict[str, str],
    daily: Iterable[tuple[date, str, int]],
    show: Callable[[int], str],
) -> dict[str, Any] | None:
    """Stacked columns by day, or by month over a long period. `series` has a label for each colour."""
    days = [since.date() + timedelta(days=n) for n in range((actor.shop.today() - since.date()).days + 1)]
    style = "SHORT_DATE_FORMAT" if len(days) <= MAX_DAILY_COLUMNS else "YEAR_MONTH_FORMAT"
    columns: dict[str, Counter[str]] = {date_format(day, style): Counter() for day in days}
    for day, name, value in daily:
        columns.setdefault(date_format(day, style), Counter())[name] += value
    # A reversal can make a day negative. It has no bar then, but its figure is in the table.
    top = max((+values).total() for values in columns.values())
    if not top:
        return None
    return {
        "series": series,
        "top": show(top),
        "columns": [
            {
                "label": label,
                "is_empty": not any(values.values()),
                "parts": [(name, max(values[name], 0) / top, show(values[name])) for name in series],
            }
            for label, values in columns.items()
        ],
    }
