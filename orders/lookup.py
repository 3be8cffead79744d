from typing import Literal

from django.db import connection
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


def values_in_use(shop: Shop, field: Literal["currency", "status"]) -> list[str]:
    """Steps from each value to the next through an index, without reading the orders between them."""
    first = f"SELECT MIN({field}) FROM orders_order WHERE shop_id = %(shop)s"
    statement = f"""
        WITH RECURSIVE found(word) AS (
            {first} UNION ALL SELECT ({first} AND {field} > word) FROM found WHERE word IS NOT NULL
        )
        SELECT word FROM found WHERE word IS NOT NULL
    """
    with connection.cursor() as cursor:
        cursor.execute(statement, {"shop": shop.pk})
        return [word for (word,) in cursor.fetchall()]
