import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agent import handoff, runs
from agent.conversations import post_message, start_conversation
from agent.events import CLOSING, tell_all_listeners
from agent.llm.base import Reply
from agent.models import Conversation, Message, Run, ToolCall
from approvals.models import RefundRequest
from orders.shops.models import Token
from orders.shops.tokens import token_actor
from tests.factories import as_customer, token_for
from tests.fakes.llm import Says, Wire, calls, chunk, finish
from tests.live import Chat, next_event
from tests.services import wait_until

REFUND = calls("request_refund", order_number="1001", amount="60", reason="damaged")


def held_reply(release):
    return Wire([chunk(content="One moment"), release, chunk(content=", please."), finish("stop")])


def test_quick_messages_are_kept_and_answered_one_run_at_a_time(chat, llm):
    release = threading.Event()
    llm.will(held_reply(release), REFUND, Says("Requested."))

    with chat.streaming("my mug broke") as first:
        next_event(first, "delta")
        with chat.streaming("order 1001") as second, chat.streaming("refund 60 please") as third:
            assert len(llm.requests) == 1
            release.set()
            replies = [next_event(stream, "done")["reply"] for stream in (first, second, third)]

    assert replies == ["One moment, please.", "Requested.", "Requested."]
    assert [message["content"] for message in llm.requests[1]["messages"][-2:]] == [
        "order 1001",
        "refund 60 please",
    ]
    assert (Run.objects.count(), RefundRequest.objects.count()) == (2, 1)


def test_simultaneous_messages_are_each_shown_to_the_model_once(chat, llm):
    texts = [f"message {number}" for number in range(12)]

    with ThreadPoolExecutor(12) as pool:
        assert {answer["reply"] for answer in pool.map(chat.say, texts)} == {"All done."}

    seen = [message["content"] for message in llm.requests[-1]["messages"] if message["role"] == "user"]
    assert sorted(seen) == sorted(texts)


def test_a_closed_tab_does_not_stop_the_run(chat, llm):
    release = threading.Event()
    llm.will(held_reply(release))

    with chat.streaming("Hello") as stream:
        next_event(stream, "delta")
    release.set()

    wait_until(lambda: chat.messages()[-1]["content"] == "One moment, please.")


def test_a_caller_who_is_waiting_at_shutdown_hears_that_the_message_is_kept(chat, llm, monkeypatch):
    monkeypatch.setattr("agent.streams.CLOSING_SECONDS", 0)
    release = threading.Event()
    llm.will(held_reply(release))

    with ThreadPoolExecutor() as caller:
        waiting = caller.submit(chat.post, "Hello")
        wait_until(lambda: llm.requests)
        tell_all_listeners(CLOSING)
        assert (waiting.result().status_code, "is kept" in waiting.result().text) == (504, True)
    release.set()

    wait_until(lambda: chat.messages()[-1]["content"] == "One moment, please.")


def test_a_message_can_be_sent_without_waiting_for_its_answer(chat):
    with chat.watching() as events:
        sent = chat.http.post(
            f"{chat.path}/messages", json={"content": "Hi"}, headers={"Prefer": "respond-async"}
        )

        assert (sent.status_code, sent.json()) == (202, {"message_id": next_event(events, "message")["id"]})
        assert next_event(events, "message")["role"] == "assistant"


def test_events_resume_after_the_last_one_seen(chat):
    first = chat.say("One")["message"]["id"]
    chat.say("Two")

    with chat.watching(after=first) as events:
        missed = [next_event(events, "message")["content"] for _ in range(2)]
        chat.say("Three")
        assert next_event(events, "message")["content"] == "Three"

    assert missed == ["Two", "All done."]


def test_revoking_a_token_ends_its_stream(chat, support):
    with chat.watching() as events:
        next_event(events, "state")
        Token.objects.update(revoked_at=timezone.now())
        handoff.reply_as_staff(support, chat.id, "Private")

        assert list(events) == []


def test_history_is_trimmed_by_whole_turns_at_every_budget(shop, ada, settings):
    conversation = start_conversation(as_customer(ada))
    for number in range(40):
        made = [{"id": f"{number}{letter}", "name": "get_order", "arguments": "{}"} for letter in "ab"]
        items = [
            {"role": "user", "content": f"Question {number}"},
            {"role": "assistant", "content": "", "calls": made},
            *({"role": "tool", "call_id": call["id"], "content": "{}"} for call in made),
            {"role": "assistant", "content": "Answer"},
        ]
        Run.objects.create(shop=shop, conversation=conversation, transcript=json.dumps(items))

    lengths = set()
    for settings.LLM_HISTORY_CHARACTERS in range(1, 20_000, 97):
        history = runs.earlier_items(conversation.runs.all())
        assert (history[0]["role"], history[-5]["content"]) == ("user", "Question 39")
        assert runs.unanswered_calls(history) == []
        lengths.add(len(history))
    assert lengths == set(range(5, 201, 5))


