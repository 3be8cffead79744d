"""One conversation in the console: read it, take it over, reply, and hand it back."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from agent import handoff
from agent.chat.transcript import transcript_of
from agent.models import Conversation
from approvals.models import RefundRequest
from orders.models import Order
from orders.shops.actor import Actor
from orders.shops.console import site
from orders.shops.errors import Conflict, Invalid

# The page's script sends this, and gets only the parts of the page that change.
LIVE_HEADER = "Countersign-Live"
MAX_LISTED = 5


def conversation_page(request: HttpRequest, actor: Actor, conversation: Conversation) -> HttpResponse:
    is_live, problem, status = LIVE_HEADER in request.headers, "", 200
    if request.method == "POST":
        try:
            _act(request, actor, conversation)
        except (Invalid, Conflict) as refusal:
            problem, status = str(refusal), refusal.status
        if not problem and not is_live:
            return redirect("admin:agent_conversation_change", conversation.pk)
        conversation.refresh_from_db()

    context = _context(request, actor, conversation) | {"problem": problem}
    if is_live:
        return render(request, "chat/console/desk.html", context, status=status)
    title = str(conversation.customer or _("Visitor"))
    response = live_page(request, "chat/console/conversation.html", title=title, **context)
    response.status_code = status
    return response


def live_page(request: HttpRequest, template: str, **context: Any) -> HttpResponse:
    """Leaves out the banner about waiting chats, which would not keep up with the page."""
    response = site.render(request, template, **context)
    shown = response.context_data or {}
    shown["banners"] = [banner for banner in shown["banners"] if banner.url != reverse("admin:inbox")]
    return response


def _act(request: HttpRequest, actor: Actor, conversation: Conversation) -> None:
    match request.POST.get("do"):
        case "take_over":
            handoff.take_over(actor, conversation.pk)
        case "hand_back":
            handoff.hand_back(actor, conversation.pk)
        case "reply":
            handoff.reply_as_staff(actor, conversation.pk, request.POST.get("text", "").replace("\r\n", "\n"))
        case _:
            raise Invalid(_("Choose to take over, reply or hand back."))


def _context(request: HttpRequest, actor: Actor, conversation: Conversation) -> dict[str, Any]:
    before = request.GET.get("before", "")
    before_id = int(before) if before.isdecimal() and len(before) < 16 else None
    theirs = {"customer_id": conversation.customer_id or 0}
    return {
        "actor": actor,
        "conversation": conversation,
        "transcript": transcript_of(conversation, actor, before_id),
        "is_latest": before_id is None,
        "orders": Order.objects.visible_to(actor).filter(**theirs).order_by("-date")[:MAX_LISTED],
        "refunds": RefundRequest.objects.visible_to(actor)
        .filter(**theirs)
        .order_by("-created_at")[:MAX_LISTED],
    }
