"""Making a shop, and changing its settings."""

import re
from typing import Any
from zoneinfo import available_timezones

from django.db import transaction
from django.utils.translation import gettext as _

from orders.shops import audit
from orders.shops.accounts import user_with_email
from orders.shops.actor import OWNERS, Actor, Role
from orders.shops.errors import Conflict, Invalid
from orders.shops.languages import check_language
from orders.shops.models import Member, Shop
from orders.shops.money import check_currency
from orders.shops.origins import check_origins
from orders.shops.text import storable

SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,49}")
MAX_NAME_LENGTH = 120


def create_shop(
    slug: str,
    *,
    owner_email: str,
    name: str = "",
    currency: str = "USD",
    timezone: str = "UTC",
    language: str = "en",
) -> Member:
    """Return the owner's membership. `accounts.first_link` is how they get in."""
    if not SLUG.fullmatch(slug):
        raise Invalid(
            _("A shop's short name has up to 50 lower-case letters, digits and hyphens, such as “my-shop”.")
        )
    name = " ".join(storable(name).split()) or slug.replace("-", " ").title()
    if len(name) > MAX_NAME_LENGTH:
        raise Invalid(_("A shop's name has at most %(count)d characters.") % {"count": MAX_NAME_LENGTH})
    fields = {
        "name": name,
        "currency": check_currency(currency),
        "timezone": check_timezone(timezone),
        "language": check_language(language),
    }
    with transaction.atomic():
        shop, created = Shop.objects.get_or_create(slug=slug, defaults=fields)
        if not created:
            raise Conflict(_("There is already a shop “%(slug)s”.") % {"slug": slug})
        owner = Member.objects.create(shop=shop, user=user_with_email(owner_email), role=Role.OWNER)
        audit.record("shop.created", actor=Actor.system(shop), target=shop, owner=owner.pk)
    return owner


def check_timezone(name: str) -> str:
    for known in available_timezones():
        if known.lower() == name.lower():
            return known
    raise Invalid(_("“%(name)s” is not a time zone such as Europe/London.") % {"name": name[:64]})


def change_settings(*, actor: Actor, **values: Any) -> None:
    """Write only these fields: an import or a restore may be changing the shop's others."""
    actor.require_role(OWNERS)
    checks: dict[str, Any] = {
        "origins": check_origins,
        "language": check_language,
        "timezone": check_timezone,
    }
    values |= {name: check(values[name]) for name, check in checks.items() if name in values}
    with transaction.atomic():
        shop = Shop.objects.select_for_update(no_key=True).get(pk=actor.shop.pk)
        changed = {name: value for name, value in values.items() if getattr(shop, name) != value}
        if changed:
            Shop.objects.filter(pk=shop.pk).update(**changed)
            audit.record("shop.changed", actor=actor, target=shop, fields=sorted(changed))
