from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from django.utils.translation import gettext as _

from orders.stores.base import Json, Page, Store
from orders.stores.http import Denied, StoreError
from orders.stores.shopify import documents
from orders.stores.shopify.api import ShopifyApi, order_gid
from orders.stores.shopify.records import order_record, product_records
from orders.stores.values import utc_text

SCOPES = ("read_orders", "write_orders", "read_products")
TOPICS = ("ORDERS_CREATE", "ORDERS_UPDATED")


class ShopifyStore(Store):
    label = "Shopify"
    signature_header = "X-Shopify-Hmac-SHA256"

    @cached_property
    def api(self) -> ShopifyApi:
        return ShopifyApi(self.line)

    @property
    def webhook_secret(self) -> str:
        return self.connection.secrets["client_secret"]

    def check(self) -> str:
        access = self.api.read(documents.ACCESS)
        granted = {scope["handle"] for scope in access["currentAppInstallation"]["accessScopes"]}
        granted |= {scope.replace("write_", "read_") for scope in granted}
        if missing := [scope for scope in SCOPES if scope not in granted]:
            raise Denied(
                _("The app lacks these access scopes: %(scopes)s. Release a version that has them.")
                % {"scopes": ", ".join(missing)}
            )
        # Names and emails need an approval that no scope shows.
        self.api.read(documents.ORDERS, first=1)
        self.connection.options["recent_orders_only"] = "read_all_orders" not in granted
        return str(access["shop"]["myshopifyDomain"])

    def orders(self, since: datetime | None, cursor: Json | None) -> Page:
        found = self.api.read_page(documents.ORDERS, query=_changed(since), **cursor or {})["orders"]
        return self._page_of(found["nodes"], _cursor(found))

    def orders_with_ids(self, ids: Sequence[str]) -> Page:
        found = (self.api.read(documents.ORDER, id=order_gid(store_id))["order"] for store_id in ids)
        return self._page_of(list(filter(None, found)), None)

    def products(self, since: datetime | None, cursor: Json | None) -> Page:
        found = self.api.read_page(documents.PRODUCTS, query=_changed(since), **cursor or {})["products"]
        page = Page(cursor=_cursor(found))
        for product in found["nodes"]:
            if product["status"] == "ACTIVE" and self._fill(product, "product", "variants"):
                page.products += product_records(product)
        return page

    def subscribe(self, address: str) -> None:
        known = self.api.read(documents.WEBHOOKS, uri=address)["webhookSubscriptions"]["nodes"]
        # An event is only a cue. With its time, Shopify does not take two of them for repeats and drop one.
        subscription = {"uri": address, "format": "JSON", "includeFields": ["id", "updated_at"]}
        for topic in sorted(set(TOPICS) - {webhook["topic"] for webhook in known}):
            made = self.api.read(documents.SUBSCRIBE, topic=topic, subscription=subscription)
            for error in made["webhookSubscriptionCreate"]["userErrors"]:
                raise StoreError(
                    _("Shopify said: %(message)s") % {"message": self.line.quote(error["message"])}
                )

    def _page_of(self, orders: list[Json], cursor: Json | None) -> Page:
        page, zone = Page(cursor=cursor), self.connection.shop.zone
        whole = [order for order in orders if self._fill(order, "order", "lineItems")]
        page.add_orders(whole, "name", lambda order: order_record(order, zone))
        return page

    def _fill(self, node: Json, kind: str, part: str) -> bool:
        """Fetch the rest of an order's lines or a product's variants. False if it was deleted meanwhile."""
        document = documents.MORE_LINES if kind == "order" else documents.MORE_VARIANTS
        cursor = _cursor(node[part])
        while cursor:
            if not (more := self.api.read_page(document, id=node["id"], **cursor)[kind]):
                return False
            node[part]["nodes"] += more[part]["nodes"]
            cursor = _cursor(more[part], previous=cursor)
        return True


def _changed(since: datetime | None) -> str | None:
    return f"updated_at:>='{utc_text(since)}Z'" if since else None


def _cursor(found: Json, previous: Json | None = None) -> Json | None:
    if not found["pageInfo"]["hasNextPage"]:
        return None
    cursor = {"after": found["pageInfo"]["endCursor"]}
    if not cursor["after"] or cursor == previous:
        raise StoreError(_("The store says that there is more, but not where."))
    return cursor
