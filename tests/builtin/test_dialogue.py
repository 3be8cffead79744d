import gettext
import io

import pytest
from babel.messages import Catalog
from babel.messages.mofile import write_mo
from django.utils import translation
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent.builtin import buttons
from agent.knowledge.articles import save_article
from agent.knowledge.tasks import update_search_now
from agent.markdown import render_markdown
from orders.shops.actor import Actor
from tests.builtin.conftest import Talk
from tests.factories import as_customer, make_order, token_for
from tests.live import Chat


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("where is my order", "TRK2"),
        ("where is 1002", "TRK2"),
        ("1002", "TRK2"),
        ("wheres my hedphones", "TRK2"),
        ("show my orders | the second one", "**1001** has been delivered"),
        ("show my orders | the first one | no, the other one", "**1001** has been delivered"),
        ("where is order 1002 | what about the one with the lamp", "**1001** has been delivered"),
        ("where is order 1002 | when will it come", "don't have a delivery date"),
        ("I don't want a refund, just tell me where order 1002 is", "TRK2"),
        ("status of 1002 and 4040", "couldn't find order **4040**"),
        ("how much have I spent", "**$419.00**"),
        ("how much have I spent on mugs", "**$42.00**"),
        ("orders over 200", "over $200.00:\n\n1. **1002**"),
        ("my most expensive order", "1. **1002**"),
        ("did I ever buy a trampoline", "trampoline"),
        ("tell me about the headphones | are they in stock", "can't see stock"),
        ("what's the weather in Paris | who won the cup", "pass this to the shop's team?"),
        ("I want a refund | the first one | no, the one before", "refund on order **1001**"),
        ("my lamp is dented | what are my options", "ask for an exchange or a person"),
        ("my lamp is dented | hmm actually no", "haven't requested"),
        ("are you a human?", "not a person"),
        ("my lamp is dented | no I want a replacement", "exchange order **1001**"),
        ("my lamp is dented | no wait, the aria ones", "Order: **1002**"),
        ("my lamp is dented | how much will I get", "Amount: **$89.00**"),
        ("my lamp is dented | do I have to send it back?", "if they need it back"),
        ("only got 2 mugs instead of 3", "Amount: **$14.00**"),
        ("only one of the mugs arrived broken", "Amount: **$14.00**"),
        ("refund for a mug | 2", "Amount: **$28.00**"),
        ("knife has a crack", "Amount: **$48.00**"),
        ("do you sell knives", "Chef's Knife"),
        ("how much did I pay for the lamp", "**$89.00**"),
        ("orders over 200 | how much was that in total", "**$240.00**"),
        ("orders over 200 | only the delivered ones", "no orders over $200.00, marked"),
        ("orders with the lamp | is it delivered?", "**1001** has been delivered"),
        ("show my orders | the lamp one", "**1001** has been delivered"),
        ("what have I ordered since I bought the lamp", "1. **1002**"),
        ("show my orders before the one with the headphones", "1. **1001**"),
        ("did I spend more in 2001 or in the last 30 days", "**$419.00**"),
        ("my lamp is dented | where is 1002", "TRK2"),
        ("my lamp is dented | where is 1002 | ok and the refund?", "Amount: **$89.00**"),
        ("I have a problem with my order | both", "**1001** has been delivered"),
        ("I want a refund | both", "one order at a time"),
        ("I want a refund | the older one", "refund on order **1001**"),
        ("order 1002 has not arrived | no I want my money", "Reason: not received"),
        ("did my payment go through", "received **$240.00**"),
    ],
)
def test_free_text(talk, script, expected):
    assert expected in talk.through(script)
    assert talk.made("hand_off") == talk.made("request_refund") == []


@pytest.mark.parametrize(
    ("number", "typed"),
    [
        ("AP-516073", "516073"),
        ("W2378156", "#w2378156"),
        ("XKBKNABJK", "XKBKNABJK"),
        ("000000123", "order 123"),
    ],
)
def test_order_numbers_in_any_style(talk, ada, number, typed):
    make_order(ada, number, tracking_number="FOUND")

    assert "FOUND" in talk.say(f"where is {typed}")


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("my lamp is broken | yes | I changed my mind", "press **Withdraw**"),
        ("one mug is broken | yes | actually cancel that refund", "can't undo"),
        ("one mug is broken | yes | and the knife too", "$48.00 back on order **1001**"),
    ],
)
def test_second_thoughts_after_a_request_are_understood(talk, script, expected):
    assert expected in talk.through(script)
    assert len(talk.requests) == 1


def test_another_customers_order_reads_like_one_that_does_not_exist(talk, bob):
    make_order(bob, "2001")

    theirs, nobodys = (Talk(talk.actor).say(f"Where is order {number}?") for number in (2001, 2002))

    assert theirs.replace("2001", "2002") == nobodys


def test_a_long_list_comes_in_pages(talk, ada):
    for day in range(10):
        make_order(ada, f"30{day}0", days_ago=20 + day)

    first, second = talk.say("Show my orders"), talk.say(talk.suggestions[0])

    assert ("3070" in first, "3080" in first, "3070" in second, "3090" in second) == (
        True,
        False,
        False,
        True,
    )
    assert "**3090** has been delivered" in talk.say("the second one")


