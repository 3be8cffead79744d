"""What the run loop and every kind of language model agree on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, Protocol, TypedDict

from agent.tools.registry import Tool
from orders.shops.actor import Actor

BUILT_IN = "built-in"


class Call(TypedDict):
    id: str  # unique within its conversation; the run loop fills in a blank one
    name: str
    arguments: str  # JSON, as the model wrote it
    quiet: NotRequired[bool]  # a look-up that draws no cards


class Item(TypedDict):
    """One step of a conversation. A `context` item holds what was said while staff had the chat."""

    role: Literal["user", "assistant", "tool", "context"]
    content: str  # for a tool, its output as JSON; a failure is {"error": "..."}
    calls: NotRequired[list[Call]]  # assistant
    source: NotRequired[str]  # assistant: which model wrote it
    extras: NotRequired[dict[str, Any]]  # assistant: given back to the same source, and never shown
    call_id: NotRequired[str]  # tool
    name: NotRequired[str]  # tool
    ok: NotRequired[bool]  # tool


@dataclass(slots=True)
class Turn:
    actor: Actor
    tools: Sequence[Tool]
    earlier: list[Item]  # whole turns, oldest first
    current: list[Item]  # one or more user messages, then this turn's calls and results so far


@dataclass(slots=True)
class Reply:
    """Calls to make, or else the answer."""

    text: str = ""
    calls: list[Call] = field(default_factory=list)
    extras: dict[str, Any] = field(default_factory=dict)
    suggestions: list[str] = field(default_factory=list)  # quick replies, sent as they read
    input_tokens: int = 0
    output_tokens: int = 0

    def as_item(self, source: str) -> Item:
        item: Item = {"role": "assistant", "content": self.text, "source": source}
        if self.calls:
            item["calls"] = self.calls
        if self.extras:
            item["extras"] = self.extras
        return item


class LlmFailure(Exception):
    """The model gave no usable reply. The text is for the operator, never the customer."""

    def __init__(self, reason: str, *, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after  # None when trying again cannot help


class Llm(Protocol):
    source: str

    async def reply(self, turn: Turn, on_text: Callable[[str], None]) -> Reply: ...