def test_an_endless_tool_loop_stops_at_the_limit(either_protocol, chat, llm):
    llm.otherwise = calls("get_order", order_number="1001")

    assert "steps I am allowed" in chat.say("Hello")["reply"]
    assert len(llm.requests) == 8

    llm.otherwise = Says("Fine.")
    assert chat.say("Again")["reply"] == "Fine."


def test_writes_are_limited_per_run_and_per_hour_but_a_person_is_not(chat, llm, settings):
    settings.WRITE_CALLS_PER_HOUR = 4

    def refunds(*amounts):
        arguments = ({"order_number": "1001", "amount": amount, "reason": "other"} for amount in amounts)
        return Says(
            calls=(*(("request_refund", one) for one in arguments), ("hand_off", {"summary": "Help"}))
        )

    llm.will(refunds(51, 52, 53, 54), Says("Done."), refunds(55, 56))

    assert [call["ok"] for call in chat.say("Go")["tool_calls"]] == [True, True, True, False, True]
    assert [call["ok"] for call in chat.say("Go")["tool_calls"]] == [True, False, True]
    per_run, per_hour = (
        call.output["error"] for call in ToolCall.objects.filter(outcome="refused").order_by("id")
    )
    assert "at most 3" in per_run
    assert "in an hour" in per_hour


def test_bad_messages_are_refused_with_their_cause(chat, settings):
    settings.MESSAGES_PER_MINUTE = 2
    for content, cause in [(" ", "empty"), ("x" * 4001, "4000"), ("a\x00b", "NUL"), (7, "string")]:
        response = chat.post(content)
        assert (response.status_code, cause in response.json()["detail"]) == (400, True)
    assert chat.post("x" * 3_000_000).status_code == 413

    assert [chat.post("Hi").status_code for _ in range(3)] == [200, 200, 429]


def test_the_daily_token_budget_hands_over_to_the_built_in_assistant(chat, llm, shop):
    shop.daily_token_budget = 110
    shop.save()

    assert chat.say("Hello")["reply"] == "All done."
    assert "limit for today" in chat.say("Hello")["reply"]
    assert len(llm.requests) == 1


def test_the_agent_is_silent_from_the_moment_a_person_answers(chat, llm, support):
    release = threading.Event()
    llm.will(Wire([chunk(content="I will"), release, *REFUND.wire("/chat/completions").events]))

    with chat.streaming("My mug broke") as stream:
        next_event(stream, "delta")
        handoff.reply_as_staff(support, chat.id, "Hello, I can help.")
        release.set()
        assert next_event(stream, "done")["reply"] == ""
    assert chat.say("Thank you")["reply"] == ""
    handoff.hand_back(support, chat.id)
    chat.say("One more thing")

    roles = [message["role"] for message in chat.messages()]
    assert roles == ["user", "notice", "staff", "user", "notice", "user", "assistant"]
    assert "Staff: Hello, I can help.\nCustomer: Thank you" in llm.requests[-1]["messages"][-2]["content"]
    assert not RefundRequest.objects.exists()


def test_a_request_for_a_person_needs_no_model(chat, llm):
    assert [call["name"] for call in chat.say("Talk to a person")["tool_calls"]] == ["hand_off"]
    assert Conversation.objects.get().state == "waiting"
    assert llm.requests == []


def test_a_process_that_lost_its_lease_can_write_nothing(ada, orders):
    actor = as_customer(ada)
    _message, stalled = post_message(actor, start_conversation(actor).pk, "Refund please")
    assert runs.claim_abandoned_runs() == []
    Run.objects.update(lease_expires_at=timezone.now())
    [resumed] = runs.claim_abandoned_runs()
    call = {"id": "a", "name": "request_refund", "arguments": json.dumps(REFUND.calls[0][1])}

    with pytest.raises(runs.LeaseLost):
        runs.make_write_call(stalled, call)
    with pytest.raises(runs.LeaseLost):
        runs.finish_run(stalled, Reply("Late"))
    runs.finish_run(resumed, Reply("On time"))

    assert not RefundRequest.objects.exists()
    assert [message.content for message in Message.objects.order_by("id")] == ["Refund please", "On time"]


def test_a_run_that_keeps_breaking_ends_with_an_apology(
    llm, settings, transactional_db, ada, monkeypatch, request
):
    settings.SWEEP_SECONDS = 0.02
    monkeypatch.setattr("agent.llm.chat.system_prompt", lambda actor: 1 / 0)
    chat = Chat(request.getfixturevalue("live"), token_for(as_customer(ada)))

    assert "went wrong on our side" in chat.say("Hello")["reply"]


@pytest.mark.django_db(transaction=True)
def test_a_turn_makes_a_fixed_number_of_queries(ada, orders):
    token, conversation = token_for(as_customer(ada)), start_conversation(as_customer(ada))
    counts = set()
    for _ in range(5):
        with CaptureQueriesContext(connection) as queries:
            _message, live = post_message(token_actor(token), conversation.pk, "Where is 1001?")
            runs.make_call(live, {"id": "a", "name": "get_order", "arguments": '{"order_number": "1001"}'})
            runs.finish_run(live, Reply("Here."))
        counts.add(sum(not query["sql"].startswith(("BEGIN", "COMMIT")) for query in queries))

    assert counts == {15}
