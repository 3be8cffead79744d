import re
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from django.utils.crypto import salted_hmac

from orders.stores.base import REFUND_MARK, Json, Page, Store
from orders.stores.values import utc_text
from orders.stores.woocommerce.api import DECIMALS, WooCommerceApi
from orders.stores.woocommerce.records import ORDER_FIELDS, TRACKING, order_record, product_records

TOPICS = ("order.created", "order.updated", "order.deleted", "order.restored")
# Baskets at the checkout, and forms that staff have opened.
DRAFTS = ("checkout-draft", "auto-draft", "draft")
ORDER_QUERY = {"_fields": ORDER_FIELDS, "include_meta": TRACKING, **DECIMALS}
PRODUCT_FIELDS = "id,name,sku,type,catalog_visibility,post_password,description,short_description,categories"


class WooCommerceStore(Store):
    label = "WooCommerce"
    signature_header = "X-WC-Webhook-Signature"

    @cached_property
    def api(self) -> WooCommerceApi:
        return WooCommerceApi(self.line)

    @property
    def webhook_secret(self) -> str:
        return salted_hmac("countersign.webhook", str(self.connection.pk), algorithm="sha256").hexdigest()

    def is_ping(self, body: bytes) -> bool:
        return re.fullmatch(rb"webhook_id=\d+", body) is not None

    def check(self) -> str:
        for path in ("orders", "products"):
            self.api.page(path, 1, per_page=1, _fields="id")
        self.api.post("orders/batch", {})  # An empty batch needs the right to write, and writes nothing.
        address = urlsplit(self.connection.url)
        return address.netloc.lower().removeprefix("www.") + address.path.rstrip("/")

    def orders(self, since: datetime | None, cursor: Json | None) -> Page:
        return self._page_of(*self._walk("orders", cursor, _changed(since), **ORDER_QUERY))

    def orders_with_ids(self, ids: Sequence[str]) -> Page:
        # One at a time, because lists leave out orders that are in the bin.
        return self._page_of(list(filter(None, map(self.order, ids))), None)

    def order(self, store_id: str) -> Json | None:
        return self.api.one(f"orders/{store_id}", **ORDER_QUERY)

    def products(self, since: datetime | None, cursor: Json | None) -> Page:
        on_sale = {"status": "publish"}
        products, cursor = self._walk("products", cursor, _changed(since) | on_sale, _fields=PRODUCT_FIELDS)
        page = Page(cursor=cursor)
        for product in products:
            if product["catalog_visibility"] != "hidden" and not product.get("post_password"):
                path, variations = f"products/{int(product['id'])}/variations", []
                if product["type"] == "variable":
                    variations = self.api.all(path, _fields="id,sku,attributes", **on_sale)
                page.products += product_records(product, variations)
        return page

    def subscribe(self, address: str) -> None:
        ours = {hook["topic"]: hook for hook in self.api.all("webhooks") if hook["delivery_url"] == address}
        for topic in TOPICS:
            settings = {"name": "Countersign", "secret": self.webhook_secret, "status": "active"}
            if topic not in ours:
                self.api.post("webhooks", settings | {"topic": topic, "delivery_url": address})
            elif ours[topic]["status"] == "disabled":  # by WooCommerce, after deliveries failed
                self.api.post(f"webhooks/{int(ours[topic]['id'])}", settings)

    def _walk(
        self, path: str, cursor: Json | None, filters: Json, **shape: Any
    ) -> tuple[list[Json], Json | None]:
        """Pages are offsets. When a row that has been read is deleted, an unread one slips back a page."""
        number, last_id = (cursor["page"], cursor["last_id"]) if cursor else (1, 0)
        rows, pages = self.api.page(path, number, **filters, **shape)
        if number > 1:
            before, _count = self.api.page(path, number - 1, _fields="id", **filters)
            if number > pages or any(row["id"] > last_id for row in before):
                return [], {"page": max(min(number - 1, pages), 1), "last_id": last_id}
        unread = [row for row in rows if row["id"] > last_id]
        following = {"page": number + 1, "last_id": max((row["id"] for row in unread), default=last_id)}
        return unread, following if number < pages else None

    def _page_of(self, orders: list[Json], cursor: Json | None) -> Page:
        page, zone = Page(cursor=cursor), self.connection.shop.zone
        placed = [self._without_our_unpaid(order) for order in orders if order["status"] not in DRAFTS]
        page.add_orders(placed, "number", lambda order: order_record(order, zone))
        return page

    def _without_our_unpaid(self, order: Json) -> Json:
        """A refund is listed while its gateway is being asked, and is deleted if that fails."""
        ours = {refund["id"] for refund in order["refunds"] if REFUND_MARK in refund["reason"]}
        if ours:
            refunds = self.api.refunds(str(int(order["id"])))
            ours -= {refund["id"] for refund in refunds if refund["refunded_payment"]}
        return order | {"refunds": [refund for refund in order["refunds"] if refund["id"] not in ours]}


def _changed(since: datetime | None) -> Json:
    # No offset: WordPress would convert such a time to the site's zone before comparing it with GMT.
    return {"modified_after": utc_text(since), "dates_are_gmt": "true"} if since else {}
