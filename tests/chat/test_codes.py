from datetime import timedelta

import pytest
import time_machine
from django.core.cache import cache
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agent.chat import codes, limits, tasks
from agent.chat.models import SignInCode
from agent.models import Conversation
from orders.shops.errors import NotSignedIn
from orders.shops.tokens import token_actor
from tests.factories import as_customer, make_customer, token_for

ADA, STRANGER = "ada@example.com", "nobody@example.com"


def later(**delta):
    return time_machine.travel(timezone.now() + timedelta(**delta))


def other_than(code):
    return f"{(int(code) + 1) % 10**6:06}"


def test_a_code_signs_in_once_and_is_stored_only_as_a_hash(widget, new_widget, ada, mailoutbox, mailed_code):
    widget.call("code", email=" ADA@Example.com ")
    code, stored = mailed_code(), SignInCode.objects.get()

    answer = widget.call("sign-in", email=ADA, code=f"{code[:3]} {code[3:]}")

    assert mailoutbox[0].to == [ADA]
    assert (stored.sealed_address, len(stored.code_digest), len(stored.address_digest)) == ("", 64, 64)
    assert answer.json()["email"] == ADA
    assert token_actor(widget.token).customer_id == ada.pk
    assert new_widget().call("sign-in", email=ADA, code=code).status_code == 400


def test_a_strangers_address_gets_the_same_answers_as_a_customers(widget, ada, mailoutbox, monkeypatch):
    monkeypatch.setattr(codes.secrets, "randbelow", lambda bound: 111111)

    def answers(email):
        steps = [widget.call("code", email=email)]
        steps += [widget.call("sign-in", email=email, code="222222") for _ in range(codes.MAX_TRIES + 1)]
        steps += [widget.call("code", email=email) for _ in range(4)]
        return [(step.status_code, step.json()) for step in steps]

    assert answers(ADA) == answers(STRANGER)
    assert {mail.to[0] for mail in mailoutbox} == {ADA}


def test_asking_for_a_code_neither_looks_the_address_up_nor_sends_mail(client, ada, mailoutbox):
    with CaptureQueriesContext(connection) as queries:
        response = client.post("/chat/acme/code", {"email": ADA}, "application/json")

    assert response.status_code == 202
    assert not any("orders_customer" in query["sql"] for query in queries)
    assert mailoutbox == []
    tasks.send_sign_in_codes()
    tasks.send_sign_in_codes()
    assert len(mailoutbox) == 1


def test_a_code_is_spent_by_wrong_tries_and_by_age(widget, ada, mailed_code):
    widget.call("code", email=ADA)
    for _ in range(codes.MAX_TRIES):
        assert (
            "not right" in widget.call("sign-in", email=ADA, code=other_than(mailed_code())).json()["detail"]
        )
    assert "new one" in widget.call("sign-in", email=ADA, code=mailed_code()).json()["detail"]

    widget.call("code", email=ADA)
    with later(minutes=11):
        assert widget.call("sign-in", email=ADA, code=mailed_code()).status_code == 400
    assert widget.call("sign-in", email=ADA, code=mailed_code()).status_code == 200


def test_an_earlier_code_still_works_after_another_is_asked_for(widget, ada, mailed_code):
    widget.call("code", email=ADA)
    first = mailed_code()
    widget.call("code", email=ADA)

    assert widget.call("sign-in", email=ADA, code=first).status_code == 200


def test_a_code_is_good_for_one_address_in_one_shop(widget, new_widget, ada, bob, other_shop, mailed_code):
    make_customer(other_shop, ADA)
    widget.call("code", email=bob.email)
    new_widget("rival").call("code", email=ADA)
    widget.call("code", email=ADA)

    assert widget.call("sign-in", email=bob.email, code=mailed_code()).status_code == 400
    assert new_widget("rival").call("sign-in", email=ADA, code=mailed_code()).status_code == 400


def test_an_address_gets_few_codes_a_day_whoever_asks_and_however_often_we_restart(new_widget, ada):
    statuses = []
    for hour in range(12):
        cache.clear()
        with later(hours=hour):
            statuses.append(new_widget(address=f"203.0.113.{hour}").call("code", email=ADA).status_code)

    assert statuses == [202] * 10 + [429] * 2


