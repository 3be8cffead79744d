import json
from itertools import count

import pytest

from agent.builtin.dialogue import respond
from agent.knowledge.tasks import update_search_now
from agent.llm.base import BUILT_IN, Turn
from agent.tools import tools_for
from agent.tools.execution import run_tool
from agent.tools.registry import ToolContext
from tests.factories import as_customer, make_order, make_product

call_ids = count()


class Talk:
    """The run loop in miniature, with the real tools."""

    def __init__(self, actor):
        self.actor, self.earlier, self.calls, self.suggestions = actor, [], [], []

    def step(self, name, arguments, source=BUILT_IN):
        call = {"id": f"call_{next(call_ids)}", "name": name, "arguments": arguments}
        done = run_tool(ToolContext(self.actor, "chat"), name, arguments)
        self.calls.append((name, json.loads(arguments)))
        return [
            {"role": "assistant", "content": "", "calls": [call], "source": source},
            {"role": "tool", "call_id": call["id"], "name": name, "content": done.output_json, "ok": done.ok},
        ]

    def say(self, *texts, begun_with=()):
        current = [*({"role": "user", "content": text} for text in texts), *begun_with]
        for _attempt in range(8):
            reply = respond(Turn(self.actor, tools_for(self.actor), self.earlier, current))
            if not reply.calls:
                extras = json.loads(json.dumps(reply.extras))
                answer = {"role": "assistant", "content": reply.text, "source": BUILT_IN, "extras": extras}
                self.earlier += [*current, answer]
                self.suggestions = reply.suggestions
                return reply.text
            for call in reply.calls:
                current += self.step(call["name"], call["arguments"])
        raise AssertionError(f"No answer to {texts} within a run's model calls.")

    def through(self, script):
        """Say each part of "one | two | three", and return the last reply."""
        return [self.say(text.strip()) for text in script.split("|")][-1]

    def made(self, name):
        return [arguments for called, arguments in self.calls if called == name]

    @property
    def requests(self):
        return [(one["order_number"], one["amount"], one["reason"]) for one in self.made("request_refund")]


@pytest.fixture
def orders(ada):
    lines = [("Stoneware Mug", 3, 1_400), ("Brass Desk Lamp", 1, 8_900), ("Chef's Knife", 1, 4_800)]
    phones = make_product(ada.shop, "Aria Q7", category="Headphones", description="Wireless headphones.")
    return [
        make_order(ada, "1001", 17_900, lines=lines, days_ago=9),
        make_order(
            ada,
            "1002",
            24_000,
            lines=[(phones, 1, 24_000)],
            days_ago=5,
            status="shipped",
            tracking_number="TRK2",
        ),
    ]


@pytest.fixture
def talk(ada, orders, embedding_model):
    update_search_now(ada.shop)
    return Talk(as_customer(ada))


@pytest.fixture
def no_embeddings(settings, tmp_path):
    settings.EMBEDDING_MODEL = str(tmp_path / "missing")
