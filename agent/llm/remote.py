"""What both OpenAI protocols share: the SDK's client, the event stream, and what counts as a failure.

Bodies go to the SDK as bytes and come back as bytes. Its typed layer costs more than the rest of a turn.
"""

import asyncio
import hashlib
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

import aiohttp
import httpx2
import openai
import orjson
from django.conf import settings

from agent.llm.base import Call, Item, LlmFailure, Reply, Turn
from agent.models import parsed_or_text

Json = dict[str, Any]

MAX_STREAM_BYTES = 30_000_000
MAX_TEXT_CHARACTERS = 50_000
MAX_CALLS = 32
RETRY_SECONDS = 0.5
# After this many failures in a row, customers do not wait for the provider for a while.
FAILURES_BEFORE_REST = 10
REST_SECONDS = 20


class Reading(ABC):
    """Builds one reply from a stream of events."""

    @abstractmethod
    def add(self, event: Json) -> str:
        """Return any text for the user that the event carries."""

    @abstractmethod
    def reply(self) -> Reply: ...


class RemoteLlm(ABC):
    path: str

    def __init__(self, base_url: str, model: str) -> None:
        self.base_url, self.model = base_url or "https://api.openai.com/v1", model
        # An address can hold a credential, so only a hash of it is stored with replies.
        self.source = f"{model}@{hashlib.sha256(f'{self.base_url}{self.path}'.encode()).hexdigest()[:8]}"
        self.clients: dict[asyncio.AbstractEventLoop, openai.AsyncOpenAI] = {}
        self.failures, self.rest_until = 0, 0.0

    @abstractmethod
    def request(self, turn: Turn) -> Json: ...

    @abstractmethod
    def reading(self) -> Reading: ...

    def own_extras(self, item: Item) -> Json:
        """Another provider or model would refuse them."""
        return item.get("extras", {}) if item.get("source") == self.source else {}

    async def reply(self, turn: Turn, on_text: Callable[[str], None]) -> Reply:
        if time.monotonic() < self.rest_until:
            raise LlmFailure("The provider has failed repeatedly, and is being left alone for a moment.")
        try:
            reply = await self.exchange(self.request(turn), on_text)
        except LlmFailure:
            self.failures += 1
            if self.failures >= FAILURES_BEFORE_REST:
                self.rest_until = time.monotonic() + REST_SECONDS
            raise
        self.failures = 0
        return reply

    async def exchange(self, body: Json, on_text: Callable[[str], None]) -> Reply:
        reading, written = self.reading(), 0
        try:
            async with aclosing(self.batches(body)) as batches:
                async for batch in batches:
                    if text := "".join([reading.add(event) for event in batch]):
                        if (written := written + len(text)) > MAX_TEXT_CHARACTERS:
                            raise LlmFailure("The reply was too long.")
                        on_text(text)
            reply = reading.reply()
            orjson.dumps([[[[reply.extras]]]])  # orjson reads deeper nesting than it can store or send back.
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise LlmFailure(f"The stream did not follow the protocol: {error!r}") from error
        if len(reply.calls) > MAX_CALLS:
            raise LlmFailure(f"The reply had more than {MAX_CALLS} tool calls.")
        if not reply.calls and not reply.text.strip():
            raise LlmFailure("The reply was empty.", retry_after=0)
        return reply

    async def batches(self, body: Json) -> AsyncGenerator[list[Json], None]:
        """The events of each network read together, so that a burst is passed on as one."""
        try:
            response = await self.client().post(
                self.path, content=orjson.dumps(body), cast_to=httpx2.Response, stream=True
            )
            assert isinstance(response, httpx2.Response)
            async with aclosing(response):
                decoder = EventDecoder()
                async for chunk in response.aiter_bytes():
                    yield decoder.feed(chunk)
                yield decoder.feed(b"\n\n")
        except openai.APIStatusError as error:
            raise _status_failure(error) from error
        except (openai.APITimeoutError, httpx2.TimeoutException) as error:
            raise LlmFailure("The provider did not answer in time.") from error
        except (openai.APIError, httpx2.HTTPError, aiohttp.ClientError, OSError) as error:
            raise LlmFailure(f"The connection failed: {error!r}", retry_after=RETRY_SECONDS) from error

    def client(self) -> openai.AsyncOpenAI:
        loop = asyncio.get_running_loop()  # Its connections belong to one event loop.
        if loop not in self.clients:
            self.clients[loop] = openai.AsyncOpenAI(
                api_key=settings.OPENAI_API_KEY or "none",
                base_url=self.base_url,
                timeout=httpx2.Timeout(settings.LLM_TIMEOUT_SECONDS, connect=5),
                max_retries=0,  # The SDK would retry an empty account, and wait minutes on Retry-After.
                http_client=openai.DefaultAioHttpClient(),
            )
        return self.clients[loop]

    async def close(self) -> None:
        if client := self.clients.pop(asyncio.get_running_loop(), None):
            await client.close()


class EventDecoder:
    """Server-sent events whose data is JSON."""

    def __init__(self) -> None:
        self.unfinished = bytearray()
        self.data: list[bytes] = []
        self.size = 0

    def feed(self, chunk: bytes) -> list[Json]:
        self.size += len(chunk)
        if self.size > MAX_STREAM_BYTES:
            raise LlmFailure("The reply was too long.")
        self.unfinished += chunk
        if b"\n" not in chunk:
            return []
        *lines, self.unfinished = self.unfinished.split(b"\n")
        events = []
        for line in lines:
            if line.startswith(b"data:"):
                self.data.append(bytes(line[5:]))
            elif not line.strip() and self.data:
                payload, self.data = b"\n".join(self.data).strip(), []
                if payload and payload != b"[DONE]":
                    events.append(_parse(payload))
        return events


def _parse(payload: bytes) -> Json:
    try:
        event: Json = orjson.loads(payload)
    except orjson.JSONDecodeError as error:
        raise LlmFailure("The stream was cut, or is not JSON.", retry_after=RETRY_SECONDS) from error
    return event


def new_call(call_id: Any, name: Any, arguments: Any) -> Call:
    return {
        "id": str(call_id or "")[:200],
        "name": str(name or "unnamed")[:64],
        "arguments": str(arguments or ""),
    }


def replayable_arguments(call: Call) -> str:
    """Some servers parse the history, so one broken call would fail every later request."""
    if isinstance(parsed_or_text(call["arguments"]), dict):
        return call["arguments"]
    return orjson.dumps({"unreadable_arguments": call["arguments"][:500]}).decode()


def token_count(value: Any) -> int:
    return min(max(int(value or 0), 0), 10_000_000)


def stream_failure(error: Any) -> LlmFailure:
    """An error that came after HTTP 200."""
    is_final = "insufficient_quota" in str(error)
    return LlmFailure(
        f"The provider reported: {str(error)[:300]}", retry_after=None if is_final else RETRY_SECONDS
    )


def _status_failure(error: openai.APIStatusError) -> LlmFailure:
    if error.status_code == 402 or "insufficient_quota" in (error.type, error.code):
        return LlmFailure("The provider's account has no credit left.")
    if error.status_code == 401:
        return LlmFailure("The provider refused OPENAI_API_KEY.")  # Its own message quotes the key.
    reason = f"The provider answered {error.status_code} {error.code or ''}: {str(error.body)[:300]}"
    if error.status_code not in (408, 409, 429) and error.status_code < 500:
        return LlmFailure(reason)
    wait = error.response.headers.get("Retry-After", "")
    return LlmFailure(reason, retry_after=int(wait) if wait.isdecimal() else RETRY_SECONDS)
