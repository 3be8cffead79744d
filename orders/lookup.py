from django.utils import timezone
from django.utils.translation import gettext as _

from orders.models import Order
from orders.shops.actor import Actor
from orders.shops.errors import NotFound
from orders.shops.models import Shop


class OrderNotFound(NotFound):
    """The same words whether the order is someone else's or does not exist."""

    def __init__(self, shop: Shop) -> None:
        if shop.orders_updated_at:
            updated = timezone.localtime(shop.orders_updated_at, shop.zone).strftime("%Y-%m-%d %H:%M %Z")
            freshness = _("Orders were last updated %(time)s; a newer one is not here yet.") % {
                "time": updated
            }
        else:
            freshness = _("The shop has not imported any orders yet.")
        super().__init__(f"{_('No order with that number was found.')} {freshness}")


def find_order(actor: Actor, number: str) -> Order:
    for order in Order.objects.visible_to(actor).numbered(number):
        return order
    raise OrderNotFound(actor.shop)
