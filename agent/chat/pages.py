"""The chat as a page of its own, and as a frame that the widget's script puts on the shop's site."""

import json
from functools import partial
from typing import Any

from csp.constants import NONE
from csp.decorators import csp_replace
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import translation
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_safe

from agent.builtin import buttons
from agent.chat.colours import palette
from agent.conversations import MAX_MESSAGE_CHARACTERS
from agent.llm import provider
from approvals.terms import current_gateway
from orders.shops.models import Shop

STARTERS = {
    "customer": [buttons.TRACK_ANY, buttons.ORDERS, buttons.REFUND_ANY, buttons.RETURNS, buttons.PERSON],
    "visitor": [buttons.TRACK_ANY, buttons.DELIVERY, buttons.RETURNS, buttons.PERSON],
}


@require_safe
@never_cache
@ensure_csrf_cookie
def page(request: HttpRequest, slug: str) -> HttpResponse:
    return _chat(request, get_object_or_404(Shop, slug=slug), is_framed=False)


@require_safe
@never_cache
@xframe_options_exempt
def frame(request: HttpRequest, slug: str) -> HttpResponseBase:
    shop = get_object_or_404(Shop, slug=slug)
    on_own_sites = csp_replace({"frame-ancestors": shop.origins or [NONE]})
    return on_own_sites(partial(_chat, shop=shop, is_framed=True))(request)


@require_safe
@cache_control(public=True, max_age=86_400)  # The page asks for it by colour.
def theme(request: HttpRequest, slug: str) -> HttpResponse:
    colours = palette(get_object_or_404(Shop, slug=slug).colour)
    variables = " ".join(f"--{name}: {colour};" for name, colour in colours.items())
    return HttpResponse(f":root {{ {variables} }}\n", content_type="text/css")


@require_safe
@cache_control(public=True, max_age=60)
def widget_script(request: HttpRequest, slug: str) -> HttpResponse:
    shop = get_object_or_404(Shop, slug=slug)
    with translation.override(shop.language):
        config = {
            "slug": shop.slug,
            "origins": shop.origins,
            "frame": reverse("chat-frame", args=[shop.slug]),
            "colours": palette(shop.colour),
            "open": _("Chat with %(name)s") % {"name": shop.name},
            "close": _("Close the chat"),
            "unread": _("New message"),
        }
    content_type = "text/javascript; charset=utf-8"
    return render(request, "chat/widget.js", {"config": json.dumps(config)}, content_type=content_type)


def _chat(request: HttpRequest, shop: Shop, *, is_framed: bool) -> HttpResponse:
    gateway = current_gateway(shop.pk)
    with translation.override(shop.language):
        context = {
            "shop": shop,
            "initial": next((letter for letter in shop.name if letter.isalnum()), "").upper(),
            "is_framed": is_framed,
            "is_sandbox": gateway is not None and gateway.kind == "sandbox",
            "max_characters": MAX_MESSAGE_CHARACTERS,
            "config": _script_config(shop, is_framed),
        }
        return render(request, "chat/page.html", context)


def _script_config(shop: Shop, is_framed: bool) -> dict[str, Any]:
    return {
        "slug": shop.slug,
        "base": reverse("chat", args=[shop.slug]),
        "origins": shop.origins if is_framed else None,
        "builtIn": not provider.is_configured(),
        "starters": {who: [button.text() for button in offered] for who, offered in STARTERS.items()},
        "buttons": {
            "track": buttons.TRACK.text("{number}"),
            "refund": buttons.REFUND.text("{number}"),
            "person": buttons.PERSON.text(),
        },
    }
