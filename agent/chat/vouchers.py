"""Signed sign-in: the shop's own site vouches for a verified email with a short-lived JWT."""

import secrets
from datetime import UTC, datetime

import jwt
from django.db import transaction
from django.utils.translation import gettext as _

from agent.chat.models import SiteSecret
from agent.chat.sessions import BY_SITE, chat_sessions, end_sessions
from orders.models import Customer
from orders.shops import audit
from orders.shops.actor import OWNERS, Actor
from orders.shops.encryption import seal, unseal
from orders.shops.errors import Invalid, NotFound
from orders.shops.models import Shop
from orders.shops.text import storable

MAX_LIFETIME_SECONDS = 600
CLOCK_SKEW_SECONDS = 30
SIGN_OUT_GRACE_SECONDS = 2  # `iat` is rounded down, and someone may sign straight back in.


class BadVoucher(Invalid):
    def __init__(self, cause: str) -> None:
        super().__init__(_("The site's sign-in token was refused: %(cause)s") % {"cause": storable(cause)})


def vouched_customer(shop: Shop, voucher: str) -> Customer | None:
    """None for someone whom the site knows, but who has no orders yet."""
    stored = SiteSecret.objects.filter(shop=shop).first()
    if stored is None:
        raise BadVoucher(_("Signed sign-in is not turned on for this shop."))
    try:
        claims = jwt.decode(
            voucher,
            jwt.Key.load(unseal(stored.sealed), "HS256"),
            algorithms=["HS256"],
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "iat", "email"], "verify_aud": False, "verify_sub": False},
        )
        issued, expires = int(claims["iat"]), int(claims["exp"])
    except (jwt.InvalidTokenError, TypeError, OverflowError) as error:
        raise BadVoucher(str(error)[:200]) from None
    if not 0 <= expires - issued <= MAX_LIFETIME_SECONDS:
        raise BadVoucher(
            _("“exp” must be at most %(most)d seconds after “iat”.") % {"most": MAX_LIFETIME_SECONDS}
        )
    if claims.get("email_verified") is not True or not isinstance(claims["email"], str):
        raise BadVoucher(_("It needs an “email”, and “email_verified” set to true."))

    customer = Customer.objects.with_email(storable(claims["email"])).filter(shop=shop).first()
    # The back button can bring up a page that still holds the last user's token.
    since = datetime.fromtimestamp(issued + SIGN_OUT_GRACE_SECONDS, UTC)
    signed_out = chat_sessions(shop).filter(name=BY_SITE, revoked_at__gt=since)
    if customer and signed_out.filter(customer_id=customer.pk).exists():
        raise BadVoucher(_("The customer has signed out since it was made."))
    return customer


def reveal_secret(*, actor: Actor) -> str:
    actor.require_role(OWNERS)
    for stored in SiteSecret.objects.filter(shop=actor.shop):
        audit.record("site_secret.viewed", actor=actor, target=actor.shop)
        return str(unseal(stored.sealed))
    raise NotFound(_("Signed sign-in is not turned on for this shop."))


def rotate_secret(*, actor: Actor) -> None:
    """Make the first secret, or a new one. Whoever the old one signed in is signed out."""
    actor.require_role(OWNERS)
    with transaction.atomic():
        SiteSecret.objects.update_or_create(shop=actor.shop, defaults={"sealed": seal(secrets.token_hex(32))})
        end_sessions(chat_sessions(actor.shop).filter(name=BY_SITE))
        audit.record("site_secret.rotated", actor=actor, target=actor.shop)


def remove_secret(*, actor: Actor) -> None:
    actor.require_role(OWNERS)
    with transaction.atomic():
        SiteSecret.objects.filter(shop=actor.shop).delete()
        end_sessions(chat_sessions(actor.shop).filter(name=BY_SITE))
        audit.record("site_secret.removed", actor=actor, target=actor.shop)
