"""Sample conversations. The words are written here; the tool calls, and what they store, are real."""

from decimal import Decimal
from typing import Any

import orjson

from agent.conversations import post_message, start_conversation
from agent.llm.base import Call, Reply
from agent.runs import finish_run, make_call
from approvals.models import RefundRequest, RefundStatus
from orders.models import Order
from orders.shops.actor import Actor
from orders.shops.money import format_money, to_minor


class SampleChat:
    def __init__(self, order: Order) -> None:
        assert order.customer_id
        self.order, self.actor = order, Actor.for_customer(order.shop, order.customer_id)
        self.conversation = start_conversation(self.actor)

    def look_up(self, said: str, answer: str, *, number: str = "") -> None:
        self._turn(said, "get_order", {"order_number": number or self.order.number}, answer)

    def request_refund(self, said: str, amount: Decimal, reason: str, note: str) -> RefundRequest:
        arguments = {"order_number": self.order.number, "amount": str(amount), "reason": reason, "note": note}
        shown = format_money(to_minor(amount, self.order.currency), self.order.currency)
        self._turn(said, "request_refund", arguments, f"I've requested **{shown}** back for you.")
        return self.order.refunds.filter(
            status__in=[RefundStatus.PENDING_APPROVAL, RefundStatus.APPROVED]
        ).get()

    def _turn(self, said: str, tool: str, arguments: dict[str, Any], answer: str) -> None:
        _message, live = post_message(self.actor, self.conversation.pk, said)
        assert live
        call: Call = {
            "id": f"call_{live.run.pk}",
            "name": tool,
            "arguments": orjson.dumps(arguments).decode(),
        }
        live.run.source = "sample"
        live.items.append({"role": "assistant", "content": "", "calls": [call]})
        make_call(live, call)
        live.items.append({"role": "assistant", "content": answer})
        finish_run(live, Reply(answer))
