from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from orders.shops.actor import OWNERS, Actor
from orders.shops.console import MenuItem, Section, site
from orders.shops.forms import ConsoleForm, refusals_shown_in
from orders.shops.languages import languages
from orders.shops.models import Shop
from orders.shops.setup import MAX_NAME_LENGTH, change_settings

site.menu.append(MenuItem(Section.SETTINGS, _("Shop"), "storefront", "admin:shop_settings", OWNERS, 10))


class LinesField(forms.CharField):
    def to_python(self, value: Any) -> str:
        # Browsers count a line break as one character against `maxlength`, and then send two.
        return (super().to_python(value) or "").replace("\r\n", "\n")


class SettingsForm(ConsoleForm):
    name = forms.CharField(label=_("Name"), max_length=MAX_NAME_LENGTH)
    colour = forms.RegexField(r"\A#[0-9a-fA-F]{6}\Z", label=_("Colour of the chat"), widget=forms.ColorInput)
    greeting = forms.CharField(
        label=_("Greeting"),
        max_length=300,
        required=False,
        help_text=_("The first thing that customers read."),
    )
    instructions = LinesField(
        label=_("Extra instructions"),
        max_length=4000,
        required=False,
        widget=forms.Textarea({"rows": 5}),
        help_text=_(
            "Tone and house rules for the language model. They cannot change the refund rules, "
            "and customers may get to read them, so put no secrets here."
        ),
    )
    origins = LinesField(
        label=_("Your sites"),
        max_length=8000,
        required=False,
        widget=forms.Textarea({"rows": 3, "placeholder": "https://shop.example"}),
        help_text=_("One a line. Only these may show the chat, and the agent links only to these."),
    )
    language = forms.ChoiceField(
        label=_("Language and region"),
        choices=lambda: list(languages().items()),
        help_text=_("Decides how money and dates are written. Text without a translation stays in English."),
    )
    timezone = forms.ChoiceField(
        label=_("Time zone"), choices=lambda: [(name, name) for name in sorted(available_timezones())]
    )
    daily_token_budget = forms.IntegerField(
        label=_("Daily token budget"),
        min_value=1,
        max_value=10**12,
        required=False,
        help_text=_("The most model tokens that the shop may use in a day. Empty means no limit."),
    )
    conversation_retention_days = forms.IntegerField(
        label=_("Keep conversations for (days)"),
        min_value=1,
        max_value=36_500,
        required=False,
        help_text=_("Counted from the last message. Older ones are deleted for good. Empty keeps them all."),
    )

    def __init__(self, data: Any, shop: Shop) -> None:
        current = {name: getattr(shop, name) for name in self.base_fields}
        super().__init__(data, initial=current | {"origins": "\n".join(shop.origins)})

    def clean_name(self) -> str:
        return " ".join(self.cleaned_data["name"].split())

    def clean_origins(self) -> list[str]:
        return list(self.cleaned_data["origins"].replace(",", " ").split())


@site.page("settings/", "shop_settings", OWNERS)
def shop_settings(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = SettingsForm(request.POST or None, actor.shop)
    if form.is_valid():
        with refusals_shown_in(form, "origins"):
            change_settings(actor=actor, **form.cleaned_data)
            messages.success(request, _("The settings are saved."))
            return redirect("admin:shop_settings")
    return site.render(request, "console/shop_settings.html", title=_("Shop settings"), form=form)
