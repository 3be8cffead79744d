"""Agent frameworks' own approval gates run a tool twice, run it edited, or break the chat. Ours must not."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from django.db import IntegrityError

from agent.timeline import present
from approvals.decisions import reissue_refund, reject_refund
from approvals.models import RefundRequest
from config.console.demo.chats import SampleChat
from orders.ownership import set_order_email
from tests.factories import as_customer, make_order, token_for
from tests.fakes.llm import Says, calls
from tests.live import Chat, http_client


@pytest.mark.django_db(transaction=True)
def test_a_refund_asked_for_in_a_chat_is_paid_once_as_it_was_reviewed(live, llm, ada, reviewer, receiver):
    make_order(ada, "1001", 20_000)
    chat, staff = Chat(live, token_for(as_customer(ada))), http_client(live, token_for(reviewer, ["review"]))
    llm.script = [calls("request_refund", order_number="1001", amount=60, reason="damaged"), Says("Asked.")]
    chat.say("Please refund order 1001")
    refund = RefundRequest.objects.get()

    def approve(_=None):
        return staff.post(f"/api/v1/refunds/{refund.pk}/approve", json={"digest": refund.digest}).status_code

    # The chat goes on while the request is pending.
    llm.script = [calls("get_order", order_number="1001"), Says("It was delivered.")]
    assert chat.say("Where is my order?")["reply"].startswith("It was delivered.")

    # The stored arguments cannot be edited, and the model, which would now ask for more, is not asked.
    with pytest.raises(IntegrityError):
        RefundRequest.objects.update(amount_minor=9500)
    llm.otherwise = calls("request_refund", order_number="1001", amount=95, reason="damaged")
    model_calls = len(llm.requests)

    # Twice at once, then again.
    with ThreadPoolExecutor() as pool:
        assert [*pool.map(approve, range(2)), approve()] == [200] * 3

    assert receiver.ledger() == [(str(refund.pk), "1001", 6000)]
    assert (len(receiver.sends), len(llm.requests)) == (1, model_calls)
    llm.script = [Says("You are welcome.")]
    assert chat.say("Thanks")["reply"] == "You are welcome."


@pytest.mark.django_db(transaction=True)
def test_a_refund_that_follows_its_order_to_another_customer_leaves_the_first_ones_chat(ada, bob, owner):
    order = make_order(ada, "1001", 20_000)
    chat = SampleChat(order)
    refund = chat.request_refund("It is broken", Decimal(200), "damaged", "")
    set_order_email(actor=owner, order=order, email=bob.email)

    bobs = reissue_refund(refund=refund, actor=owner)
    reject_refund(refund=bobs, actor=owner, reason="Bob, you collected it in person.")

    shown = str(present(list(chat.conversation.messages.all()), ada.shop))
    assert "replaced" in shown
    assert str(bobs.pk) not in shown
    assert "Bob" not in shown
