from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.template import Context, Template
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from agent.chat import search, transcript
from agent.chat.models import SearchTerm
from agent.chat.sessions import BY_CODE, WIDGET_LIFETIME, begin_session
from agent.handoff import hand_off, reply_as_staff
from agent.tools.execution import run_tool
from agent.tools.registry import ToolContext
from approvals.decisions import approve_less
from approvals.models import RefundRequest
from orders.shops.models import AuditEntry
from tests.factories import as_customer, console_client, make_customer, make_order, make_staff

LIST, INBOX = "/admin/agent/conversation/", "/admin/inbox/"
MARKUP = "<script>alert(1)</script>"


def page_of(chat):
    return reverse("admin:agent_conversation_change", args=[chat.pk])


def index_now():
    with time_machine.travel(timezone.now() + timedelta(minutes=2)):
        search.index_messages()


def ask_for_refund(customer, chat=None):
    make_order(customer, "1001", 30_000)
    context = ToolContext(as_customer(customer), "chat" if chat else "api", chat and chat.pk)
    arguments = f'{{"order_number": "1001", "amount": "200", "reason": "damaged", "note": "{MARKUP}"}}'
    assert run_tool(context, "request_refund", arguments).ok
    return RefundRequest.objects.get()


def refund_transcript(refund, actor):
    template = Template("{% load transcripts %}{% refund_transcript refund %}")
    return template.render(Context({"refund": refund, "actor": actor}))


@pytest.mark.parametrize(("is_indexed", "few"), [(False, 500), (True, 500), (True, 0)])
def test_conversations_are_found_by_words_customer_and_order(
    ada, bob, support, other_shop, make_chat, monkeypatch, is_indexed, few
):
    monkeypatch.setattr(search, "FEW", few)
    make_order(bob, "AP-77")
    lamp = make_chat(as_customer(ada), "Hello", "The ÉCLAIR lamp flickers")
    mug = make_chat(as_customer(bob), "My mug and lamp came")
    make_chat(as_customer(make_customer(other_shop, "ada@example.com")), "éclair lamp mug")
    make_chat(support, "How many lamp and mug sales?")
    if is_indexed:
        index_now()
    reply_as_staff(support, mug.pk, "Sending a replacement")
    console = console_client(support)
    expected = {
        "": {lamp, mug},
        "lamp": {lamp, mug},
        "flickers, éclair": {lamp},
        "mug replacement": {mug},
        "mug flickers": set(),
        "ADA@example.com": {lamp},
        "bob": {mug},
        "#ap-77": {mug},
        str(lamp.pk): {lamp},
        "%_'\"\\": set(),
    }

    found = {text: set(console.get(LIST, {"q": text}).context["cl"].result_list) for text in expected}

    assert found == expected
    assert SearchTerm.objects.exists() is is_indexed


def test_a_deleted_conversation_leaves_no_words_behind(ada, make_chat):
    chat = make_chat(as_customer(ada), "I live at Larkspur Cottage")
    index_now()
    assert SearchTerm.objects.filter(term="larkspur").exists()

    chat.delete()

    assert not SearchTerm.objects.exists()


def test_staff_take_over_reply_and_hand_back(ada, support, make_chat):
    chat, console = make_chat(as_customer(ada), MARKUP), console_client(support)
    hand_off(as_customer(ada), chat.pk, MARKUP)
    assert "1 chat is waiting" in console.get(LIST).text
    assert list(console.get(INBOX).context["waiting"]) == [chat]
    for path in (LIST, INBOX, page_of(chat)):
        assert "&lt;script&gt;alert" in (html := console.get(path).text)
        assert MARKUP not in html

    console.post(page_of(chat), {"do": "take_over"})
    assert "Needs an answer" in console.get(INBOX).text
    console.post(page_of(chat), {"do": "reply", "text": "One\r\nTwo"})
    assert "Needs an answer" not in console.get(INBOX).text
    console.post(page_of(chat), {"do": "hand_back"})

    chat.refresh_from_db()
    assert (chat.state, chat.messages.get(role="staff").content) == ("agent", "One\nTwo")