@pytest.mark.parametrize(
    ("script", "summary"),
    [
        ("cancel order 1002 | yes", "Wants order 1002 cancelled"),
        ("wrong address on order 1002 | 12 High St, York", "12 High St, York"),
        ("I was charged twice | yes", "charged twice"),
        ("my lamp is broken | Talk to a person", "my lamp is broken"),
    ],
)
def test_what_needs_a_person_reaches_one_with_a_summary(talk, script, summary):
    talk.through(script)

    [call] = talk.made("hand_off")
    assert summary in call["summary"]
    assert talk.requests == []


def test_a_visitor_gets_articles_and_is_asked_to_sign_in_for_orders(shop, owner, embedding_model):
    save_article(actor=owner, title="Delivery", body="Delivery takes **3 days**.")
    save_article(actor=owner, title="Returns", body="Send it back within 45 days, and we refund you.")
    update_search_now(shop)
    talk = Talk(Actor.for_visitor(shop, 1))

    assert "sign in" in talk.say("where is order 1001")
    assert "sign in" in talk.say("I want 20 back")
    assert "> Delivery takes **3 days**." in talk.say("delivry time?")
    assert "> Send it back" in talk.say("how long do refunds take")
    assert {name for name, _arguments in talk.calls} == {"search_help"}


def test_a_bare_question_stays_on_the_topic_and_wrapped_lines_are_joined(talk, owner):
    body = "# Cost\nDelivery costs 4.95 for each of your orders, however many\nparcels it comes in.\n- Free"
    save_article(actor=owner, title="Delivery", body=body)
    update_search_now(owner.shop)

    reply = talk.through("do you deliver to Ireland? | how much")

    assert "however many parcels it comes in.\n>\n> - Free" in reply


def test_staff_are_pointed_to_the_query_form(owner):
    assert "query form" in Talk(owner).say("revenue last month")


def test_shop_text_stays_text(talk, ada):
    make_order(ada, "7001", lines=[("[Click](/admin/) *now* <b>", 1, 100)], tracking_number="`x` **y**")

    html = render_markdown(talk.say("Where is order 7001?"), ada.shop)

    assert "[Click](/admin/) *now* &lt;b&gt;" in html
    assert "`x` **y**" in html


def test_it_takes_over_the_order_that_a_language_model_was_discussing(talk):
    talk.earlier = [
        {"role": "user", "content": "where is 1001"},
        *talk.step("get_order", '{"order_number": "1001"}', source="a language model"),
        {"role": "assistant", "content": "Delivered.", "source": "a language model", "extras": {"order": 3}},
    ]
    broken = [
        {"role": "assistant", "content": "", "calls": [{"id": "a", "name": "get_order", "arguments": "{["}]},
        {"role": "tool", "call_id": "a", "name": "get_order", "content": '{"error": "Bad."}', "ok": False},
    ]

    assert "Order: **1001**" in talk.say("I want 10 back, it's damaged", begun_with=broken)


@pytest.fixture
def backwards(monkeypatch):
    """A language in which each button's sentence is written from right to left."""
    catalogue, file = Catalog(), io.BytesIO()
    for button in buttons.ALL:
        catalogue.add(button.english, button.english[::-1].replace("s)rebmun(%", "%(number)s"))
    write_mo(file, catalogue)
    file.seek(0)
    with translation.override("eo"):
        monkeypatch.setattr(
            translation.trans_real.catalog(), "gettext", gettext.GNUTranslations(file).gettext
        )
        yield


def test_buttons_work_in_translation_with_no_embedding_model(no_embeddings, backwards, ada, orders):
    talk = Talk(as_customer(ada))

    assert buttons.TRACK.text("1002") == "?1002 redro si erehW"
    assert "TRK2" in talk.say(buttons.TRACK.text("1002"))
    assert "**1001**" in talk.say(buttons.ORDERS.text())
    talk.say(buttons.REFUND_ANY.text())
    for choice in (1, 0, 1, 2, 0):  # the older order, the mugs, two of them, the wrong item, yes
        talk.say(talk.suggestions[choice])
    talk.say(buttons.PERSON.text())

    assert talk.requests == [("1001", "28.00", "wrong_item")]
    assert len(talk.made("hand_off")) == 1


PIECES = [
    *(
        "refund",
        "order",
        "1001",
        "1002",
        "#",
        "the mug",
        "lamp",
        "20",
        "0",
        "9" * 30,
        "£",
        "1e9",
        "12.345",
        "half",
    ),
    *(
        "the second one",
        "the other one",
        "all",
        "broken",
        "not",
        "cancel",
        "show",
        "orders",
        "over",
        "where",
        "2",
    ),
    *(
        "in may",
        "31/02/2026",
        "999 years ago",
        "before 2000-01-01",
        "²",
        "٣",
        "%s",
        "\\",
        "(",
        "😡",
        "?",
        "no",
    ),
]


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map(" ".join), max_size=4))
def test_nonsense_gets_an_answer_and_never_a_refund(talk, messages):
    talk = Talk(talk.actor)

    assert all(talk.say(text) for text in messages)
    assert talk.requests == []


def test_the_main_job_through_the_server(live, ada, orders, embedding_model):
    chat = Chat(live, token_for(as_customer(ada)))

    assert "TRK2" in chat.say("where is my order")["reply"]
    assert "$20.00" in chat.say("I'd like 20 back on order 1001, the mug arrived damaged")["reply"]
    [call] = chat.say("yes")["tool_calls"]
    assert (call["name"], call["ok"], call["arguments"]["amount"]) == ("request_refund", True, "20.00")