@pytest.mark.parametrize(
    ("action", "path"), [("code", "code"), ("guess", "sign-in"), ("visit", "visit"), ("voucher", "vouch")]
)
def test_one_client_is_limited_across_its_whole_ipv6_network(new_widget, monkeypatch, action, path):
    monkeypatch.setitem(limits.PER_HOUR, action, 2)
    addresses = ["2001:db8::1", "2001:db8::2", "2001:db8::3", "2001:db8:0:1::1"]

    answers = [
        new_widget(address=address).call(path, email=f"a{n}@example.com", code="123456", token="x")
        for n, address in enumerate(addresses)
    ]

    assert [answer.status_code == 429 for answer in answers] == [False, False, True, False]


def test_a_code_is_sent_again_after_the_mail_server_fails(widget, ada, mailoutbox, mailed_code, monkeypatch):
    def refuse(*arguments, **options):
        raise ConnectionRefusedError

    with monkeypatch.context() as outage:
        outage.setattr(codes, "send_shop_mail", refuse)
        assert widget.call("code", email=ADA).status_code == 202
    with later(seconds=31):
        tasks.send_sign_in_codes()

    assert widget.call("sign-in", email=ADA, code=mailed_code()).status_code == 200


def test_a_visitor_keeps_their_conversation_and_their_old_token_stops(
    widget, new_widget, ada, mailed_code, make_chat
):
    bystander = new_widget()
    widget.call("visit"), bystander.call("visit")
    as_visitor = widget.token
    chat = make_chat(token_actor(as_visitor), "Do you sell lamps?")
    make_chat(token_actor(bystander.token), "Hello")

    widget.call("code", email=ADA)
    widget.call("sign-in", email=ADA, code=mailed_code())

    assert list(Conversation.objects.held_by(as_customer(ada))) == [chat]
    with pytest.raises(NotSignedIn):
        token_actor(as_visitor)


def test_one_customer_signing_in_after_another_inherits_nothing(widget, ada, bob, mailed_code, make_chat):
    make_chat(as_customer(ada), "Hello")
    for customer in (ada, bob):
        widget.call("code", email=customer.email)
        widget.call("sign-in", email=customer.email, code=mailed_code())

    assert not Conversation.objects.held_by(token_actor(widget.token)).exists()


def test_the_page_needs_csrf_and_never_gets_to_read_its_token(ada, mailed_code):
    client = Client(enforce_csrf_checks=True, headers={"Countersign-Chat": "acme"})
    csrf = {"X-CSRFToken": client.get("/chat/acme/").cookies["csrftoken"].value}
    client.post("/chat/acme/code", {"email": ADA}, "application/json", headers=csrf)
    tasks.send_sign_in_codes()
    proof = {"email": ADA, "code": mailed_code()}

    assert client.post("/chat/acme/sign-in", proof, "application/json").status_code == 403
    response = client.post("/chat/acme/sign-in", proof, "application/json", headers=csrf)

    cookie = response.cookies["countersign_chat_acme"]
    secret = cookie.value
    assert (cookie["httponly"], cookie["samesite"]) == (True, "Lax")
    assert secret not in response.text
    # Without the header that brings the CSRF check, the cookie counts for nothing.
    client.post("/chat/acme/sign-out", {}, "application/json", headers={"Countersign-Chat": ""})
    assert token_actor(secret).customer_id == ada.pk
    client.post("/chat/acme/sign-out", {}, "application/json", headers=csrf)
    with pytest.raises(NotSignedIn):
        token_actor(secret)


def test_only_this_shops_chat_sessions_count(widget, new_widget, ada, owner, other_shop):
    elsewhere = new_widget("rival")
    elsewhere.call("visit")

    for token in (token_for(owner), token_for(as_customer(ada)), elsewhere.token):
        widget.token = token
        assert widget.call("session").json()["active"] is False
        widget.call("sign-out")
        assert token_actor(token)


@pytest.mark.parametrize(
    "body",
    [
        "",
        "[]",
        "{",
        '{"email": 5}',
        '{"email": "a\\u0000@b.c"}',
        '{"email": "\\ud800@b.co"}',
        "[" * 5000,
        '{"email": "a@b.co\\nBcc: c@d.co", "code": "１２３４５６"}',
        '{"email": "ada", "code": "12", "token": "é.é.é"}',
    ],
    ids=range(9),
)
def test_bad_input_is_refused_with_a_reason(client, shop, body):
    for path in ("code", "sign-in", "vouch"):
        response = client.post(f"/chat/acme/{path}", body, "application/json")
        assert (response.status_code, bool(response.json()["detail"])) == (400, True)


def test_a_form_on_another_site_cannot_call_the_endpoints(client, ada):
    assert client.post("/chat/acme/code", '{"email": "ada@example.com"}', "text/plain").status_code == 400
    assert client.get("/chat/acme/visit").status_code == 405
    assert not SignInCode.objects.exists()
