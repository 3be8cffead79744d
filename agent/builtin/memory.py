"""What the assistant carries from one reply to the next, in the `extras` of the stored reply."""

from decimal import Decimal
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, ValidationError

from agent.builtin.desk import exchanges_in
from agent.builtin.intents import Intent
from agent.llm.base import BUILT_IN, Item


class Question(StrEnum):
    ORDER = "order"
    PRODUCT = "product"
    ITEM = "item"
    QUANTITY = "quantity"
    REASON = "reason"
    CONFIRM_REFUND = "confirm_refund"
    CONFIRM_PERSON = "confirm_person"


class Draft(BaseModel):
    """A refund that is being put together."""

    order: str = ""
    amount: Decimal | None = None  # as the customer named it
    share: Decimal | None = None
    whole: bool = False
    is_unclear: bool = False  # the message named several amounts
    rivals: list[int] = []  # lines that fit the customer's words equally well
    items: dict[int, int | None] = {}  # how many of each line, by its place in the order
    reason: str | None = None
    said: list[str] = []  # kept here too, so that it outlasts a question about something else
    shown: Decimal | None = None  # the amount in the last confirmation, which is all that a yes can request
    currency: str = ""
    covers: str = ""  # the items in that confirmation


class Memory(BaseModel):
    asked: Question | None = None
    goal: Intent | None = None
    topic: str = ""
    said: list[str] = []  # the customer's messages towards this goal
    order: str = ""  # the order being talked about
    described: str = ""  # the last order that was set out in full
    orders: list[str] = []  # the last list of orders, as shown
    product: str = ""
    products: list[tuple[str, str]] = []  # the last list of products: ids and names
    draft: Draft | None = None
    more: dict[str, Any] | None = None  # the query for the rest of a list
    conditions: dict[str, tuple[list[dict[str, Any]], str]] = {}  # of the last list: filters and words
    summary: str = ""  # for staff, if the customer agrees to a person
    overdue: str = ""  # an order that they said has not arrived
    is_lost: bool = False  # the last message was not understood
    is_waiting: bool = False  # for a person

    def resume_draft(self) -> None:
        if self.draft and self.goal != Intent.REFUND:
            self.goal, self.topic, self.said = Intent.REFUND, "money_back", self.draft.said


def recall(earlier: list[Item]) -> Memory:
    """A question stands only while it is the last thing said: a yes to anyone else is never ours."""
    if earlier and earlier[-1].get("source") == BUILT_IN and not earlier[-1].get("calls"):
        try:
            return Memory.model_validate(earlier[-1].get("extras") or {})
        except ValidationError:
            return Memory()
    looked_up = [done.output for done in exchanges_in(earlier) if done.name == "get_order" and done.ok]
    return Memory(order=str(looked_up[-1].get("order_id", "")) if looked_up else "")
