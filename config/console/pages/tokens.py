from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from orders.models import Customer
from orders.shops.actor import OWNERS, SCOPE_ROLES, Actor, Scope
from orders.shops.console import MenuItem, Section, site
from orders.shops.errors import Invalid
from orders.shops.forms import ConsoleForm, refusals_shown_in
from orders.shops.tokens import create_token, managed_tokens, revoke_token

MAX_LISTED_TOKENS = 500

site.menu.append(MenuItem(Section.SETTINGS, _("API tokens"), "key", "admin:tokens", position=70))


class TokenForm(ConsoleForm):
    name = forms.CharField(label=_("What it is for"), max_length=120)

    def __init__(self, data: Any, actor: Actor) -> None:
        super().__init__(data)
        if scopes := [(scope, scope.label) for scope in Scope if actor.has_role(SCOPE_ROLES[scope])]:
            self.fields["scopes"] = forms.MultipleChoiceField(
                label=_("It may also"), choices=scopes, required=False, widget=forms.CheckboxSelectMultiple
            )
        if actor.has_role(OWNERS):
            self.fields["customer"] = forms.EmailField(
                label=_("Customer's email"),
                required=False,
                help_text=_("Only for a token that acts as one customer. Leave it empty to act as you."),
            )


@site.page("tokens/", "tokens")
def tokens(request: HttpRequest, actor: Actor) -> HttpResponse:
    form, secret = TokenForm(request.POST or None, actor), ""
    if form.is_valid():
        with refusals_shown_in(form):
            # Shown in this response alone: a redirect would have to keep the secret in a cookie or session.
            _token, secret = create_token(
                actor=actor,
                holder=_holder(actor, form.cleaned_data.get("customer", "")),
                scopes=map(Scope, form.cleaned_data.get("scopes", [])),
                name=form.cleaned_data["name"],
            )
            form = TokenForm(None, actor)
    listed = list(managed_tokens(actor).select_related("member__user").order_by("-id")[:MAX_LISTED_TOKENS])
    customers = Customer.objects.visible_to(actor).in_bulk({token.customer_id for token in listed} - {None})
    rows = [(token, token.member or customers.get(token.customer_id)) for token in listed]
    return site.render(
        request, "console/tokens.html", title=_("API tokens"), rows=rows, form=form, secret=secret
    )


@site.page("tokens/<int:token_id>/revoke/", "revoke_token")
@require_POST
def revoke(request: HttpRequest, actor: Actor, token_id: int) -> HttpResponse:
    revoke_token(actor=actor, token_id=token_id)
    messages.success(request, _("The token no longer works."))
    return redirect("admin:tokens")


def _holder(actor: Actor, customer_email: str) -> Actor:
    if not customer_email:
        return actor
    for customer in Customer.objects.visible_to(actor).with_email(customer_email):
        return Actor.for_customer(actor.shop, customer.pk)
    raise Invalid(_("No customer has the address %(email)s.") % {"email": customer_email})
