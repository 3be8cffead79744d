"""A scripted model that makes the tool call that a message asks for, and often fails."""

import random
import re
import threading
from collections import Counter, deque

from tests.fakes.llm import FakeLlm, Says, Wire, calls, chunk

FAULT_RATE = 0.08
TIMEOUT_SECONDS = 5
ANSWER = "Here is what I found, in **Markdown**, and long enough to arrive in several pieces."
FAULTS = ("500", "429", "400", "cut", "ends early", "error event", "not JSON", "silence", "bad arguments")


class UnreliableModel(FakeLlm):
    request_queue_size = 128

    def __init__(self, seed):
        super().__init__()
        self.random, self.drawn = random.Random(seed), Counter()
        self.requests, self.otherwise = deque(maxlen=1), self.reply

    def reply(self, request):
        last = request["messages"][-1]
        events = (Says(ANSWER) if last["role"] == "tool" else call_for(last["content"])).wire("").events
        if self.random.random() >= FAULT_RATE:
            return Wire(events)
        fault = self.random.choice(FAULTS)
        self.drawn[fault] += 1
        match fault:
            case "cut" | "ends early":
                return Wire(events[:1], cut=fault == "cut")
            case "error event":
                return Wire([chunk(content="Half"), {"error": {"message": "Upstream failed."}}])
            case "not JSON":
                return Wire([b"data: {<html>\n\n"])
            case "silence":
                return Wire([events[0], threading.Event()], cut=True)
            case "bad arguments":
                return Says(calls=(("get_order", '{"order_number": ['),))
        return Wire(status=int(fault), body={"error": {"message": "Not now."}})


def call_for(message):
    if wanted := re.search(r"refund of ([\d.]+) on order (\w+)", message):
        return calls("request_refund", order_number=wanted[2], amount=wanted[1], reason="damaged")
    if wanted := re.search(r"order (\w+)", message):
        return calls("get_order", order_number=wanted[1])
    if "sell" in message:
        return calls("search_products", query=message)
    return calls("query_orders", select_columns=["order_id", "total", "status"])
