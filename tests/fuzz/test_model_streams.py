"""Whatever a model server sends, the run gets a failure or a reply that it can store and send back."""

import asyncio
import json
from contextlib import suppress
from itertools import pairwise

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.llm.base import LlmFailure, Turn
from agent.llm.chat import ChatCompletions
from agent.llm.remote import EventDecoder
from agent.llm.responses import Responses
from tests.fakes.llm import Says, chunk
from tests.fuzz.inputs import any_json, damaged, fuzzing

REPLY = Says("Voilà, ça y est 😀", (("get_order", {"order_number": "1"}), ("search_help", {"query": "é"})))
FIELDS = ["type", "content", "text", "message", "function_call", "id", "name", "arguments", "index", "error"]
THINKING = chunk(reasoning_content="Hm.", reasoning_details=[{"text": "Hm."}], extra_content={"id": "x"})
PROTOCOLS = pytest.mark.parametrize("protocol", [ChatCompletions, Responses])


def events_of(protocol):
    events = [event for event in REPLY.wire(protocol.path).events if isinstance(event, dict)]
    return json.loads(json.dumps([THINKING, *events] if protocol is ChatCompletions else events))


def encoded(events, newline="\n"):
    return "".join(f"data: {json.dumps(e, ensure_ascii=False)}{newline * 2}" for e in events).encode()


def places_in(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


def read(protocol, chunks):
    class Recorded(protocol):
        async def batches(self, body):
            decoder = EventDecoder()
            for piece in [*chunks, b"\n\n"]:
                yield decoder.feed(piece)

    return asyncio.run(Recorded("", "model").exchange({"input": []}, lambda text: None))


def check_usable(protocol, stream, actor):
    with suppress(LlmFailure):
        reply, llm = read(protocol, [stream]), protocol("", "model")
        assert all(isinstance(part, str) for call in reply.calls for part in [reply.text, *call.values()])
        stored = orjson.loads(orjson.dumps([reply.as_item(llm.source)]))
        assert orjson.dumps(llm.request(Turn(actor, [], stored, [])))


@PROTOCOLS
@fuzzing(20)
@given(cuts=st.lists(st.integers(0, 2000), max_size=20), newline=st.sampled_from(["\n", "\r\n"]))
def test_a_reply_is_the_same_however_the_network_divides_it(protocol, cuts, newline):
    stream = encoded(events_of(protocol), newline)

    reply = read(protocol, [stream[start:end] for start, end in pairwise([0, *sorted(cuts), None])])

    assert reply.text == REPLY.text
    assert tuple((call["name"], json.loads(call["arguments"])) for call in reply.calls) == REPLY.calls


@PROTOCOLS
@fuzzing(40)
@given(changes=st.lists(st.tuples(st.integers(0, 999), any_json(FIELDS)), min_size=1, max_size=2))
def test_events_with_any_value_in_any_place(protocol, owner, changes):
    events = events_of(protocol)
    for position, value in changes:
        places = list(places_in(events))
        container, key = places[position % len(places)]
        container[key] = json.loads(json.dumps(value))

    check_usable(protocol, encoded(events), owner)


@PROTOCOLS
@fuzzing(20)
@given(data=st.data())
def test_damaged_bytes(protocol, owner, data):
    patches = st.sampled_from([b"", b"\n", b"\n\n", b"data:", b"\xff", b"\\ud800", b"\\u0000", b"[" * 300])

    check_usable(protocol, data.draw(damaged([encoded(events_of(protocol))], patches)), owner)
