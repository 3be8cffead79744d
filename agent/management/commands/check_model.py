import asyncio
import time
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from agent.llm.base import Item, Llm, LlmFailure, Turn
from agent.llm.provider import close_clients, configured_llm
from agent.loop import give_unique_ids
from agent.tools import tools_for
from orders.shops.actor import Actor
from orders.shops.models import Shop

ORDER = '{"order_id":"1042","status":"shipped","tracking_number":"TRK-90210"}'


class Command(BaseCommand):
    help = "Check that the configured language model answers, calls a tool, and accepts its result."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        llm = configured_llm()
        if llm is None:
            raise CommandError("No language model is set. Set OPENAI_API_KEY, or OPENAI_BASE_URL.")
        self.stdout.write(f"Asking {settings.OPENAI_MODEL} over the {settings.LLM_PROTOCOL} protocol.")
        try:
            asyncio.run(self.converse(llm))
        except LlmFailure as failure:
            raise CommandError(str(failure)) from failure

    async def converse(self, llm: Llm) -> None:
        """One made-up turn. No shop's data is read or sent."""
        actor = Actor.for_customer(Shop(name="Example Shop", currency="USD"), customer_id=1)
        items: list[Item] = [{"role": "user", "content": "Where is my order 1042?"}]
        turn, started = Turn(actor, tools_for(actor), [], items), time.monotonic()
        try:
            first = await llm.reply(turn, lambda text: None)
            self.stdout.write(f"It answers, in {time.monotonic() - started:.1f} s.")
            if not first.calls:
                raise CommandError(
                    f"It did not call a tool, but wrote: {first.text[:200]!r}. The model or its server must "
                    "have tool calling turned on; see docs/models.md."
                )
            self.stdout.write(
                f"It calls tools: {first.calls[0]['name']}({first.calls[0]['arguments'][:200]})"
            )
            give_unique_ids(first.calls, turn)
            items.append(first.as_item(llm.source))
            items += [{"role": "tool", "call_id": call["id"], "content": ORDER} for call in first.calls]
            second = await llm.reply(turn, lambda text: None)
            if second.calls:
                raise CommandError("Given the tool's result, it called a tool again. Try a stronger model.")
            self.stdout.write(f"It uses the result: {second.text[:200]}")
        finally:
            await close_clients()
