from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from approvals.connections import connect_gateway
from approvals.gateways import MANUAL, SANDBOX
from approvals.models import SandboxEntry
from orders.shops.actor import OWNERS, Actor
from orders.shops.console import Banner, site
from orders.shops.errors import Conflict
from orders.shops.models import Connection

PAGE_SIZE = 100


def in_sandbox(actor: Actor) -> bool:
    return Connection.objects.visible_to(actor).filter(is_gateway=True, kind=SANDBOX).exists()


@site.banner
def no_money_moves(actor: Actor) -> Banner | None:
    if not in_sandbox(actor):
        return None
    return Banner(_("Sandbox: no real money moves."), reverse("admin:sandbox"), _("See the ledger"))


@site.page("sandbox/", "sandbox")
def sandbox_ledger(request: HttpRequest, actor: Actor) -> HttpResponse:
    entries = SandboxEntry.objects.visible_to(actor).order_by("-created_at", "-id")
    return site.render(
        request,
        "approvals/sandbox.html",
        title=_("Sandbox ledger"),
        page=Paginator(entries, PAGE_SIZE).get_page(request.GET.get("page")),
        may_go_live=actor.has_role(OWNERS) and in_sandbox(actor) and not settings.DEMO,
    )


@site.page("sandbox/go-live/", "go_live", OWNERS)
@require_POST
def go_live(request: HttpRequest, actor: Actor) -> HttpResponse:
    # A page left open must not disconnect the gateway that the operator has connected since.
    if not in_sandbox(actor):
        raise Conflict(_("The shop is live already."))
    connect_gateway(actor=actor, kind=MANUAL)
    messages.success(
        request, _("The shop is live. Approved refunds now come to this list, for staff to pay.")
    )
    return redirect("admin:to_pay")
