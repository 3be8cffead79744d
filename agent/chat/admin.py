"""The staff inbox, and the owner's page for the widget."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from agent.chat import vouchers
from agent.chat.desk import LIVE_HEADER, live_page
from agent.chat.models import SiteSecret
from agent.chat.transcript import customer_chats
from agent.models import Conversation, Message
from orders.shops.actor import OWNERS, Actor
from orders.shops.console import Banner, MenuItem, Section, site
from orders.shops.errors import Invalid
from orders.shops.forms import ConsoleForm, refusals_shown_in
from orders.shops.setup import change_settings

MAX_LISTED_CHATS = 100


def handed_over(actor: Actor, state: str) -> QuerySet[Conversation]:
    # The exclusion is the condition of the inbox's partial index, which SQLite only uses when it is repeated.
    return customer_chats(actor).exclude(state=Conversation.State.AGENT).filter(state=state)


def waiting(actor: Actor) -> QuerySet[Conversation]:
    return handed_over(actor, Conversation.State.WAITING)


site.menu += [
    MenuItem(Section.WORK, gettext_lazy("Inbox"), "inbox", "admin:inbox", position=60, work=waiting),
    MenuItem(Section.SETTINGS, gettext_lazy("Chat widget"), "code", "admin:widget", OWNERS, 30),
]


@site.banner
def someone_is_waiting(actor: Actor) -> Banner | None:
    if not (count := waiting(actor).count()):
        return None
    text = ngettext(
        "%(count)d chat is waiting for a person.", "%(count)d chats are waiting for a person.", count
    )
    return Banner(text % {"count": count}, reverse("admin:inbox"), _("Open the inbox"))


@site.page("inbox/", "inbox")
def inbox(request: HttpRequest, actor: Actor) -> HttpResponse:
    last = (
        Message.objects.filter(conversation=OuterRef("pk")).exclude(role=Message.Role.NOTICE).order_by("-id")
    )
    lists = {
        state.value: handed_over(actor, state)
        .select_related("customer", "assignee__user")
        .annotate(last_role=Subquery(last.values("role")[:1]), last_text=Subquery(last.values("content")[:1]))
        .order_by("handed_off_at")[:MAX_LISTED_CHATS]
        for state in (Conversation.State.WAITING, Conversation.State.STAFF)
    }
    if LIVE_HEADER in request.headers:
        return render(request, "chat/console/inbox_lists.html", {"actor": actor, **lists})
    return live_page(request, "chat/console/inbox.html", title=_("Inbox"), **lists)


class SitesForm(ConsoleForm):
    origins = forms.CharField(
        label=gettext_lazy("Your sites"),
        max_length=8000,
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": "https://shop.example"}),
        help_text=gettext_lazy(
            "One a line, with and without www if you use both. No other site can show the chat."
        ),
    )


@site.page("widget/", "widget", OWNERS)
def widget(request: HttpRequest, actor: Actor) -> HttpResponse:
    action, secret = request.POST.get("do"), ""
    form = SitesForm(
        request.POST if action == "sites" else None, initial={"origins": "\n".join(actor.shop.origins)}
    )
    if form.is_valid():
        with refusals_shown_in(form, "origins"):
            change_settings(actor=actor, origins=form.cleaned_data["origins"].replace(",", " ").split())
            messages.success(request, _("The sites are saved."))
            return redirect("admin:widget")
    elif action == "reveal":
        secret = vouchers.reveal_secret(actor=actor)
    elif action == "rotate":
        vouchers.rotate_secret(actor=actor)
        messages.success(request, _("There is a new secret. Put it on your site's server."))
        return redirect("admin:widget")  # So that reloading the page cannot replace it again.
    elif action == "remove":
        vouchers.remove_secret(actor=actor)
        messages.success(request, _("Signed sign-in is off."))
        return redirect("admin:widget")
    elif request.method == "POST" and not form.is_bound:
        raise Invalid(_("That is not something this page can do."))
    address = settings.SITE_URL if settings.SITE_URL_IS_SET else request.build_absolute_uri("/").rstrip("/")
    return site.render(
        request,
        "chat/console/widget.html",
        title=_("Chat widget"),
        form=form,
        address=address,
        is_public=settings.SITE_URL_IS_SET,
        stored=SiteSecret.objects.filter(shop=actor.shop).first(),
        secret=secret,
        max_lifetime=vouchers.MAX_LIFETIME_SECONDS,
    )
