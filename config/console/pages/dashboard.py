from datetime import datetime, time, timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from config.console.pages.dashboard_decisions import decision_figures
from config.console.pages.dashboard_limits import try_limits
from config.console.pages.dashboard_usage import money_figures, token_chart, tool_error_rates
from orders.shops.actor import OWNERS, REVIEWERS, Actor
from orders.shops.console import MenuItem, Section, site
from orders.shops.forms import ConsoleForm, MoneyField

PERIODS = {"7": _("7 days"), "30": _("30 days"), "90": _("90 days"), "365": _("A year")}
DEFAULT_PERIOD = "30"

site.menu.append(MenuItem(Section.INSIGHT, _("Dashboard"), "monitoring", "admin:dashboard", REVIEWERS, 10))


class LimitForm(ConsoleForm):
    def __init__(self, data: Any, currency: str) -> None:
        super().__init__(data)
        self.fields["limit"] = MoneyField(currency, label=_("Try another limit"), required=False)


@site.page("dashboard/", "dashboard", REVIEWERS)
def dashboard(request: HttpRequest, actor: Actor) -> HttpResponse:
    period = chosen if (chosen := request.GET.get("days", "")) in PERIODS else DEFAULT_PERIOD
    shop, form = actor.shop, LimitForm(request.GET, actor.shop.currency)
    since = datetime.combine(shop.today() - timedelta(days=int(period) - 1), time.min, shop.zone)
    trials, replayed = try_limits(actor, since, form.cleaned_data["limit"] if form.is_valid() else None)
    is_owner = actor.has_role(OWNERS)
    return site.render(
        request,
        "console/dashboard.html",
        title=_("Dashboard"),
        periods=PERIODS,
        period=period,
        form=form,
        trials=trials,
        replayed=replayed,
        tools=tool_error_rates(actor, since),
        is_owner=is_owner,
        token_chart=token_chart(actor, since) if is_owner else None,
        **decision_figures(actor, since),
        **money_figures(actor, since),
    )
