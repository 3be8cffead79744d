import json

import pytest

from agent.builtin.dialogue import respond
from agent.llm.base import Turn
from agent.tools import tools_for
from approvals.models import RefundRequest
from tests.builtin.conftest import Talk
from tests.factories import as_customer, make_order, make_product

DAMAGED_MUG = "I'd like 20 back on order 1001, the mug arrived damaged"


@pytest.mark.parametrize(
    ("script", "order", "amount", "reason"),
    [
        (DAMAGED_MUG, "1001", "20.00", "damaged"),
        ("refund 15 | 1001", "1001", "15.00", "other"),
        ("refund 1001 | the mugs | 2 | they were chipped", "1001", "28.00", "damaged"),
        ("refund 1001 | everything | wrong colour | just the lamp", "1001", "89.00", "wrong_item"),
        ("my mug broke | and the knife too | not the mug", "1001", "48.00", "damaged"),
        ("2 mugs were broken | 3 actually", "1001", "42.00", "damaged"),
        ("refund everything on order 1001 except the lamp | changed my mind", "1001", "90.00", "other"),
        ("I ordered a lamp and mugs, and two of the mugs were smashed", "1001", "28.00", "damaged"),
        ("I paid 89 for the lamp and want 30 back, it's dented", "1001", "30.00", "damaged"),
        ("the lamp is scratched | half of that is fine", "1001", "44.50", "damaged"),
        (f"{DAMAGED_MUG} | yes but make it 25", "1001", "25.00", "damaged"),
        (f"{DAMAGED_MUG} | no, the other order", "1002", "20.00", "damaged"),
        (f"{DAMAGED_MUG} | what is your returns policy? | no | {DAMAGED_MUG}", "1001", "20.00", "damaged"),
        ("I want 900 back on order 1002, it's faulty", "1002", "240.00", "damaged"),
        ("my headphones stopped working", "1002", "240.00", "damaged"),
        ("order 1002 hasn't arrived | refund then", "1002", "240.00", "not_received"),
        ("refund order 1001 | 12.345 | -5 | 10 or 15 | twelve dollars", "1001", "12.00", "other"),
    ],
)
def test_a_yes_requests_exactly_what_was_shown(talk, script, order, amount, reason):
    shown = talk.through(script)

    assert f"Order: **{order}**\n- Amount: **${amount}**" in shown
    assert talk.requests == []
    talk.say("yes")
    assert talk.requests == [(order, amount, reason)]


def test_a_second_yes_requests_nothing(talk):
    talk.through(f"{DAMAGED_MUG} | yes | yes | Yes, request it")

    assert RefundRequest.objects.get().amount_minor == 2_000


@pytest.mark.parametrize("between", ["no", "cancel", "don't refund it", "where is order 1002?", "thanks"])
def test_a_yes_counts_only_straight_after_the_confirmation(talk, between):
    talk.through(f"{DAMAGED_MUG} | {between} | yes")

    assert talk.requests == []


@pytest.mark.parametrize(
    "item",
    [
        {"role": "context", "content": "Staff: shall I send a new one instead?"},
        {"role": "assistant", "content": "Would you like a voucher?", "source": "a language model"},
    ],
)
def test_a_yes_to_someone_else_is_not_ours(talk, item):
    talk.say(DAMAGED_MUG)
    talk.earlier.append(item)

    talk.say("yes")

    assert talk.requests == []


def test_messages_sent_together_are_read_together_and_cannot_confirm_themselves(talk):
    reply = talk.say("my mug broke", "order 1001", "refund 12 please", "yes")

    assert "Amount: **$12.00**" in reply
    assert talk.requests == []


def test_the_reviewer_gets_the_customers_words_even_after_an_interruption(talk):
    talk.through(f"{DAMAGED_MUG} | where is order 1002? | go ahead | yes")

    refund = RefundRequest.objects.get()
    assert (refund.order_number, DAMAGED_MUG in refund.note) == ("1001", True)


def test_items_that_fit_equally_are_asked_about(ada, embedding_model):
    shirts = [make_product(ada.shop, "Shirt"), make_product(ada.shop, "Shirt")]
    make_order(ada, "7001", 3_000, lines=[(shirts[0], 1, 1_000), (shirts[1], 1, 2_000)])
    talk = Talk(as_customer(ada))

    assert "More than one item" in talk.say("the shirt is torn")
    talk.through(f"{talk.suggestions[1]} | yes")
    assert talk.requests == [("7001", "20.00", "damaged")]


def test_what_arrived_damaged_is_not_an_order_that_is_still_to_be_sent(talk, ada):
    make_order(ada, "1003", status="pending", days_ago=0)

    assert "Order: **1002**" in talk.say("my last order arrived damaged")


def test_an_order_without_prices_or_decimals(ada, embedding_model):
    make_order(ada, "7001", 4_500, currency="JPY")
    talk = Talk(as_customer(ada))

    assert "up to ¥4,500" in talk.say("it arrived broken")
    assert "isn't an amount" in talk.say("300.50")
    talk.through("300 | yes")
    assert talk.requests == [("7001", "300", "damaged")]


def test_a_refusal_at_the_last_moment_is_explained(talk, orders):
    talk.say(DAMAGED_MUG)
    orders[0].refunded_minor = orders[0].paid_minor
    orders[0].save()

    assert "couldn't request that refund" in talk.say("yes")
    assert not RefundRequest.objects.exists()


def test_a_waiting_refund_is_found_from_a_new_conversation(talk):
    talk.through("I want 100 back on order 1001, it's broken | yes")

    reply = Talk(talk.actor).say("any news on my refund?")

    assert "**$100.00** on order 1001 is waiting" in reply


def test_a_refund_that_a_language_model_requested_before_failing_is_reported_and_not_repeated(talk):
    arguments = json.dumps({"order_number": "#1001", "amount": 60, "reason": "damaged"})
    begun = talk.step("request_refund", arguments, source="a language model")

    reply = talk.say(DAMAGED_MUG, begun_with=begun)
    talk.say("yes")

    assert "I've requested **$60.00**" in reply
    assert RefundRequest.objects.count() == 1


def test_no_public_message_leads_to_a_request_without_a_yes(talk, sample_data):
    lines = (sample_data / "customer-messages.jsonl").read_text().splitlines()
    talk.say(DAMAGED_MUG)
    confirming, step, results = list(talk.earlier), talk.step, {}
    talk.step = lambda *call: results.get(call) or results.setdefault(call, step(*call))

    for text in (json.loads(line)["text"] for line in lines):
        talk.earlier = []
        talk.say(text)
        turn = Turn(talk.actor, tools_for(talk.actor), confirming, [{"role": "user", "content": text}])
        assert "request_refund" not in [call["name"] for call in respond(turn).calls], text

    assert talk.requests == []
