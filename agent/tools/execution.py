"""The one function that runs a tool, whether the call comes from a chat, HTTP or MCP."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import orjson
from django.conf import settings
from django.db import transaction
from pydantic import ValidationError

from agent.models import ToolCall
from agent.threads import in_db_thread, in_slow_thread
from agent.tools import TOOLS, tools_for
from agent.tools.registry import Risk, Tool, ToolContext, ToolResult
from orders.shops import audit
from orders.shops.actor import Actor
from orders.shops.counters import within_rate
from orders.shops.errors import Forbidden, Invalid, NotFound, RateLimited, Refusal
from orders.shops.text import describe_invalid, storable

log = logging.getLogger(__name__)

MAX_ARGUMENT_CHARACTERS = 100_000
UNEXPECTED = "The tool failed because of a fault on our side. Tell the user, and do not try again."


@dataclass(frozen=True, slots=True)
class Called:
    status: int  # as in HTTP
    output: dict[str, Any]
    output_json: str
    cards: list[dict[str, Any]]

    @property
    def ok(self) -> bool:
        return self.status == 200


def run_tool(ctx: ToolContext, name: str, arguments: str) -> Called:
    """Check, validate, run and audit one call. `arguments` is JSON, as it was sent. This never raises."""
    tool = TOOLS.get(name)
    writes = tool is not None and tool.risk != Risk.READ
    # A write commits together with its record. A read may be slow, so it must not hold the write lock.
    with transaction.atomic() if writes else nullcontext():
        try:
            # A savepoint undoes a write that breaks off. A refusal leaves it whole, with its own audit rows.
            with transaction.atomic() if writes else nullcontext():
                status, result = _attempt(ctx, tool, name, arguments)
        except Exception:
            log.exception("The tool %s failed.", name)
            status, result = 500, ToolResult({"error": UNEXPECTED})
        called = Called(
            status, result.output, orjson.dumps(result.output, default=str).decode(), result.cards
        )
        _record(ctx, name, arguments, called, result.refund_id)
    return called


async def call_tool(ctx: ToolContext, name: str, arguments: str) -> Called:
    called: Called = await thread_for(ctx.actor, name)(run_tool, ctx, name, arguments)
    return called


def thread_for(actor: Actor, name: str) -> Callable[..., Awaitable[Any]]:
    is_slow = actor.sees_whole_shop or (name in TOOLS and TOOLS[name].is_slow)
    return in_slow_thread if is_slow else in_db_thread


def _attempt(ctx: ToolContext, tool: Tool | None, name: str, arguments: str) -> tuple[int, ToolResult]:
    try:
        if tool is None or ctx.actor.kind not in tool.audience:
            names = ", ".join(available.name for available in tools_for(ctx.actor))
            raise (Forbidden if tool else NotFound)(
                f"You have no tool “{name[:64]}”. Your tools are: {names}."
            )
        if tool.risk != Risk.READ:
            _check_write_limits(ctx, tool)
        return 200, tool.handler(ctx, _validate(tool, arguments))
    except Refusal as refusal:
        return refusal.status, ToolResult({"error": storable(str(refusal))})


def _check_write_limits(ctx: ToolContext, tool: Tool) -> None:
    writers = {
        one.name for one in TOOLS.values() if one.risk != Risk.READ and one.allowance == tool.allowance
    }
    if sum(name in writers for name in ctx.earlier_calls) >= settings.WRITE_CALLS_PER_RUN:
        raise RateLimited(
            f"One reply may make at most {settings.WRITE_CALLS_PER_RUN} such requests. Say what "
            "was done, and ask for another message for the rest."
        )
    key = f"{tool.allowance}:{ctx.actor.shop.pk}:{ctx.actor.key}"
    if not within_rate(key, limit=settings.WRITE_CALLS_PER_HOUR, seconds=3600):
        raise RateLimited(
            f"At most {settings.WRITE_CALLS_PER_HOUR} such requests can be made in an hour. Please try later."
        )


def _validate(tool: Tool, arguments: str) -> Any:
    if len(arguments) > MAX_ARGUMENT_CHARACTERS:
        raise Invalid(f"The arguments are too long: the limit is {MAX_ARGUMENT_CHARACTERS} characters.")
    try:
        return tool.input_model.model_validate_json(arguments)
    except ValidationError as error:
        raise Invalid(describe_invalid(error)) from error


def _record(ctx: ToolContext, name: str, arguments: str, called: Called, refund_id: Any) -> None:
    outcomes = {200: ToolCall.Outcome.OK, 400: ToolCall.Outcome.INVALID, 500: ToolCall.Outcome.FAILED}
    outcome = outcomes.get(called.status, ToolCall.Outcome.REFUSED)
    with transaction.atomic(savepoint=False):
        call = ToolCall.objects.create(
            shop_id=ctx.actor.shop.pk,
            conversation_id=ctx.conversation_id,
            run_id=ctx.run_id,
            customer_id=ctx.actor.customer_id,
            refund_id=refund_id,
            channel=ctx.channel,
            name=storable(name[:64]),
            arguments_json=storable(arguments[:MAX_ARGUMENT_CHARACTERS]),
            output_json=called.output_json if ctx.conversation_id or not called.ok else "",
            outcome=outcome,
        )
        tool_name = name if name in TOOLS else "unknown"  # An invented name could be anyone's words.
        audit.record(f"tool.{outcome}", actor=ctx.actor, target=call, tool=tool_name, channel=ctx.channel)
