"""The tool loop: ask the model, make its calls, and repeat until it answers."""

import asyncio
import logging
import uuid

from django.conf import settings
from django.utils.translation import gettext as _

from agent import events
from agent.builtin.intents import asks_for_person
from agent.llm import builtin, provider
from agent.llm.base import Call, Llm, LlmFailure, Reply, Turn
from agent.pacing import PacedText
from agent.runs import (
    LiveRun,
    abandon_calls,
    finish_run,
    make_call,
    make_write_call,
    tokens_used_today,
    unanswered_calls,
)
from agent.threads import in_db_thread
from agent.tools import TOOLS, tools_for
from agent.tools.execution import thread_for
from agent.tools.registry import Risk
from orders.shops.text import storable

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 4
RUN_SECONDS_IN_TIMEOUTS = 3  # A read timeout restarts with each chunk, so the whole run has a deadline too.
MAX_RETRY_SECONDS = 5


async def execute(live: LiveRun) -> LiveRun | None:
    """Take a run to its end, and return the one that follows it."""
    done, following = await in_db_thread(finish_run, live, await Loop(live).answer())
    events.publish(live.run.conversation_id, done)
    return following


class Loop:
    def __init__(self, live: LiveRun) -> None:
        self.live = live
        self.turn = Turn(live.actor, tools_for(live.actor), live.earlier, live.items)
        self.llm: Llm = provider.configured_llm() or builtin.ASSISTANT
        self.preface = ""
        self.calls_left = settings.MODEL_CALLS_PER_RUN - live.run.model_calls
        self.deadline = (
            asyncio.get_running_loop().time() + RUN_SECONDS_IN_TIMEOUTS * settings.LLM_TIMEOUT_SECONDS
        )

    async def answer(self) -> Reply:
        if self.live.run.attempts > MAX_ATTEMPTS:
            return self.give_up(_("Sorry, something went wrong on our side. Please send that again."))
        await self.choose_llm()
        while True:
            for call in unanswered_calls(self.live.items):
                await self.make(call)
            if self.calls_left <= 0:
                return self.give_up(
                    _("Sorry, I could not do that in the steps I am allowed. Please ask it another way.")
                )
            reply = await self.ask()
            self.record(reply)
            if not reply.calls:
                return reply

    async def choose_llm(self) -> None:
        if self.llm is builtin.ASSISTANT:
            return
        actor, budget = self.live.actor, self.live.actor.shop.daily_token_budget
        asked = (item["content"] for item in self.live.items if item["role"] == "user")
        if not actor.member and any(map(asks_for_person, asked)):
            self.llm = builtin.ASSISTANT  # A request for a person must not depend on a model's goodwill.
        elif budget is not None and await in_db_thread(tokens_used_today, actor.shop) >= budget:
            self.fall_back(
                "The shop's daily token budget is used up.",
                _("Our AI assistant has reached its limit for today, so a simpler one is answering."),
            )

    async def ask(self) -> Reply:
        self.calls_left -= 1
        self.live.run.model_calls += 1
        if self.llm is not builtin.ASSISTANT:
            try:
                async with asyncio.timeout_at(self.deadline):
                    return await self.ask_provider()
            except (LlmFailure, TimeoutError) as failure:
                self.fall_back(
                    str(failure) or "The run took too long.",
                    _("Our AI assistant is not available right now, so a simpler one is answering."),
                )
        reply = await self.stream_reply()
        if self.preface and not reply.calls:
            reply.text = f"{self.preface}\n\n{reply.text}"
        return reply

    async def ask_provider(self) -> Reply:
        try:
            return await self.stream_reply()
        except LlmFailure as failure:
            if failure.retry_after is None or failure.retry_after > MAX_RETRY_SECONDS:
                raise
            log.warning("Asking the language model again: %s", failure)
            self.tell("reset")
            await asyncio.sleep(failure.retry_after)
        return await self.stream_reply()

    async def stream_reply(self) -> Reply:
        text = PacedText(lambda words: self.tell("delta", text=words))
        try:
            return await self.llm.reply(self.turn, text.add)
        finally:
            text.flush()

    def fall_back(self, reason: str, preface: str) -> None:
        log.error("The built-in assistant is answering: %s", reason)
        self.tell("reset")
        self.live.run.failure = storable(reason)[:500]
        self.llm, self.preface = builtin.ASSISTANT, preface
        self.calls_left = settings.MODEL_CALLS_PER_RUN

    async def make(self, call: Call) -> None:
        tool = TOOLS.get(call["name"])
        self.tell("tool", name=tool.name if tool else "")
        if tool and tool.risk != Risk.READ:
            await in_db_thread(make_write_call, self.live, call)
        else:
            await thread_for(self.live.actor, call["name"])(make_call, self.live, call)

    def record(self, reply: Reply) -> None:
        run = self.live.run
        run.source = self.llm.source
        run.input_tokens += reply.input_tokens
        run.output_tokens += reply.output_tokens
        reply.text = storable(reply.text)
        if reply.calls:
            give_unique_ids(reply.calls, self.turn)
        self.live.items.append(reply.as_item(run.source))

    def give_up(self, text: str) -> Reply:
        abandon_calls(self.live.items)
        self.live.items.append({"role": "assistant", "content": text})
        return Reply(text)

    def tell(self, kind: str, **details: str) -> None:
        events.publish(self.live.run.conversation_id, {"type": kind, "answers": self.live.answers, **details})


def give_unique_ids(calls: list[Call], turn: Turn) -> None:
    """Servers leave ids out, repeat them, or start again each round."""
    taken = {item.get("call_id") for item in (*turn.earlier, *turn.current)}
    for call in calls:
        if not call["id"] or call["id"] in taken:
            call["id"] = f"call_{uuid.uuid4().hex[:24]}"
        taken.add(call["id"])
