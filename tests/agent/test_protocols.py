"""What real providers put on the wire."""

import json
import threading

import pytest

from agent.models import Run, ToolCall
from tests.fakes.llm import (
    COMPLETED,
    DONE,
    Says,
    Wire,
    call_item,
    calls,
    chunk,
    finish,
    fragment,
    item_done,
    text_item,
)
from tests.live import next_event

FIRST, SECOND = '{"order_number": "1001"}', '{"order_number": "1002"}'
FALLBACK = "not available right now"


def get_order(arguments, **fields):
    return fragment("get_order", arguments, **fields)


def error(status, **fields):
    return Wire(status=status, body={"error": {"message": "No.", **fields}}, headers={"Retry-After": "0"})


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    for module in ("remote", "chat", "responses"):
        monkeypatch.setattr(f"agent.llm.{module}.RETRY_SECONDS", 0)


def test_a_tool_turn_streams_and_records_its_tokens(either_protocol, chat, llm):
    llm.will(calls("get_order", order_number="#1001"), Says("It was **delivered**."))

    with chat.streaming("Where is 1001?") as stream:
        events = list(stream)

    assert "".join(event["text"] for event in events if event["type"] == "delta") == "It was **delivered**."
    assert events[-1]["tool_calls"] == [
        {"name": "get_order", "arguments": {"order_number": "#1001"}, "ok": True}
    ]
    assert events[-1]["message"]["html"] == "<p>It was <strong>delivered</strong>.</p>\n"
    assert events[-1]["message"]["cards"][0]["tracking_number"] == "TRK1"
    assert "TRK1" in json.dumps(llm.requests[1])
    assert Run.objects.values_list("model_calls", "input_tokens", "output_tokens").get() == (2, 200, 20)
    assert not {"temperature", "top_p", "max_tokens", "max_output_tokens"} & set(llm.requests[0])
    assert {tool.get("function", tool)["strict"] for tool in llm.requests[0]["tools"]} == {False}


PARALLEL_CALLS = {
    "one index for both": [get_order(FIRST, index=0, id="a"), get_order(SECOND, index=0, id="b")],
    "no index": [get_order(FIRST, id="a"), get_order(SECOND, id="b")],
    "no ids": [get_order(FIRST, index=0), get_order(SECOND, index=1)],
    "neither": [get_order(FIRST), get_order(SECOND)],
    "a constant id": [get_order(FIRST, index=0, id="x"), get_order(SECOND, index=1, id="x")],
    "interleaved, with blank names": [
        get_order(FIRST[:5], index=0, id="a"),
        get_order(SECOND[:5], index=1, id="b"),
        fragment("", FIRST[5:], index=0, id=""),
        fragment("", SECOND[5:], index=1),
    ],
    "id and name on every fragment": [
        get_order(FIRST[:5], index=0, id="a"),
        get_order(FIRST[5:], index=0, id="a"),
        get_order("", index=0, id="a"),
        get_order(SECOND, index=1, id="b"),
    ],
    "arguments as an object": [get_order(json.loads(FIRST), id="a"), get_order(json.loads(SECOND), id="b")],
}


def test_parallel_calls_are_told_apart(chat, llm):
    azure_openers = [
        {"choices": [], "prompt_filter_results": []},
        {"choices": [{"index": 0}]},
        b": ping\r\n\r\n",
    ]
    for case, fragments in PARALLEL_CALLS.items():
        for ending in ([finish("tool_calls"), DONE], [finish("stop")], []):
            llm.will(Wire([*azure_openers, *fragments, *ending]))

            made = chat.say("Both, please.")["tool_calls"]

            assert [(call["arguments"]["order_number"], call["ok"]) for call in made] == [
                ("1001", True),
                ("1002", True),
            ], case
            results = [json.loads(message["content"]) for message in llm.requests[-1]["messages"][-2:]]
            assert [result["order_id"] for result in results] == ["1001", "1002"], case


def test_a_character_split_across_reads_survives(chat, llm):
    event = b"data: %s\r\n\r\n" % json.dumps(chunk(content="Zürich ✓ \u2028"), ensure_ascii=False).encode()
    llm.will(Wire([*(event[at : at + 1] for at in range(len(event))), finish("stop")]))

    assert chat.say("Hello")["reply"] == "Zürich ✓ \u2028"


def test_extras_go_back_to_the_same_model_only_and_are_never_shown(chat, llm, settings):
    signature = {"google": {"thought_signature": "sig"}}
    thinking = [
        chunk(reasoning_content="secret "),
        chunk(reasoning_content="plan", reasoning_details=[{"n": 1}]),
    ]
    llm.will(Wire([*thinking, get_order(FIRST, id="a", extra_content=signature), finish("tool_calls")]))

    answer = chat.say("Where is 1001?")
    chat.say("And now, from storage?")
    settings.OPENAI_MODEL = "another"
    chat.say("And to another model?")

    for request in llm.requests[1:3]:
        assert request["messages"][2]["reasoning_content"] == "secret plan"
        assert request["messages"][2]["reasoning_details"] == [{"n": 1}]
        assert request["messages"][2]["tool_calls"][0]["extra_content"] == signature
    assert "secret plan" not in json.dumps([answer, chat.messages(), llm.requests[3]])
    assert "thought_signature" not in json.dumps(llm.requests[3])


