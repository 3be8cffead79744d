"""What the fake stores share: an order book in no platform's form, and trouble on any call."""

import base64
import hmac
import json
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count

from orders.shops.money import to_text
from tests.fakes.gateway import FakeGateway, Paid


def now():
    return datetime.now(UTC).replace(microsecond=0)


@dataclass
class Item:
    sku: str = "MUG"
    name: str = "Mug"
    quantity: int = 1
    price: int = 0
    discount: int = 0


@dataclass
class Refund:
    id: int
    note: str
    # The amount that goes back to each payment, by its place among the order's.
    shares: dict
    status: str = "paid"  # or "pending", or "failed"

    @property
    def amount(self):
        return sum(self.shares.values())


@dataclass
class StoreOrder:
    id: int
    number: str
    total: int
    currency: str
    email: str
    items: list
    payments: list  # (gateway, amount); "manual" is cash or a bank transfer
    created: datetime
    updated: datetime
    state: str = "shipped"  # or "unpaid", "unsent", "cancelled"
    name: str = "Ada Lovelace"
    tracking: tuple = ()
    refunds: list = field(default_factory=list)
    # Fields in the platform's own form, which replace the usual ones.
    raw: dict = field(default_factory=dict)

    def text(self, minor):
        return to_text(minor, self.currency)


@dataclass
class StoreProduct:
    id: int
    name: str
    variants: list  # (SKU, option); one with no option is a plain product
    category: str = "Kitchen"
    description: str = ""
    on_sale: bool = True
    password: str = ""
    updated: datetime = field(default_factory=lambda: now() - timedelta(days=1))


class FakeStore(FakeGateway):
    signature_header = ""

    def __init__(self):
        super().__init__()
        self.serial, self.orders, self.products, self.webhooks = count(5000), {}, [], []
        self.revoked, self.new_refund_status = False, "paid"
        # Each API call takes the next: an answer to give instead, a function to run first, or None.
        self.trouble = deque()

    def place(self, number, total=10_000, currency="USD", *, age=timedelta(days=3), **fields):
        defaults = {
            "email": f"{number}@example.com",
            "items": [Item(price=total)],
            "payments": [("card", total)],
            "created": now() - age,
            "updated": now() - age,
        }
        order = StoreOrder(next(self.serial), number, total, currency, **defaults | fields)
        self.orders[order.id] = order
        return order

    def change(self, order, **fields):
        vars(order).update({"updated": now()} | fields)

    def refund(self, order, amount, note="", status="paid", shares=None):
        order.refunds.append(Refund(next(self.serial), note, shares or {0: amount}, status))
        self.change(order)
        return order.refunds[-1]

    def stock(self, name, variants, **fields):
        self.products.append(StoreProduct(next(self.serial), name, variants, **fields))
        return self.products[-1]

    def add_order(self, number, amount_minor, currency="USD"):
        order = self.place(number, amount_minor, currency)
        return {"store_id": str(order.id), "payment_reference": f"pay-{order.id}"}

    def ledger(self):
        return [
            Paid(refund.note.rpartition(" ")[2], order.number, refund.amount)
            for order in self.orders.values()
            for refund in order.refunds
            if refund.status == "paid"
        ]

    def answer(self, call):
        if self.trouble and not call.path.startswith("/admin/oauth"):
            trouble = self.trouble.popleft()
            if instead := trouble() if callable(trouble) else trouble:
                return instead
        return self.respond(call)

    def event(self, order, **more):
        """The address, body and headers of the webhook for a change to this order."""
        hook, body = self.webhooks[0], json.dumps({"id": order.id, **more}).encode()
        signature = base64.b64encode(hmac.digest(hook["secret"].encode(), body, "sha256")).decode()
        return hook["address"], body, {self.signature_header: signature}