def test_a_refused_reply_keeps_what_was_typed(ada, support, make_chat):
    chat, text = make_chat(as_customer(ada), "Help"), "word " * 900

    response = console_client(support).post(page_of(chat), {"do": "reply", "text": text})

    assert response.status_code == 400
    assert "at most 4000 characters" in response.text
    assert text in response.text


def test_other_shops_and_the_analysts_chats_are_out_of_reach(
    client, ada, support, owner, other_shop, make_chat
):
    chat, with_analyst = make_chat(as_customer(ada), "Private words"), make_chat(support, "Private words")
    hand_off(as_customer(ada), chat.pk, "Private words")
    rival = console_client(make_staff(other_shop, "owner"))

    for console, target in ((rival, chat), (console_client(owner), with_analyst)):
        assert console.get(page_of(target)).status_code == 404
        assert console.post(page_of(target), {"do": "reply", "text": "Hi"}).status_code == 404
    assert "Private words" not in rival.get(INBOX).text + rival.get(LIST).text
    assert rival.get(f"{LIST}nonsense/change/").status_code == 404
    assert client.get(page_of(chat)).status_code == client.get(INBOX).status_code == 302


def test_a_long_conversation_is_read_in_parts(ada, support, make_chat, monkeypatch):
    monkeypatch.setattr(transcript, "MAX_MESSAGES", 2)
    chat, console = make_chat(as_customer(ada), *"abcde"), console_client(support)

    parts, before = [], ""
    while before is not None:
        shown = console.get(page_of(chat), {"before": before}).context["transcript"]
        parts.append("".join(entry.message.content for entry in shown.entries))
        before = shown.earlier

    assert parts == ["de", "bc", "a"]


def test_more_chats_take_no_more_queries(shop, support, make_chat):
    console = console_client(support)

    def queries_with_more(names):
        for name in names:
            customer = as_customer(make_customer(shop, f"{name}@example.com"))
            hand_off(customer, make_chat(customer, "Help").pk, "Help")
            reply_as_staff(support, make_chat(customer, "Help").pk, "Hello")
        with CaptureQueriesContext(connection) as queries:
            console.get(LIST), console.get(INBOX)
        return len(queries)

    console.get(LIST)
    assert queries_with_more("a") == queries_with_more("bcd")


def test_a_successor_shows_the_chat_that_asked_for_its_predecessor(ada, reviewer, other_shop, make_chat):
    make_chat(as_customer(ada), "Something else")
    refund = ask_for_refund(ada, make_chat(as_customer(ada), "My lamp broke"))
    successor = approve_less(refund=refund, actor=reviewer, digest=refund.digest, amount_minor=5_000)

    html = refund_transcript(successor, reviewer)

    assert html.index("My lamp broke") < html.index("request_refund")
    assert "Something else" not in html
    assert MARKUP not in html
    elsewhere = refund_transcript(successor, make_staff(other_shop, "owner"))
    assert "My lamp broke" not in elsewhere
    assert "request_refund" not in elsewhere


def test_a_refund_asked_for_outside_a_chat_shows_its_call(ada, reviewer):
    html = refund_transcript(ask_for_refund(ada), reviewer)

    assert "There is no conversation" in html
    assert "request_refund" in html


def test_only_its_customer_withdraws_a_refund_and_twice_is_once(widget, ada, bob):
    path = f"refunds/{ask_for_refund(ada).pk}/withdraw"
    assert widget.call(path).status_code == 401
    widget.call("visit")
    assert widget.call(path).status_code == 404
    widget.token = begin_session(bob, proof=BY_CODE, lifetime=WIDGET_LIFETIME, previous=None)
    assert widget.call(path).status_code == 404

    widget.token = begin_session(ada, proof=BY_CODE, lifetime=WIDGET_LIFETIME, previous=None)
    cards = [widget.call(path).json() for _ in range(2)]

    assert [(card["status"], card["can_withdraw"]) for card in cards] == [("withdrawn", False)] * 2
    assert AuditEntry.objects.filter(action="refund.withdrawn").count() == 1