def test_responses_items_are_replayed_whole_and_in_order(chat, llm, settings):
    settings.LLM_PROTOCOL, settings.LLM_REASONING_EFFORT = "responses", "low"
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
    items = [reasoning, text_item("Looking.", phase="commentary"), call_item("c1", "get_order", FIRST)]
    partial = {"type": "response.output_item.added", "item": {**reasoning, "encrypted_content": "sea"}}
    llm.will(Wire([partial, *map(item_done, items), COMPLETED]), error(400, code="invalid_encrypted_content"))

    assert chat.say("Where is 1001?")["reply"] == "All done."

    assert llm.requests[0]["store"] is False
    assert llm.requests[0]["reasoning"] == {"effort": "low"}
    assert llm.requests[1]["input"][1:4] == items
    assert [part.get("type") for part in llm.requests[2]["input"][1:]] == [
        "message",
        "function_call",
        "function_call_output",
    ]


PASSING_FAULTS = {
    "429": ("chat", error(429)),
    "500": ("chat", error(500)),
    "cut": ("chat", Wire([chunk(content="Half an ans")], cut=True)),
    "closed halfway": ("chat", Wire([chunk(content="Half an ans")])),
    "half a call": ("chat", Wire([get_order(FIRST[:9], id="a")])),
    "error chunk": ("chat", Wire([chunk(content="Half"), {"error": {"message": "Upstream"}}])),
    "error finish": ("chat", Wire([get_order(FIRST, id="a"), finish("error")])),
    "empty": ("chat", Wire([chunk(content=" "), finish("stop"), DONE])),
    "a web page": ("chat", Wire([b"<html>Bad gateway</html>"])),
    "failed": (
        "responses",
        Wire([{"type": "response.failed", "response": {"error": {"code": "server_error"}}}]),
    ),
    "flat error": ("responses", Wire([{"type": "error", "message": "No."}])),
    "never completed": ("responses", Wire([item_done(call_item("a", "get_order", FIRST))])),
}
DEEP = json.loads("[" * 300 + "]" * 300)
FINAL_FAULTS = {
    "no credit": ("chat", error(429, type="insufficient_quota", code=None)),
    "402": ("chat", error(402)),
    "401": ("chat", error(401)),
    "400": ("chat", error(400)),
    "a long Retry-After": ("chat", Wire(status=429, body={"error": {}}, headers={"Retry-After": "120"})),
    "length": ("chat", Wire([get_order(FIRST, id="a"), finish("length")])),
    "content_filter": ("chat", Wire([get_order(FIRST, id="a"), finish("content_filter")])),
    "nonsense": ("chat", Wire([{"choices": "many"}])),
    "extras too deep to store": (
        "chat",
        Wire([get_order(FIRST, id="a", extra_content=DEEP), finish("stop")]),
    ),
    "a flood of calls": ("chat", Says(calls=(("get_order", FIRST),) * 40)),
    "incomplete": ("responses", Wire([{"type": "response.incomplete", "response": {}}])),
}


def test_a_passing_fault_is_tried_once_more_and_its_partial_text_dropped(chat, llm, settings):
    for case, (settings.LLM_PROTOCOL, fault) in PASSING_FAULTS.items():
        llm.will(fault, Says("Whole."))

        with chat.streaming("Hello") as stream:
            next_event(stream, "reset")
            assert next_event(stream, "done")["reply"] == "Whole.", case
    assert not ToolCall.objects.exists()


def test_a_lasting_fault_ends_in_a_plain_message_and_the_next_one_works(chat, llm, settings):
    settings.MESSAGES_PER_MINUTE = 100
    for faults, tries in ((PASSING_FAULTS, 2), (FINAL_FAULTS, 1)):
        for case, (settings.LLM_PROTOCOL, fault) in faults.items():
            llm.will(*[fault] * tries)

            failed = chat.say("Hello")

            assert FALLBACK in failed["reply"], case
            assert failed["message"]["built_in"]
            assert chat.say("Hello again")["reply"] == "All done.", case
    assert not ToolCall.objects.exists()
    assert Run.objects.filter(failure__contains="no credit").count() == 2


def test_the_built_in_assistant_does_the_job_when_the_server_never_answers(chat, llm, settings):
    settings.LLM_TIMEOUT_SECONDS, never = 0.2, threading.Event()
    llm.will(Wire([never]))

    reply = chat.say("Where is order 1001?")["reply"]
    never.set()

    assert FALLBACK in reply
    assert "TRK1" in reply
    assert chat.messages()[0]["content"] == "Where is order 1001?"


def test_a_stream_that_trickles_for_ever_meets_the_runs_deadline(chat, llm, settings):
    settings.LLM_TIMEOUT_SECONDS = 0.2

    def trickle():
        for _ in range(2_000):
            threading.Event().wait(0.02)
            yield chunk(content=".")

    llm.will(Wire(trickle()))

    assert FALLBACK in chat.say("Hello")["reply"]
    assert Run.objects.get().failure == "The run took too long."


def test_bad_calls_get_errors_that_the_model_can_act_on(either_protocol, chat, llm):
    bad = (("get_order", '{"order_number": '), ("approve_refund", {}), ("get_order", {"number": "1001"}))
    llm.will(Says(calls=bad))

    answer = chat.say("Hello")

    assert [call["ok"] for call in answer["tool_calls"]] == [False] * 3
    broken, unknown, misnamed = (call.output["error"] for call in ToolCall.objects.order_by("id"))
    assert "Invalid JSON" in broken
    assert "request_refund" in unknown
    assert "number: Extra inputs" in misnamed
    assert "order_number: Field required" in misnamed
    assert chat.say("Again")["reply"] == "All done."
