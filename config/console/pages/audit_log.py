from collections import defaultdict
from datetime import date
from typing import Any

from django import forms
from django.apps import apps
from django.core.validators import MaxValueValidator, MinValueValidator
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from config.console.audit_search import AuditSearch, recorded_actions, search_audit_log
from orders.models import Customer
from orders.shops.actor import OWNERS, Actor
from orders.shops.console import MenuItem, Section, site
from orders.shops.forms import ConsoleForm
from orders.shops.models import AuditEntry, Member

site.menu.append(MenuItem(Section.RECORDS, _("Audit log"), "history", "admin:audit_log", OWNERS, 90))

# Records that say more by their own name than by their id.
NAMED_TARGETS = {"orders.order", "orders.customer", "shops.member", "shops.token"}


def day_field(label: Any) -> forms.DateField:
    return forms.DateField(
        label=label,
        required=False,
        widget=forms.DateInput({"type": "date"}),
        validators=[MinValueValidator(date(1970, 1, 1)), MaxValueValidator(date(2999, 12, 31))],
    )


class SearchForm(ConsoleForm):
    text = forms.CharField(
        label=_("Search"),
        required=False,
        max_length=254,
        widget=forms.SearchInput({"placeholder": _("Order or email")}),
    )
    older_than = forms.IntegerField(required=False, min_value=1)
    since = day_field(_("From"))
    until = day_field(_("To"))

    def __init__(self, data: Any, actor: Actor) -> None:
        super().__init__(data)
        actions = [("", _("Any")), *((action, action) for action in recorded_actions(actor.shop))]
        members = Member.objects.visible_to(actor).select_related("user").order_by("user__email")
        self.fields["action"] = forms.ChoiceField(label=_("Action"), choices=actions, required=False)
        self.fields["member"] = forms.ModelChoiceField(
            members, label=_("Staff member"), empty_label=_("Anyone"), required=False
        )


@site.page("audit/", "audit_log", OWNERS)
def audit_log(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = SearchForm(request.GET, actor)
    entries, more = (
        search_audit_log(actor, AuditSearch(**form.cleaned_data)) if form.is_valid() else ([], False)
    )
    customers = Customer.objects.visible_to(actor).in_bulk({entry.customer_id for entry in entries} - {None})
    names = _target_names(actor, entries)
    rows = [
        {
            "entry": entry,
            "by": entry.member or customers.get(entry.customer_id) or entry.get_actor_kind_display(),
            **_target(entry, names),
        }
        for entry in entries
    ]
    older_than = entries[-1].pk if more else None
    return site.render(
        request, "console/audit_log.html", title=_("Audit log"), form=form, rows=rows, older_than=older_than
    )


def _target_names(actor: Actor, entries: list[AuditEntry]) -> dict[tuple[str, str], str]:
    wanted = defaultdict(set)
    for entry in entries:
        if entry.target_type in NAMED_TARGETS:
            wanted[entry.target_type].add(entry.target_id)
    return {
        (label, str(row.pk)): str(row)
        for label, ids in wanted.items()
        for row in apps.get_model(label).objects.visible_to(actor).filter(pk__in=ids)
    }


def _target(entry: AuditEntry, names: dict[tuple[str, str], str]) -> dict[str, Any]:
    if entry.target_type in ("", "shops.shop"):
        return {}
    model = apps.get_model(entry.target_type)
    page = f"admin:{entry.target_type.replace('.', '_')}_change"
    return {
        "kind": model._meta.verbose_name,
        "name": names.get((entry.target_type, entry.target_id), entry.target_id[:8]),
        "link": reverse(page, args=[entry.target_id]) if site.is_registered(model) else "",
    }
