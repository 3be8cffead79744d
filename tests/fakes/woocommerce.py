"""WooCommerce's REST API v3, after its controllers in plugins/woocommerce/includes/rest-api/Controllers,
`wc_create_refund` in wc-order-functions.php, and class-wc-rest-authentication.php.
"""

import base64
import html
import json
import math
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from urllib.parse import parse_qsl, urlsplit

from orders.shops.money import to_minor
from tests.fakes.store import FakeStore

SITE_ZONE = timezone(timedelta(hours=-8))
STATUSES = {"unpaid": "pending", "unsent": "processing", "shipped": "completed"}
NOT_CREATED = "woocommerce_rest_cannot_create_order_refund"


def error(status, code, message):
    return status, {"code": code, "message": message, "data": {"status": status}}


def stamp(moment):
    return f"{moment:%Y-%m-%dT%H:%M:%S}"


def trimmed(row, query):
    wanted = query.get("_fields", ",".join(row)).split(",")
    return {name: value for name, value in row.items() if name in wanted}


def amount(order, minor, query):
    return f"{Decimal(order.text(minor)):.{query.get('dp', 2)}f}"


def listing(rows, form, query):
    size, page = int(query.get("per_page", 10)), int(query.get("page", 1))
    if not 1 <= size <= 100 or page < 1:
        return error(400, "rest_invalid_param", "Invalid parameter(s): per_page")
    if after := query.get("modified_after"):
        moment = datetime.fromisoformat(after)
        # WP_Date_Query turns a time with an offset into the site's, whichever column it is compared with.
        moment = moment.astimezone(SITE_ZONE) if moment.tzinfo else moment
        moment = moment.replace(tzinfo=UTC if query.get("dates_are_gmt") == "true" else SITE_ZONE)
        rows = [row for row in rows if row.updated > moment]
    rows = rows if (query.get("orderby"), query.get("order")) == ("id", "asc") else rows[::-1]
    headers = {"X-WP-Total": len(rows), "X-WP-TotalPages": math.ceil(len(rows) / size)}
    return 200, [trimmed(form(row), query) for row in rows[(page - 1) * size : page * size]], headers


