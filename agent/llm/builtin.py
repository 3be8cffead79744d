from collections.abc import Callable

from agent.builtin.dialogue import respond
from agent.llm.base import BUILT_IN, Reply, Turn
from agent.threads import in_slow_thread


class BuiltInAssistant:
    source = BUILT_IN

    async def reply(self, turn: Turn, on_text: Callable[[str], None]) -> Reply:
        reply = await in_slow_thread(respond, turn)
        if not reply.calls:
            on_text(reply.text)
        return reply


ASSISTANT = BuiltInAssistant()
