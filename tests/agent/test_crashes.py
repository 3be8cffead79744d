"""Real server processes, killed and multiplied."""

import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from tests.fakes.llm import Says, Wire, calls
from tests.live import Chat, next_event
from tests.services import wait_until

pytestmark = pytest.mark.processes

SET_UP = """
from tests.factories import *
shop = make_shop("acme")
for number in range(6):
    customer = make_customer(shop, f"c{number}@example.com")
    make_order(customer, str(number), 30_000)
    print(token_for(as_customer(customer)))
print(token_for(make_staff(shop, "reviewer"), ["review"]))
"""


class RefundTurn:
    """Customer N's turn stops for good at step N: before, or in the middle of, one of three replies."""

    def __init__(self):
        self.stalling, self.stalled, self.release = True, set(), threading.Event()
        self.amount = 60

    def __call__(self, request):
        number = int(request["messages"][1]["content"])
        results = sum(message["role"] == "tool" for message in request["messages"])
        self.amount += 1  # Asked again, it would not make the same request.
        refund = calls("request_refund", order_number=number, amount=self.amount, reason="damaged")
        reply = [calls("get_order", order_number=number), refund, Says("I have asked for your refund.")][
            results
        ]
        events = reply.wire("/chat/completions").events
        if self.stalling and results == number // 2:
            self.stalled.add(number)
            events.insert(number % 2, self.release)
        return Wire(events)


def test_a_server_killed_at_each_step_of_a_refund_turn_answers_after_a_restart(installation, fake_llm):
    installation.env.update(OPENAI_BASE_URL=fake_llm.url, COUNTERSIGN_LEASE_SECONDS="2")
    *tokens, _reviewer = installation.python(SET_UP).split()
    fake_llm.otherwise = turn = RefundTurn()
    server = installation.serve()
    chats = [Chat(server.url, token) for token in tokens]
    for number, chat in enumerate(chats):
        with chat.streaming(str(number)) as events:
            next_event(events, "accepted")
    wait_until(lambda: len(turn.stalled) == len(chats))

    server.kill()
    turn.stalling = False
    turn.release.set()
    server = installation.serve()

    for token, before in zip(tokens, chats, strict=True):
        chat = Chat(server.url, token, before.id)
        with chat.watching() as events:
            answer = next_event(events, "message", role="assistant")
        [refund] = chat.http.get("/api/v1/refunds").json()["results"]
        assert (answer["content"], answer["cards"][-1]["id"]) == (
            "I have asked for your refund.",
            refund["id"],
        )
        assert len(chat.messages()) == 2

    process = psutil.Process(server.popen.pid)

    def held():
        return process.num_threads() + sum(file.path.endswith(".sqlite3") for file in process.open_files())

    idle = held()
    with ExitStack() as stack:
        streams = [stack.enter_context(chat.watching()) for _ in range(80)]
        for events in streams:
            next_event(events, "state")
        assert held() < idle + 20  # The pools may still be growing, but not by one for each chat.

        server.popen.send_signal(signal.SIGTERM)
        server.popen.wait(10)
    assert '"level":"error"' not in server.output()


def test_events_limits_and_runs_cross_processes(cluster, fake_llm):
    cluster.env.update(OPENAI_BASE_URL=fake_llm.url, COUNTERSIGN_MESSAGES_PER_MINUTE="9")
    token, *_others, reviewer = cluster.python(SET_UP).split()
    servers = [cluster.serve(wait=False) for _ in range(2)]
    here = Chat(servers[0].wait_until_ready().url, token)
    there = Chat(servers[1].wait_until_ready().url, token, here.id)
    fake_llm.will(calls("request_refund", order_number="0", amount=60, reason="damaged"), Says("Asked."))

    with there.watching() as events:
        next_event(events, "state")
        card = here.say("Refund, please")["message"]["cards"][0]
        assert next_event(events, "message", role="assistant")["content"] == "Asked."
        staff = {"Authorization": f"Bearer {reviewer}"}
        here.http.post(f"/api/v1/refunds/{card['id']}/reject", json={"reason": "No."}, headers=staff)
        assert next_event(events, "message", role="notice")["cards"][0]["status"] == "rejected"

    with ThreadPoolExecutor(10) as pool:
        responses = list(pool.map(lambda number: (here, there)[number % 2].post(f"m{number}"), range(10)))

    assert sorted(response.status_code for response in responses) == [200] * 8 + [429] * 2
    assert json.dumps(fake_llm.requests[-1]["messages"]).count('"role": "user"') == 9
