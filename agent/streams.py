"""What a client hears while it waits for an answer, or watches a conversation."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from typing import Any

import orjson
from django.http import StreamingHttpResponse
from django.utils import translation
from django.utils.translation import gettext as _

from agent import events, supervisor
from agent.conversations import one_of, post_message
from agent.events import Event
from agent.models import Conversation
from agent.runs import stored_done_event
from agent.threads import in_db_thread
from agent.timeline import present
from orders.shops.actor import Actor
from orders.shops.errors import RateLimited, Refusal

RECHECK_SECONDS = 3
HEARTBEAT_SECONDS = 20
MAX_WAIT_SECONDS = 600
CLOSING_SECONDS = 10
MAX_STREAM_SECONDS = 1800
MAX_STREAMS_PER_ACTOR = 2_000
MAX_STREAMS = 20_000
PAGE = 200
PASSING_EVENTS = ("delta", "reset", "tool")
HEARTBEAT: Event = {"type": "heartbeat"}

_open_streams: dict[str, int] = {}


async def send_message(actor: Actor, conversation_id: Any, content: str) -> AsyncGenerator[Event, None]:
    """Yields `accepted` or raises a refusal; then the events of the run that answers, up to `done`."""
    with events.listening(conversation_id) as listener:
        message_id, is_running = await accept_message(actor, conversation_id, content)
        yield {"type": "accepted", "message_id": message_id}
        recheck, deadline = not is_running, time.monotonic() + MAX_WAIT_SECONDS
        while time.monotonic() < deadline:
            if recheck and (done := await in_db_thread(stored_done_event, message_id, actor.shop)):
                yield done
                return
            event = await listener.next(RECHECK_SECONDS)
            if event is events.CLOSING:  # Say that the message is kept, before the server drops the call.
                deadline = min(deadline, time.monotonic() + CLOSING_SECONDS)
            recheck = event is None or event["type"] == "stopped"
            if event is None:
                yield HEARTBEAT
            elif event.get("answers", 0) >= message_id:
                yield event
                if event["type"] == "done":
                    return


async def accept_message(actor: Actor, conversation_id: Any, content: str) -> tuple[int, bool]:
    """Store the message. Return its id, and whether it began a run."""

    async def accept() -> tuple[int, bool]:
        message, live = await in_db_thread(post_message, actor, conversation_id, content)
        if live:
            supervisor.launch(live)
        return message.pk, live is not None

    # Once the message is stored, its run must start even if the client has gone.
    return await asyncio.shield(accept())


async def watch(
    actor: Actor, authenticate: Callable[[], Actor], conversation_id: Any, after: int
) -> AsyncIterator[Event]:
    """Yields `state` or raises a refusal; then each stored message after `after`, and live events."""
    key = f"{actor.shop.pk}:{actor.key}"
    if _open_streams.get(key, 0) >= MAX_STREAMS_PER_ACTOR or _open_streams.get("", 0) >= MAX_STREAMS:
        raise RateLimited(_("Too many chats are open at once."))
    _count_stream(key, +1)
    try:
        with events.listening(conversation_id) as listener:
            known: Event | None = None
            event: Event | None = events.CHANGED
            deadline = time.monotonic() + MAX_STREAM_SECONDS
            while event is not events.CLOSING and time.monotonic() < deadline:
                if event and event["type"] in PASSING_EVENTS:
                    if known and known["running"]:  # A reply under way is dropped when a person takes over.
                        yield event
                else:
                    state, messages = await in_db_thread(_catch_up, authenticate, conversation_id, after)
                    if state != known:
                        yield (known := state)
                    for message in messages:
                        after = message["id"]
                        yield {"type": "message", **message}
                    if len(messages) == PAGE:
                        continue
                    if event is None:
                        yield HEARTBEAT
                event = await listener.next(HEARTBEAT_SECONDS)
    finally:
        _count_stream(key, -1)


def _catch_up(
    authenticate: Callable[[], Actor], conversation_id: Any, after: int
) -> tuple[Event, list[Event]]:
    actor = authenticate()  # Each time, so that signing out or revoking a token ends the stream.
    conversation = one_of(Conversation.objects.visible_to(actor).only("state", "is_running"), conversation_id)
    messages = list(conversation.messages.filter(pk__gt=after).order_by("id")[:PAGE])
    state = {"type": "state", "state": conversation.state, "running": conversation.is_running}
    with translation.override(actor.shop.language):
        return state, present(messages, actor.shop)


def _count_stream(key: str, change: int) -> None:
    for name in (key, ""):
        _open_streams[name] = _open_streams.get(name, 0) + change
        if not _open_streams[name]:
            del _open_streams[name]


async def event_stream(source: AsyncIterator[Event]) -> StreamingHttpResponse:
    """A refusal before the first event is an ordinary error response."""
    first = await anext(source)

    async def encoded() -> AsyncIterator[bytes]:
        yield _encode(first)
        try:
            async for event in source:
                yield _encode(event)
        except Refusal:
            return  # The client reconnects, and is told why then.

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(encoded(), content_type="text/event-stream", headers=headers)


def _encode(event: Event) -> bytes:
    if event is HEARTBEAT:
        return b":\n\n"
    event_id = b"id: %d\n" % event["id"] if event["type"] == "message" else b""
    return b"%sevent: %s\ndata: %s\n\n" % (event_id, event["type"].encode(), orjson.dumps(event))
