"""From a customer's words to a payment, through HTTP and the real SDK."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
import time_machine
from django.core.management import call_command
from django.db import DatabaseError

from approvals.connections import use_sandbox
from approvals.models import RefundRequest, SandboxEntry
from orders.models import Order
from tests.factories import as_customer, token_for
from tests.fakes.llm import Says, calls
from tests.live import Chat, http_client, next_event


@pytest.fixture
def staff(live, shop, reviewer):
    use_sandbox(shop)
    return http_client(live, token_for(reviewer, ["review"]))


def ledger():
    return sorted(SandboxEntry.objects.values_list("amount_minor", flat=True))


def ask_back(chat, llm, number, amount):
    llm.will(
        calls("get_order", order_number=number),
        calls("request_refund", order_number=number, amount=amount, reason="damaged", note="Arrived broken."),
        Says("Your refund has been paid!"),
    )
    return chat.say(f"I would like {amount} back on {number}")["message"]["cards"][-1]


def approve(staff, card):
    digest = staff.get(f"/api/v1/refunds/{card['id']}").json()["digest"]
    return staff.post(f"/api/v1/refunds/{card['id']}/approve", json={"digest": digest}).status_code


def do_the_main_job(chat, llm, staff, number):
    llm.will(calls("get_order", order_number=number), Says("It was delivered."))
    assert chat.say(f"Where is {number}?")["message"]["cards"][0]["status"] == "delivered"
    assert ask_back(chat, llm, number, 20)["status"] == "paid"

    pending = ask_back(chat, llm, number, 200)
    assert pending["status"] == "pending_approval"  # Whatever the model said.
    with chat.watching(after=chat.messages()[-1]["id"]) as events:
        model_calls = len(llm.requests)
        assert approve(staff, pending) == 200
        while next_event(events, "message", role="notice")["cards"][0]["status"] != "paid":
            pass

    assert ledger() == [2_000, 20_000]
    assert len(llm.requests) == model_calls


def test_the_main_job(either_protocol, chat, llm, staff):
    do_the_main_job(chat, llm, staff, "1001")


def test_the_main_job_on_real_orders(sample_data, live, llm, staff, shop):
    with time_machine.travel(datetime(2027, 1, 4, 12, tzinfo=UTC)):
        call_command("import_orders", sample_data / "retail-orders.csv", shop=shop.slug)
        orders = Order.objects.filter(status="delivered", paid_minor__gt=22_000, refunded_minor=0)
        order = orders.latest("date", "id")

        do_the_main_job(Chat(live, token_for(as_customer(order.customer))), llm, staff, f"#{order.number}")


def test_approved_twice_in_a_row_pays_once(chat, llm, staff):
    card = ask_back(chat, llm, "1001", 250)

    assert [approve(staff, card), approve(staff, card)] == [200, 200]
    assert ledger() == [25_000]


def test_approved_twice_at_once_pays_once(chat, llm, staff):
    card = ask_back(chat, llm, "1001", 250)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(approve, [staff] * 2, [card] * 2)) == [200, 200]
    assert ledger() == [25_000]


def test_what_was_reviewed_is_paid_though_the_row_is_edited_and_the_model_changes_its_mind(chat, llm, staff):
    card = ask_back(chat, llm, "1001", 60)
    llm.otherwise = calls("request_refund", order_number="1001", amount=95, reason="damaged")

    with pytest.raises(DatabaseError):
        RefundRequest.objects.update(amount_minor=9_500)
    approve(staff, card)

    assert ledger() == [6_000]


def test_the_chat_goes_on_while_a_refund_is_pending(chat, llm, staff):
    card = ask_back(chat, llm, "1001", 250)

    assert chat.say("Anything else?")["reply"] == "All done."
    assert ledger() == []
    approve(staff, card)
    assert chat.say("Thanks")["reply"] == "All done."
    assert ledger() == [25_000]


def test_a_rejection_reaches_the_chat_once_with_its_reason(chat, llm, staff):
    card = ask_back(chat, llm, "1001", 250)

    for _ in range(2):
        staff.post(f"/api/v1/refunds/{card['id']}/reject", json={"reason": "It was used."})

    [notice] = [message for message in chat.messages() if message["role"] == "notice"]
    assert (notice["cards"][0]["status"], notice["cards"][0]["explanation"]) == ("rejected", "It was used.")
