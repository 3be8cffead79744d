"""The download under Analytics > Orders, which needs no plug-in. It has no emails and no prices."""

import re
from collections.abc import Sequence

from django.utils.translation import gettext_lazy as _

from orders.importers.formats import woocommerce
from orders.importers.formats.base import Item, Unpacker


class Orders(woocommerce.Orders):
    label = _("WooCommerce Analytics order report")
    signatures = ["Order #, Product(s), Items sold"]
    unpacks = "products"
    lists_refunds_as_rows = True
    columns = {
        "order_id": "Order #",
        "order_date": "Date",
        "status": "Status",
        "total": "N. Revenue (formatted), Net Sales, N. Revenue",
        "customer_name": "Customer",
    }

    def unpacker(self, keys: Sequence[str]) -> Unpacker:
        at = keys.index("products")

        def items(row: list[str]) -> list[Item]:
            found = re.findall(
                r"(?:(-?\d{1,9})×\s)?(.+?)(?:,\s(?=-?\d{1,9}×\s)|$)", row[at].strip(), re.DOTALL
            )
            return [Item(product_name=name, quantity=quantity) for quantity, name in found]

        return items
