"""Limits per client address, for people who have proved nothing. Each allows for a shared office."""

from ipaddress import IPv6Address, ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest
from django.utils.translation import gettext as _

from orders.shops.actor import Actor
from orders.shops.counters import within_rate
from orders.shops.errors import RateLimited
from orders.shops.models import Shop

HOUR = 3600
PER_HOUR = {"visit": 60, "code": 30, "guess": 100, "voucher": 600}
VISITOR_MINUTES_PER_HOUR = 10  # An address may send this many minutes' worth of messages in an hour.


def client_of(request: HttpRequest) -> str:
    """An IPv6 subscriber has a whole /64 to pick addresses from."""
    given: str = request.META.get("REMOTE_ADDR", "")
    try:
        address = ip_address(given)
    except ValueError:
        return given
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or ip_network((int(address), 64), strict=False))
    return str(address)


def limit_client(request: HttpRequest, shop: Shop, action: str) -> None:
    _count(request, shop, action, PER_HOUR[action])


def limit_visitor(request: HttpRequest, actor: Actor) -> None:
    """Count a visitor's call. Their own allowance is not enough, since they can get a new token."""
    if actor.visitor_id:
        _count(request, actor.shop, "call", VISITOR_MINUTES_PER_HOUR * settings.MESSAGES_PER_MINUTE)


def _count(request: HttpRequest, shop: Shop, action: str, limit: int) -> None:
    if not within_rate(f"chat:{action}:{shop.pk}:{client_of(request)}", limit=limit, seconds=HOUR):
        raise RateLimited(_("There have been too many requests from your network. Please try again later."))
