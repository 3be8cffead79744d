"""Shopify's Admin GraphQL API, after its schema and https://shopify.dev/docs/api/admin-graphql

Documents are parsed, priced and answered with the fields that they select. tests/stores/test_schema.py checks
those answers against the schema. Shopify publishes no exact prices: a page's grows with the logarithm of its
size here, as its answers have been seen to.
"""

import json
import math
import re
import time
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache
from urllib.parse import parse_qsl

from graphql import parse, value_from_ast_untyped

from orders.shops.money import to_minor
from tests.fakes.store import FakeStore, now

STATUSES = {"paid": "SUCCESS", "pending": "PENDING", "failed": "FAILURE"}
KEY_LIFETIME = TOKEN_LIFETIME = 86399
parsed = cache(parse)


def failure(code, message, **more):
    return 200, {"errors": [{"message": message, "extensions": {"code": code}, **more}]}


def arguments(node, variables):
    given = {each.name.value: value_from_ast_untyped(each.value, variables) for each in node.arguments or ()}
    return {name: value for name, value in given.items() if value}


def price(node, variables):
    if not node.selection_set or node.name.value == "pageInfo":
        return 0
    inner = sum(price(child, variables) for child in node.selection_set.selections)
    first = arguments(node, variables).get("first")
    return 2 + inner * int(2 * math.log(max(first, 2))) if first else 1 + inner


def select(value, node, variables):
    if callable(value):
        value = value(**arguments(node, variables))
    if isinstance(value, list):
        return [select(each, node, variables) for each in value]
    if value is None or not node.selection_set:
        return value
    return {f.name.value: select(value[f.name.value], f, variables) for f in node.selection_set.selections}


def paged(rows, first, after=None, key=None, form=lambda row: row):
    """Cursors are positions in the sort order, so they outlast changes to the rows."""
    keyed = sorted(((key(row) if key else [n], row) for n, row in enumerate(rows)), key=lambda pair: pair[0])
    start = json.loads(after) if after else []
    rest = [pair for pair in keyed if pair[0] > start]
    page = rest[:first]
    info = {"hasNextPage": len(rest) > first, "endCursor": json.dumps(page[-1][0]) if page else None}
    return {"nodes": [form(row) for _key, row in page], "pageInfo": info}


def stamp(moment):
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