class FakeWooCommerce(FakeStore):
    kind, signature_header = "woocommerce", "X-WC-Webhook-Signature"
    secrets = {"key": "ck_" + "1" * 40, "secret": "cs_" + "2" * 40}
    settles_itself = False

    def __init__(self):
        super().__init__()
        self.read_only = self.strips_authorization = False

    def moves_money(self, call):
        return call.method == "POST" and urlsplit(call.path).path.endswith("/refunds")

    def respond(self, call):
        address = urlsplit(call.path)
        if not address.path.startswith("/wp-json/wc/v3/"):
            return 404, b"<html><title>Page not found</title></html>"
        query, body = dict(parse_qsl(address.query)), json.loads(call.body or "{}")
        if refusal := self.authenticate(call, query):
            return refusal
        match call.method, address.path.split("/")[4:]:
            case "GET", ["orders"]:
                listed = [order for order in self.orders.values() if order.state != "trash"]
                return listing(listed, lambda order: self.order_json(order, query), query)
            case "POST", ["orders", "batch"]:
                assert not body
                return 200, []
            case method, ["orders", id, *rest] if id.isdigit():
                return self.about_order(method, self.orders.get(int(id)), rest, query, body)
            case "GET", ["products"]:
                listed = [each for each in self.products if each.on_sale or query.get("status") != "publish"]
                return listing(listed, self.product_json, query)
            case "GET", ["products", id, "variations"]:
                variants = next(each.variants for each in self.products if each.id == int(id))
                return listing(variants, lambda v: {"sku": v[0], "attributes": [{"option": v[1]}]}, query)
            case "GET", ["webhooks"]:
                shown = ("id", "topic", "status", "delivery_url")
                return listing(self.webhooks, lambda hook: {name: hook[name] for name in shown}, query)
            case "POST", ["webhooks"]:
                self.webhooks.append(body | {"id": len(self.webhooks) + 1, "address": body["delivery_url"]})
                return 201, {"id": len(self.webhooks)}
            case "POST", ["webhooks", id]:
                self.webhooks[int(id) - 1].update(body)
                return 200, {"id": int(id)}
        return error(404, "rest_no_route", "No route was found matching the URL and request method.")

    def authenticate(self, call, query):
        key, secret = query.get("consumer_key"), query.get("consumer_secret")
        if not (key or self.strips_authorization):
            basic = call.headers.get("Authorization", "").removeprefix("Basic ")
            key, _, secret = base64.b64decode(basic).decode().partition(":")
        if self.revoked or key != self.secrets["key"]:
            verb = "view" if call.method == "GET" else "create"
            return error(401, f"woocommerce_rest_cannot_{verb}", f"Sorry, you cannot {verb} resources.")
        if secret != self.secrets["secret"]:
            return error(401, "woocommerce_rest_authentication_error", "Consumer secret is invalid.")
        if self.read_only and call.method != "GET":
            message = "The API key provided does not have write permissions."
            return error(401, "woocommerce_rest_authentication_error", message)
        return None

    def about_order(self, method, order, rest, query, body):
        if method == "GET" and rest == ["refunds"]:
            return listing(order.refunds if order else [], lambda r: self.refund_json(order, r, query), query)
        if not order:
            return error(404, "woocommerce_rest_shop_order_invalid_id", "Invalid ID.")
        if method == "GET":
            return 200, trimmed(self.order_json(order, query), query)
        if not isinstance(body["amount"], str):
            return error(400, "rest_invalid_param", "Invalid parameter(s): amount")
        wanted = to_minor(Decimal(body["amount"]), order.currency)
        if wanted > order.total - sum(refund.amount for refund in order.refunds):
            return error(500, NOT_CREATED, "Invalid refund amount.")
        pays = body.get("api_refund", True)
        if pays and (order.payments[0][0] == "manual" or self.new_refund_status == "failed"):
            return error(500, NOT_CREATED, "The payment gateway for this order declined the refund.")
        refund = self.refund(order, wanted, body["reason"], self.new_refund_status if pays else "pending")
        if refund.status == "pending" and pays:  # PHP ran out of time while the gateway was being asked.
            return 504, b"<html><title>Gateway Time-out</title></html>"
        # The answer is given in the "edit" context, and `refunded_payment` is only in "view".
        return 201, trimmed(self.refund_json(order, refund, query), {"_fields": "id,amount,reason"})

    def refund_json(self, order, refund, query):
        return {
            "id": refund.id,
            "amount": amount(order, refund.amount, query),
            "reason": refund.note,
            "refunded_payment": refund.status == "paid",
        }

    def order_json(self, order, query):
        first, _, last = order.name.partition(" ")
        is_manual = order.payments[0][0] == "manual"
        is_paid = order.state in ("unsent", "shipped")
        in_full = order.refunds and sum(r.amount for r in order.refunds if r.status == "paid") == order.total
        parcels = [{"tracking_provider": "ups", "tracking_number": number} for number in order.tracking]
        return {
            "id": order.id,
            "number": order.number,
            "status": "refunded" if in_full else STATUSES.get(order.state, order.state),
            "currency": order.currency,
            "total": amount(order, order.total, query),
            "prices_include_tax": False,
            "date_created_gmt": stamp(order.created),
            "date_modified": stamp(order.updated.astimezone(SITE_ZONE)),
            "date_modified_gmt": stamp(order.updated),
            "date_paid_gmt": stamp(order.created) if is_paid else None,
            "customer_id": 0,
            "billing": {"first_name": first, "last_name": last, "city": "London", "email": order.email},
            "shipping": {"first_name": "", "last_name": "", "city": ""},
            "payment_method": "bacs" if is_manual else order.payments[0][0],
            "transaction_id": "" if is_manual or order.state == "unpaid" else f"pay-{order.id}",
            "line_items": [
                {
                    "name": item.name,
                    "sku": item.sku,
                    "quantity": item.quantity,
                    "subtotal": amount(order, item.price * item.quantity, query),
                    "subtotal_tax": amount(order, 0, query),
                    "total": amount(order, item.price * item.quantity - item.discount, query),
                    "total_tax": amount(order, 0, query),
                }
                for item in order.items
            ],
            "fee_lines": [],
            "refunds": [
                {"id": refund.id, "reason": refund.note, "total": "-" + amount(order, refund.amount, query)}
                for refund in order.refunds
            ],
            "meta_data": [{"id": 1, "key": "_wc_shipment_tracking_items", "value": parcels}] * bool(parcels),
        } | order.raw

    def product_json(self, product):
        is_plain = not product.variants[0][1]
        return {
            "id": product.id,
            "name": product.name,
            "sku": product.variants[0][0] if is_plain else "",
            "type": "simple" if is_plain else "variable",
            "catalog_visibility": "visible",
            "post_password": product.password,
            "description": f"<p>{html.escape(product.description)}</p>\n",
            "short_description": "",
            "categories": [{"id": 1, "name": html.escape(product.category)}],
        }
