from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from orders.shops import staff
from orders.shops.actor import OWNERS, Actor, Role
from orders.shops.console import MenuItem, Section, site
from orders.shops.forms import ConsoleForm, MoneyField, refusals_shown_in
from orders.shops.members import active_members
from orders.shops.models import Member

site.menu.append(MenuItem(Section.SETTINGS, _("Staff"), "group", "admin:staff", OWNERS, 60))


class RoleForm(ConsoleForm):
    role = forms.TypedChoiceField(
        label=_("Role"),
        coerce=Role,
        widget=forms.RadioSelect,
        choices=[
            (Role.SUPPORT, _("Support: reads orders and answers customers")),
            (Role.REVIEWER, _("Reviewer: also approves and rejects refunds")),
            (Role.OWNER, _("Owner: also changes settings and staff, and imports orders")),
        ],
    )

    def __init__(self, data: Any, currency: str, member: Member | None = None) -> None:
        super().__init__(data, initial={"role": member.role if member else Role.SUPPORT})
        self.fields["limit_minor"] = MoneyField(
            currency,
            label=_("Reviewer's limit"),
            initial=member.limit_minor if member else None,
            required=False,
            help_text=_(
                "The most they may refund on one order, all its refunds together. Empty means no limit."
            ),
        )


class InvitationForm(RoleForm):
    email = forms.EmailField(label=_("Email"))
    field_order = ["email"]


@site.page("staff/", "staff", OWNERS)
def staff_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = InvitationForm(request.POST or None, actor.shop.currency)
    if form.is_valid():
        with refusals_shown_in(form, "email"):
            return _invite(request, actor, staff.add_member(actor=actor, **form.cleaned_data))
    members = active_members().filter(shop=actor.shop).order_by("user__email")
    return site.render(request, "console/staff.html", title=_("Staff"), members=members, form=form)


@site.page("staff/<int:member_id>/", "member", OWNERS)
def member_page(request: HttpRequest, actor: Actor, member_id: int) -> HttpResponse:
    member = staff.find_member(actor, member_id)
    form = RoleForm(request.POST or None, actor.shop.currency, member)
    if form.is_valid():
        with refusals_shown_in(form, "role"):
            staff.change_member(actor=actor, member_id=member.pk, **form.cleaned_data)
            messages.success(request, _("The change is saved, and applies at once."))
            return redirect("admin:index" if member == actor.member else "admin:staff")
    return site.render(request, "console/member.html", title=str(member), member=member, form=form)


@site.page("staff/<int:member_id>/invite/", "invite_again", OWNERS)
@require_POST
def invite_again(request: HttpRequest, actor: Actor, member_id: int) -> HttpResponse:
    return _invite(request, actor, staff.find_member(actor, member_id))


@site.page("staff/<int:member_id>/remove/", "remove_member", OWNERS)
@require_POST
def remove(request: HttpRequest, actor: Actor, member_id: int) -> HttpResponse:
    member = staff.find_member(actor, member_id)
    staff.remove_member(actor=actor, member_id=member.pk)
    messages.success(request, _("%(email)s is no longer on the staff.") % {"email": member})
    return redirect("admin:index" if member == actor.member else "admin:staff")


def _invite(request: HttpRequest, actor: Actor, member: Member) -> HttpResponse:
    staff.send_invitation(actor=actor, member=member)
    if settings.EMAIL_IS_PRINTED:
        text = _(
            "The invitation for %(email)s is printed in the server's terminal. Pass its link on to them."
        )
    else:
        text = _("An invitation is on its way to %(email)s.")
    messages.success(request, text % {"email": member})
    return redirect("admin:staff")
