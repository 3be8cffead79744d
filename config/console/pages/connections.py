from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.db.models import Max, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from approvals.gateways import gateway_class
from approvals.models import Payout, PayoutState
from approvals.terms import current_gateway
from orders.shops.actor import OWNERS, Actor
from orders.shops.console import Banner, MenuItem, Section, site
from orders.stores.base import store_class
from orders.stores.models import Sync
from orders.stores.schedule import ask_for_sync, live_syncs
from orders.stores.sync import webhook_address

# A sync that has been due for so long, and has not been tried, has no worker.
OVERDUE_AFTER = timedelta(minutes=10)

site.menu.append(MenuItem(Section.SETTINGS, _("Connections"), "cable", "admin:connections", OWNERS, 25))


@site.banner
def store_is_broken(actor: Actor) -> Banner | None:
    if not Sync.objects.visible_to(actor).filter(connection__is_store=True).exclude(broken_at=None).exists():
        return None
    text = _("The store cannot be read, so new orders and changes are not arriving.")
    return (
        Banner(text, reverse("admin:connections"), _("See why")) if actor.has_role(OWNERS) else Banner(text)
    )


@site.page("connections/", "connections", OWNERS)
def connections(request: HttpRequest, actor: Actor) -> HttpResponse:
    sync = live_syncs().filter(connection__shop=actor.shop).first()
    return site.render(
        request,
        "stores/connections.html",
        title=_("Connections"),
        shop=actor.shop,
        store=sync and _store(sync),
        gateway=_gateway(actor),
    )


@site.page("connections/sync/", "sync_store", OWNERS)
@require_POST
def sync_store(request: HttpRequest, actor: Actor) -> HttpResponse:
    ask_for_sync(actor=actor, full="full" in request.POST)
    messages.success(request, _("The sync starts in a few seconds. Reload this page to see how it went."))
    return redirect("admin:connections")


def _store(sync: Sync) -> dict[str, object]:
    return {
        "sync": sync,
        "remarks": sorted(sync.remarks.items()),
        "label": store_class(sync.connection.kind).label,
        "is_overdue": timezone.now() - max(sync.due_at, sync.leased_until) > OVERDUE_AFTER,
        "can_have_webhooks": bool(webhook_address(sync.connection)),
        "minutes": max(round(settings.SYNC_SECONDS / 60), 1),
        **{bookmark.subject: bookmark for bookmark in sync.bookmarks.all()},
    }


def _gateway(actor: Actor) -> dict[str, object] | None:
    if not (connection := current_gateway(actor.shop.pk)):
        return None
    payouts = Payout.objects.visible_to(actor).filter(connection=connection)
    troubled = payouts.unsettled().exclude(state=PayoutState.WAITING).exclude(refund__problem="")
    return {
        "label": gateway_class(connection.kind).label,
        "problem": troubled.order_by("-created_at").values_list("refund__problem", flat=True).first(),
        "last_paid_at": payouts.aggregate(at=Max("sent_at", filter=Q(state=PayoutState.PAID)))["at"],
        "open": payouts.unsettled().count(),
        "stuck": payouts.needing_a_person().count(),
    }
