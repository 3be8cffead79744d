"""Live events of a conversation: within this process, and through Redis to the others.

Events are hints. Whatever must not be lost is a row, and a listener that is woken reads it from there.
"""

import asyncio
import logging
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

import orjson
from django.conf import settings
from django.db import transaction

if TYPE_CHECKING:
    import redis

log = logging.getLogger(__name__)

Event = dict[str, Any]
CHANGED: Event = {"type": "changed"}
CLOSING: Event = {"type": "closing"}
CHANNEL = "countersign:events"
MAX_QUEUED_EVENTS = 5_000
PROCESS = uuid.uuid4().hex

_listeners: dict[str, set["Listener"]] = {}


class Listener:
    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.queue: asyncio.Queue[Event] = asyncio.Queue()

    def put(self, event: Event) -> None:
        if self.queue.qsize() >= MAX_QUEUED_EVENTS:
            return  # A stalled reader catches up from the database.
        if asyncio._get_running_loop() is self.loop:
            self.queue.put_nowait(event)
        else:
            with suppress(RuntimeError):  # Its loop has closed.
                self.loop.call_soon_threadsafe(self.queue.put_nowait, event)

    async def next(self, seconds: float) -> Event | None:
        if not self.queue.empty():
            return self.queue.get_nowait()
        try:
            async with asyncio.timeout(seconds):
                return await self.queue.get()
        except TimeoutError:
            return None


@contextmanager
def listening(conversation_id: Any) -> Iterator[Listener]:
    key, listener = str(conversation_id), Listener()
    _listeners.setdefault(key, set()).add(listener)
    try:
        yield listener
    finally:
        _listeners[key].discard(listener)
        if not _listeners[key]:
            del _listeners[key]


def publish(conversation_id: Any, event: Event) -> None:
    """Safe from any thread or process, and never blocks."""
    key = str(conversation_id)
    _deliver(key, event)
    if settings.REDIS_URL:
        client, sender = _redis_sender()
        sender.submit(client.publish, CHANNEL, orjson.dumps([PROCESS, key, event]))


def publish_on_commit(conversation_id: Any, event: Event = CHANGED) -> None:
    transaction.on_commit(lambda: publish(conversation_id, event))


def tell_all_listeners(event: Event) -> None:
    for key in list(_listeners):
        _deliver(key, event)


async def relay_from_redis() -> None:
    """Runs for as long as the web process does."""
    import redis.asyncio

    while True:
        try:
            async with (
                redis.asyncio.from_url(
                    settings.REDIS_URL, socket_keepalive=True, socket_timeout=None
                ) as client,
                client.pubsub() as subscription,
            ):
                await subscription.subscribe(CHANNEL)
                async for message in subscription.listen():
                    if message["type"] == "subscribe":
                        tell_all_listeners(CHANGED)  # They may have missed something meanwhile.
                    elif message["type"] == "message":
                        origin, key, event = orjson.loads(message["data"])
                        if origin != PROCESS:
                            _deliver(key, event)
        except (redis.RedisError, OSError) as error:
            log.warning("Live events cannot reach Redis: %s", error)
        await asyncio.sleep(1)


def _deliver(key: str, event: Event) -> None:
    for listener in tuple(_listeners.get(key, ())):
        listener.put(event)


@cache
def _redis_sender() -> tuple["redis.Redis", ThreadPoolExecutor]:
    import redis  # Every command loads this module, and few of them need Redis.

    # One thread keeps the events in order.
    client = redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2, retry=None)
    return client, ThreadPoolExecutor(1, "agent-events")
