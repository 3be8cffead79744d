"""The two REST APIs, and MCP."""

import json
from contextlib import nullcontext
from functools import partial

from benchmarks.features.supplies import new_number, new_refund
from benchmarks.query_questions import OTHERS

REVENUE = OTHERS["revenue by month"][0]


def _tools(shop, call):
    return {
        "Orders: one order": partial(call, "customer", "get_order", {"order_number": "{order_id}"}),
        "Orders: a customer's own": partial(call, "customer", "query_orders", {}),
        "Orders: revenue by month": partial(call, "staff", "query_orders", REVENUE),
        "Search: products": partial(call, "customer", "search_products", {"query": "something for my dog"}),
        "Search: help": partial(call, "customer", "search_help", {"query": "how long does delivery take"}),
        "Refunds: request": lambda: call("buyer", "request_refund", new_refund(shop)),
        "Chat: hand over to a person": partial(call, "buyer", "hand_off", {"summary": "A new address."}),
    }


def _mcp(shop):
    def call(who, name, arguments):
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        body["params"] = {"name": name, "arguments": arguments}
        answer = json.loads(shop.request(who, "/mcp", body, Accept="application/json, text/event-stream"))
        assert not answer["result"]["isError"], answer

    return _tools(shop, call)


def _rest(shop):
    def call(who, name, arguments):
        shop.request(who, f"/api/agent/tools/{name}", arguments)

    def chat(text, tool):
        conversation = json.loads(shop.request("customer", "/api/agent/conversations", {}))["id"]
        answer = shop.request(
            "customer", f"/api/agent/conversations/{conversation}/messages", {"content": text}
        )
        assert tool in [made["name"] for made in json.loads(answer)["tool_calls"] if made["ok"]], answer

    def decide(verb):
        refund_id, digest = shop.facts["waiting"].pop()
        body = {"digest": digest} if verb == "approve" else {"reason": "It was whole when it left us."}
        shop.request("staff", f"/api/v1/refunds/{refund_id}/{verb}", body)

    def push():
        order = {"order_date": shop.facts["today"], "total": "20.00", "email": "pushed@example.com"}
        order["lines"] = [{"product_id": "P1", "unit_price": "10.00", "quantity": 2}]
        shop.request("staff", f"/api/v1/orders/{new_number()}", order, "PUT")

    lists = {
        "Orders: list": "orders/search",
        "Orders: by status": "orders/search?status=pending",
        "Orders: by region": "orders/by-region?region=london",
        "Customers: one customer": "customers/{customer_id}/orders",
        "Products: one product's sales": "products/P0/sales",
        "Refunds: list": "refunds",
        "Refunds: queue": "refunds?status=pending_approval",
        "Refunds: one refund": "refunds/{refund_id}",
    }
    return {
        **{feature: partial(shop.request, "staff", f"/api/v1/{path}") for feature, path in lists.items()},
        "Chat: where is my order": partial(chat, "Where is order {order_id}?", "get_order"),
        "Chat: a policy question": partial(chat, "What is your returns policy?", "search_help"),
        "Chat: list of chats": partial(shop.request, "customer", "/api/agent/conversations"),
        **_tools(shop, call),
        "Refunds: approve": partial(decide, "approve"),
        "Refunds: reject": partial(decide, "reject"),
        "Import: one order": push,
    }


def rest(shops):
    return nullcontext([_rest(shop) for shop in shops])


def mcp(shops):
    return nullcontext([_mcp(shop) for shop in shops])
