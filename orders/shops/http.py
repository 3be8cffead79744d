"""From an HTTP request to an actor."""

from csp.decorators import csp_update
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CsrfViewMiddleware, rotate_token
from django.utils.translation import gettext as _

from orders.shops.actor import Actor
from orders.shops.errors import Forbidden, NotFound, NotSignedIn
from orders.shops.members import active_members
from orders.shops.models import Member
from orders.shops.tokens import token_actor

CURRENT_SHOP = "current_shop"
# The chat page names its shop in this header, so one browser can be staff and a customer of several shops.
CHAT_HEADER = "Countersign-Chat"

allow_inline_styles = csp_update({"style-src": ["'self'", "'unsafe-inline'"]})


def chat_cookie_name(slug: str) -> str:
    return f"countersign_chat_{slug}"


def bearer_actor(authorization: str) -> Actor:
    scheme, _space, secret = authorization.partition(" ")
    if scheme.lower() != "bearer":
        raise NotSignedIn(_("Send a token as “Authorization: Bearer TOKEN”."))
    return token_actor(secret.strip())


def chat_actor(request: HttpRequest, slug: str) -> Actor:
    actor = token_actor(request.COOKIES.get(chat_cookie_name(slug), ""))
    if actor.member or actor.shop.slug != slug:
        raise NotSignedIn(_("Sign in to this shop first."))
    return actor


def memberships(request: HttpRequest) -> list[Member]:
    if not hasattr(request, "_memberships"):
        members = active_members().filter(user_id=request.user.pk or 0).order_by("id")
        request._memberships = list(members)  # type: ignore[attr-defined]
    found: list[Member] = request._memberships  # type: ignore[attr-defined]
    return found


def choose_shop(request: HttpRequest, slug: str) -> None:
    member = next((member for member in memberships(request) if member.shop.slug == slug), None)
    if member is None:
        raise NotFound(_("You are not on that shop's staff."))
    if member != staff_actor(request).member:
        request.session[CURRENT_SHOP] = member.shop_id
        # A form left open in another tab was filled in for the old shop, and must not be saved to this one.
        rotate_token(request)


def staff_actor(request: HttpRequest) -> Actor:
    """The signed-in member, in the shop that they chose. The role is read afresh for each request."""
    if not hasattr(request, "_staff_actor"):
        members = memberships(request)
        chosen = [member for member in members if member.shop_id == request.session.get(CURRENT_SHOP)]
        if not members:
            raise NotSignedIn(_("Sign in, or send a token as “Authorization: Bearer TOKEN”."))
        request._staff_actor = Actor.for_member((chosen or members)[0])  # type: ignore[attr-defined]
    actor: Actor = request._staff_actor  # type: ignore[attr-defined]
    return actor


def api_actor(request: HttpRequest) -> Actor:
    """The actor of an API call: a bearer token, or else a cookie together with the CSRF token."""
    if authorization := request.headers.get("Authorization"):
        return bearer_actor(authorization)
    slug = request.headers.get(CHAT_HEADER)
    actor = chat_actor(request, slug) if slug else staff_actor(request)
    _check_csrf(request)
    return actor


def _check_csrf(request: HttpRequest) -> None:
    def view(request: HttpRequest) -> HttpResponse:
        return HttpResponse()

    if CsrfViewMiddleware(view).process_view(request, view, (), {}):
        raise Forbidden(_("The CSRF token is missing or wrong. Reload the page and try again."))
