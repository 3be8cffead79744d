"""What a tool is."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict
from pydantic.json_schema import GenerateJsonSchema

from orders.shops.actor import Actor, ActorKind


class Risk(StrEnum):
    READ = "read"
    WRITE = "write"  # rate-limited
    HIGH = "high"  # rate-limited, and only ever creates a stored request


class ToolInput(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)


@dataclass(frozen=True, slots=True)
class ToolContext:
    """What the server knows of a call. None of it comes from the model."""

    actor: Actor
    channel: str  # chat, api or mcp
    conversation_id: Any = None
    run_id: int | None = None
    idempotency_key: str | None = None
    earlier_calls: tuple[str, ...] = ()  # names of the tools that this run has called


@dataclass(slots=True)
class ToolResult:
    output: dict[str, Any]
    cards: list[dict[str, Any]] = field(default_factory=list)
    refund_id: Any = None


class CompactSchema(GenerateJsonSchema):
    """Titles only repeat the names, and every model call would pay for them."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    input_model: type[BaseModel]
    risk: Risk
    audience: frozenset[ActorKind]
    handler: Callable[[ToolContext, Any], ToolResult]
    allowance: str  # write tools with the same allowance share their rate limits
    is_slow: bool  # kept off the database thread that chats share

    @cached_property
    def parameters(self) -> dict[str, Any]:
        return self.input_model.model_json_schema(schema_generator=CompactSchema)

    @cached_property
    def definition(self) -> dict[str, Any]:
        # `strict` would make every optional argument required, and models then invent values for them.
        return {
            "name": self.name,
            "description": self.description,
            "parameters": self.parameters,
            "strict": False,
        }


def tool(
    risk: Risk, *audience: ActorKind, description: str = "", allowance: str = "writes", is_slow: bool = False
) -> Callable[[Callable[[ToolContext, Any], ToolResult]], Tool]:
    """Make a tool of `handler(ctx, args)`: the type of `args` is its schema, the docstring its prompt."""

    def build(handler: Callable[[ToolContext, Any], ToolResult]) -> Tool:
        text = description or " ".join((inspect.getdoc(handler) or "").split())
        input_model = get_type_hints(handler)["args"]
        return Tool(
            handler.__name__, text, input_model, risk, frozenset(audience), handler, allowance, is_slow
        )

    return build
