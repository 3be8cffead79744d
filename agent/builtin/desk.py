"""The tools, as plain methods. They are the assistant's only view of the shop.

A call whose result is not in the turn yet raises `Pending`. The run loop then makes it, and the dialogue runs
again from the top, so a turn needs no state of its own and anyone can finish it.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, Field

from agent.llm.base import BUILT_IN, Call, Item, Turn

Json = dict[str, Any]
ORDERS: Json = {
    "select_columns": ["order_id", "order_date", "status", "total", "amount_refunded", "tracking_number"]
}
LINES: Json = {"select_columns": ["order_id", "product_id", "product_name"], "limit": 200}
RECENT = 30


class Pending(Exception):
    def __init__(self, calls: list[Call]) -> None:
        self.calls = calls


class ToolRefused(Exception):
    """Its text is the tool's own."""


class Line(BaseModel):
    product_id: str | None = None
    product_name: str | None = None
    quantity: int | None = None
    paid_per_unit: Decimal | None = None

    @property
    def name(self) -> str:
        return self.product_name or self.product_id or ""


class Refund(BaseModel):
    refund_id: str
    amount: Decimal
    status: str
    rejection_reason: str | None = None


class Order(BaseModel):
    number: str = Field(alias="order_id")
    placed: date = Field(alias="order_date")
    status: str
    total: Decimal
    currency: str
    tracking_number: str | None = None
    amount_paid: Decimal | None = None
    amount_refunded: Decimal = Decimal(0)
    items: list[Line] = []
    # Only `get_order` fills these.
    refundable_amount: Decimal = Decimal(0)
    refunds: list[Refund] = []

    def amount_of(self, refund_id: str) -> Decimal:
        return next(refund.amount for refund in self.refunds if refund.refund_id == refund_id)


class Product(BaseModel):
    product_id: str
    product_name: str
    category: str = ""
    description: str = ""
    bought: bool = False
    close_match: bool = False


class Passage(BaseModel):
    title: str
    text: str
    url: str


@dataclass(frozen=True, slots=True)
class Done:
    name: str
    arguments: Any
    output: Json
    ok: bool


def exchanges_in(items: Sequence[Item]) -> list[Done]:
    calls = {call["id"]: call for item in items for call in item.get("calls", [])}
    return [
        Done(call["name"], parsed(call["arguments"]), parsed(item["content"]), item.get("ok", True))
        for item in items
        if item["role"] == "tool" and (call := calls.get(item.get("call_id", "")))
    ]


def parsed(text: str) -> Json:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):  # A language model wrote it.
        return {}
    return value if isinstance(value, dict) else {}


def where(column: str, op: str, value: Any) -> Json:
    return {"column": column, "op": op, "value": value}


def with_items(found: Json, lines: Json) -> list[Order]:
    orders = {row["order_id"]: Order.model_validate(row) for row in found["rows"]}
    for row in lines["rows"]:
        if row["order_id"] in orders and (line := Line.model_validate(row)).name:
            orders[row["order_id"]].items.append(line)
    return list(orders.values())


class Desk:
    def __init__(self, turn: Turn) -> None:
        self.tools = {tool.name for tool in turn.tools}
        self.done = exchanges_in(turn.current)
        self.done_by_others = exchanges_in([item for item in turn.current if item.get("source") != BUILT_IN])

    def results(self, *wanted: tuple[str, Json], quiet: bool = False) -> list[Done]:
        found = [
            next((done for done in self.done if (done.name, done.arguments) == call), None) for call in wanted
        ]
        if missing := [call for call, done in zip(wanted, found, strict=True) if done is None]:
            raise Pending([
                Call(id="", name=name, arguments=json.dumps(arguments), quiet=quiet)
                for name, arguments in missing
            ])  # fmt: skip
        return [done for done in found if done]

    def outputs(self, *wanted: tuple[str, Json], quiet: bool = False) -> list[Json]:
        results = self.results(*wanted, quiet=quiet)
        if failed := next((done for done in results if not done.ok), None):
            raise ToolRefused(failed.output.get("error", ""))
        return [done.output for done in results]

    def call(self, name: str, **arguments: Any) -> Json:
        return self.outputs((name, arguments))[0]

    def get_orders(self, numbers: Sequence[str], *, quiet: bool = False) -> list[Order]:
        calls = [("get_order", {"order_number": number}) for number in numbers]
        return [Order.model_validate(output) for output in self.outputs(*calls, quiet=quiet)]

    def try_orders(self, numbers: Sequence[str], *, quiet: bool = False) -> list[Order | None]:
        results = self.results(*(("get_order", {"order_number": number}) for number in numbers), quiet=quiet)
        return [Order.model_validate(done.output) if done.ok else None for done in results]

    def find_orders(self, query: Json, *, quiet: bool = True) -> tuple[list[Order], bool]:
        """Orders with their items, and whether there are more."""
        [found] = self.outputs(("query_orders", ORDERS | query), quiet=quiet)
        if not found["rows"]:
            return [], False
        filters = [where("order_id", "in", [row["order_id"] for row in found["rows"]])]
        [lines] = self.outputs(("query_orders", LINES | {"filters": filters}), quiet=True)
        return with_items(found, lines), found["truncated"]

    def recent_orders(self) -> list[Order]:
        """Both queries go at once, because a run has only so many steps."""
        calls = ("query_orders", ORDERS | {"limit": RECENT}), ("query_orders", LINES)
        return with_items(*self.outputs(*calls, quiet=True))

    def search_products(self, query: str) -> list[Product]:
        return [
            Product.model_validate(row) for row in self.call("search_products", query=query[:200])["products"]
        ]

    def search_help(self, query: str) -> list[Passage]:
        return [
            Passage.model_validate(row) for row in self.call("search_help", query=query[:200])["passages"]
        ]
