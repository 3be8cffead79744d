from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from approvals.models import RefundPolicy, RefundRequest, RefundStatus
from approvals.policy import (
    FIGURES,
    REPLAYED_FIELDS,
    outside_trial_mode,
    policy_of,
    save_policy,
    would_be_automatic,
)
from orders.shops.actor import OWNERS, Actor
from orders.shops.console import MenuItem, Section, site
from orders.shops.forms import MoneyField

REPLAY_DAYS = 30

site.menu.append(MenuItem(Section.SETTINGS, _("Refund rules"), "rule", "admin:refund_rules", OWNERS, 20))


class RulesForm(forms.ModelForm[RefundPolicy]):
    field_order = ["trial_mode"]

    class Meta:
        model = RefundPolicy
        fields = FIGURES
        help_texts = {
            "trial_mode": _("Every refund waits for a person, whatever the figures below say."),
            "max_order_age_days": _("Refunds of older orders wait for a person."),
            "customer_window_days": _("Together, one customer's automatic refunds stay within the limit."),
            "freshness_hours": _(
                "With older data, a refund made in your store could be missed and paid again."
            ),
        }

    def __init__(self, data: Any, policy: RefundPolicy) -> None:
        super().__init__(data, instance=policy, label_suffix="")
        amounts = {
            "limit_minor": (_("Automatic limit"), _("Larger refunds wait for a person.")),
            "daily_cap_minor": (_("Daily cap"), _("The most that is approved automatically in one day.")),
        }
        for name, (label, help_text) in amounts.items():
            initial = self.initial.pop(name)
            self.fields[name] = MoneyField(
                policy.shop.currency, label=label, initial=initial, help_text=help_text
            )


@site.page("refund-rules/", "refund_rules", OWNERS)
def refund_rules(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = RulesForm(request.POST or None, policy_of(actor.shop))
    if form.is_valid() and "try" not in request.POST:
        save_policy(actor=actor, **form.cleaned_data)
        messages.success(request, _("The rules are saved. They apply to requests from now on."))
        return redirect("admin:refund_rules")
    replay = None if form.errors else _replay(actor, form.instance)
    return site.render(
        request, "console/refund_rules.html", title=_("Refund rules"), form=form, replay=replay
    )


def _replay(actor: Actor, policy: RefundPolicy) -> dict[str, int]:
    """What these figures would have done with recent requests, outside trial mode."""
    since = timezone.now() - timedelta(days=REPLAY_DAYS)
    recent = RefundRequest.objects.visible_to(actor).filter(created_at__gte=since, replaces=None)
    past = list(recent.order_by("created_at").only(*REPLAYED_FIELDS))
    automatic = list(would_be_automatic(outside_trial_mode(policy), past))
    return {
        "days": REPLAY_DAYS,
        "requests": len(past),
        "automatic": len(automatic),
        "total_minor": sum(refund.amount_minor for refund in automatic),
        "rejected": sum(refund.status == RefundStatus.REJECTED for refund in automatic),
    }