class FakeShopify(FakeStore):
    kind, signature_header = "shopify", "X-Shopify-Hmac-SHA256"
    secrets = {"client_id": "fake-client", "client_secret": "shpss_fake"}

    def __init__(self, points_per_second=10**6):
        super().__init__()
        self.scopes = ["write_orders", "read_products", "read_all_orders"]
        self.tokens, self.keys, self.exchanges = {}, {}, None
        self.max_cost, self.rate, self.throttled = 1000, points_per_second, 0
        self.points, self.counted_at = self.rate * 20, time.monotonic()

    def moves_money(self, call):
        return b"refundCreate" in call.body

    def respond(self, call):
        if call.path == "/admin/oauth/access_token":
            return self.grant(dict(parse_qsl(call.body.decode())))
        if not re.fullmatch(r"/admin/api/20\d\d-\d\d/graphql\.json", call.path):
            return 404, {"errors": "Not Found"}
        if self.revoked or self.tokens.get(call.headers["X-Shopify-Access-Token"], 0) < time.time():
            return 401, {"errors": "[API] Invalid API key or access token"}
        request = json.loads(call.body)
        answer = self.run(parsed(request["query"]).definitions[0], request["variables"])
        if self.exchanges is not None:
            self.exchanges.append((request, answer[1]))
        return answer

    def grant(self, form):
        if self.revoked or form != {"grant_type": "client_credentials", **self.secrets}:
            return 400, b"<html><title>400 - Oauth error invalid_request</title></html>"
        token = f"token-{next(self.serial)}"
        self.tokens[token] = time.time() + TOKEN_LIFETIME
        return 200, {"access_token": token, "scope": ",".join(self.scopes), "expires_in": TOKEN_LIFETIME}

    def run(self, operation, variables):
        fields = operation.selection_set.selections
        cost = sum(price(field, variables) for field in fields)
        if cost > self.max_cost:
            return failure("MAX_COST_EXCEEDED", f"Query cost is {cost}, which exceeds the limit.")
        refill, self.counted_at = max(time.monotonic() - self.counted_at, 0) * self.rate, time.monotonic()
        self.points = min(self.points + refill, self.rate * 20)
        if cost > self.points:
            self.throttled += 1
            answer = failure("THROTTLED", "Throttled")[1]
        else:
            self.points -= cost
            root = self.root(fields[0], variables)
            answer = {"data": {f.name.value: select(root[f.name.value], f, variables) for f in fields}}
        bucket = {
            "maximumAvailable": self.rate * 20,
            "currentlyAvailable": int(self.points),
            "restoreRate": self.rate,
        }
        return 200, answer | {"extensions": {"cost": {"requestedQueryCost": cost, "throttleStatus": bucket}}}

    def root(self, field, variables):
        keys = [arguments(each, variables)["key"] for each in field.directives or ()]
        return {
            "shop": {"myshopifyDomain": f"fake-{self.server.server_port}.myshopify.com"},
            "currentAppInstallation": {"accessScopes": [{"handle": scope} for scope in self.scopes]},
            "orders": lambda **asked: self.search(self.visible(), self.order_node, **asked),
            "order": lambda id: (order := self.order_at(id)) and self.order_node(order),
            "products": lambda **asked: self.search(self.products, self.product_node, **asked),
            "product": lambda id: next(
                (self.product_node(each) for each in self.products if id.endswith(f"/{each.id}")), None
            ),
            "webhookSubscriptions": lambda first, uri: paged(
                [hook for hook in self.webhooks if hook["address"] == uri], first
            ),
            "webhookSubscriptionCreate": self.subscribe,
            # The key is required, although the schema has it as optional.
            "refundCreate": lambda input: self.create_refund(input, keys[0]),
        }

    def visible(self):
        return list(filter(self.is_visible, self.orders.values()))

    def is_visible(self, order):
        return "read_all_orders" in self.scopes or now() - order.created < timedelta(days=60)

    def order_at(self, gid):
        order = self.orders.get(int(gid.removeprefix("gid://shopify/Order/")))
        return order if order and self.is_visible(order) else None

    def search(self, rows, form, first, sortKey, after=None, query=None):
        assert sortKey == "UPDATED_AT"
        assert first <= 250
        if query:
            since = datetime.fromisoformat(re.fullmatch(r"updated_at:>='(.+Z)'", query)[1])
            rows = [row for row in rows if row.updated >= since]
        return paged(rows, first, after, lambda row: [row.updated.timestamp(), row.id], form)

    def subscribe(self, topic, webhookSubscription):
        hook = {
            "topic": topic,
            "address": webhookSubscription["uri"],
            "secret": self.secrets["client_secret"],
        }
        if hook in self.webhooks:
            return {"userErrors": [{"message": "Address for this topic has already been taken"}]}
        self.webhooks.append(hook)
        return {"userErrors": []}

    def create_refund(self, wanted, key):
        def refused(message):
            return {"refund": None, "userErrors": [{"message": message}]}

        if not (order := self.order_at(wanted["orderId"])):
            return refused("Order does not exist")
        first, refund, at = self.keys.get(key, (None, None, 0))
        if time.time() - at > KEY_LIFETIME:
            if wanted.get("currency", "USD") != order.currency:
                return refused("Currency must be the order's presentment currency")
            shares = {}
            for each in wanted["transactions"]:
                n, amount = int(each["parentId"][-1]), to_minor(Decimal(each["amount"]), order.currency)
                gateway, paid = order.payments[n]
                if (each["gateway"], each["kind"], each["orderId"]) != (gateway, "REFUND", wanted["orderId"]):
                    return refused("Transactions not on a refundable parent")
                if amount > paid - sum(r.shares.get(n, 0) for r in order.refunds if r.status != "failed"):
                    return refused("Refund amount is greater than net payment received")
                shares[n] = amount
            refund = self.refund(order, None, wanted["note"], self.new_refund_status, shares)
            self.keys[key] = wanted, refund, time.time()
        elif first != wanted:
            return refused("The idempotency key was used with other parameters")
        return {"refund": self.refund_node(order, refund), "userErrors": []}

    def money(self, order, minor):
        return {"presentmentMoney": {"amount": order.text(minor)}}

    def payment_nodes(self, order):
        return [
            {
                "id": f"gid://shopify/OrderTransaction/{order.id}{n}",
                "kind": "SALE",
                "status": "PENDING" if order.state == "unpaid" else "SUCCESS",
                "gateway": gateway,
                "manualPaymentGateway": gateway == "manual",
                "paymentId": f"pay-{order.id}",
                "amountSet": self.money(order, amount),
                "parentTransaction": None,
                "errorCode": None,
            }
            for n, (gateway, amount) in enumerate(order.payments)
        ]

    def refund_transactions(self, order, refund):
        parents = self.payment_nodes(order)
        return [
            parents[n]
            | {
                "id": f"gid://shopify/OrderTransaction/{refund.id}{n}",
                "kind": "REFUND",
                "status": STATUSES[refund.status],
                "amountSet": self.money(order, amount),
                "parentTransaction": parents[n],
                "errorCode": "CARD_DECLINED" if refund.status == "failed" else None,
            }
            for n, amount in refund.shares.items()
        ]

    def refund_node(self, order, refund):
        return {
            "id": f"gid://shopify/Refund/{refund.id}",
            "note": refund.note or None,
            "transactions": lambda first: paged(self.refund_transactions(order, refund), first),
        }

    def order_node(self, order):
        address, is_sent = {"name": order.name, "city": "London"}, order.state == "shipped"
        tracking = [{"number": number} for number in order.tracking]
        lines = [
            {
                "name": item.name,
                "sku": item.sku or None,
                "quantity": item.quantity,
                "originalUnitPriceSet": self.money(order, item.price),
                "discountAllocations": [{"allocatedAmountSet": self.money(order, item.discount)}]
                * bool(item.discount),
            }
            for item in order.items
        ]
        refunded = [each for refund in order.refunds for each in self.refund_transactions(order, refund)]
        return {
            "id": f"gid://shopify/Order/{order.id}",
            "legacyResourceId": str(order.id),
            "name": f"#{order.number}",
            "processedAt": stamp(order.created),
            "updatedAt": stamp(order.updated),
            "cancelledAt": stamp(order.updated) if order.state == "cancelled" else None,
            "email": order.email or None,
            "displayFinancialStatus": "PENDING" if order.state == "unpaid" else "PAID",
            "displayFulfillmentStatus": "FULFILLED" if is_sent else "UNFULFILLED",
            "presentmentCurrencyCode": order.currency,
            "totalPriceSet": self.money(order, order.total),
            "totalReceivedSet": self.money(order, 0 if order.state == "unpaid" else order.total),
            # Zero while a refund is pending.
            "totalRefundedSet": self.money(order, sum(r.amount for r in order.refunds if r.status == "paid")),
            "billingAddress": address,
            "shippingAddress": None,
            "disputes": [],
            "fulfillments": [{"status": "SUCCESS", "displayStatus": "FULFILLED", "trackingInfo": tracking}]
            * is_sent,
            "transactions": self.payment_nodes(order) + refunded,
            "refunds": [self.refund_node(order, refund) for refund in order.refunds],
            "lineItems": lambda **asked: paged(lines, **asked),
        } | order.raw

    def product_node(self, product):
        variants = [
            {"sku": sku or None, "title": option or "Default Title"} for sku, option in product.variants
        ]
        return {
            "id": f"gid://shopify/Product/{product.id}",
            "title": product.name,
            "description": product.description,
            "productType": product.category,
            "status": "ACTIVE" if product.on_sale else "DRAFT",
            "category": None,
            "variants": lambda **asked: paged(variants, **asked),
        }
