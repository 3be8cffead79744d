"""The steps from a new shop to a live one. Each is done when the fact is so, or when the owner says it is."""

from collections.abc import Callable, Iterable

from django.conf import settings
from django.db import transaction

from approvals.models import RefundPolicy
from orders.shops.actor import OWNERS, Actor
from orders.shops.members import active_members
from orders.shops.models import Shop

STEPS: dict[str, Callable[[Shop], bool]] = {
    "import": lambda shop: shop.orders_updated_at is not None,
    "rules": lambda shop: RefundPolicy.objects.filter(shop=shop, saved_at__isnull=False).exists(),
    "gateway": lambda shop: (
        shop.connections.filter(is_gateway=True).exclude(kind__in=["sandbox", "manual"]).exists()
    ),
    "email": lambda shop: not settings.EMAIL_IS_PRINTED,
    "model": lambda shop: bool(settings.OPENAI_API_KEY or settings.OPENAI_BASE_URL),
    "staff": lambda shop: active_members().filter(shop=shop).count() > 1,
    "try": lambda shop: False,  # Only the owner knows when they have seen enough.
    "site": lambda shop: bool(shop.origins),
}


def is_done(shop: Shop, step: str) -> bool:
    return step in shop.settled_steps or STEPS[step](shop)


def is_finished(shop: Shop) -> bool:
    return all(is_done(shop, step) for step in STEPS)


def settle_steps(*, actor: Actor, steps: Iterable[str], settled: bool = True) -> None:
    actor.require_role(OWNERS)
    with transaction.atomic():
        shop = Shop.objects.select_for_update(no_key=True).get(pk=actor.shop.pk)
        before, named = set(shop.settled_steps), STEPS.keys() & steps
        shop.settled_steps = sorted(before | named if settled else before - named)
        shop.save(update_fields=["settled_steps"])
