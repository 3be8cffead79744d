from datetime import timedelta

import time_machine
from django.utils import timezone

from agent.chat import emails
from agent.chat.models import PendingEmail
from agent.chat.sessions import BY_CODE, WIDGET_LIFETIME, begin_session
from agent.handoff import hand_off, reply_as_staff, take_over
from orders.shops.actor import Actor
from tests.factories import as_customer, make_staff


def sweep(**later):
    with time_machine.travel(timezone.now() + timedelta(**later)):
        emails.send_due_emails()


def test_the_shops_active_staff_hear_of_a_hand_off_once(ada, support, other_shop, make_chat, mailoutbox):
    make_staff(ada.shop, "support", is_active=False)
    make_staff(other_shop, "owner")
    chat = make_chat(as_customer(ada), "Help")

    for _ in range(2):
        hand_off(as_customer(ada), chat.pk, "<script>\nBcc: x@example.com")
        sweep(hours=1)

    [mail] = mailoutbox
    assert (mail.recipients(), mail.subject) == (
        [support.member.user.email],
        "A customer is waiting for a person",
    )
    assert "> <script> Bcc: x@example.com\n" in mail.body
    assert f"/admin/agent/conversation/{chat.pk}/change/?shop=acme" in mail.body


def test_nobody_is_told_of_a_chat_that_has_been_taken(ada, support, make_chat, mailoutbox):
    chat = make_chat(as_customer(ada), "Help")
    hand_off(as_customer(ada), chat.pk, "Help")
    take_over(support, chat.pk)

    sweep()

    assert (mailoutbox, PendingEmail.objects.count()) == ([], 0)


def test_a_flood_of_hand_offs_shares_an_email(shop, support, make_chat, mailoutbox):
    for number in range(1, 21):
        visitor = Actor.for_visitor(shop, number)
        hand_off(visitor, make_chat(visitor, "Help").pk, "Help")
        sweep()
    assert len(mailoutbox) == emails.PROMPT_EMAILS

    sweep(minutes=16)

    assert [mail.subject for mail in mailoutbox[5:]] == ["15 customers are waiting for a person"]


def test_a_customer_who_has_left_gets_the_unread_replies(widget, ada, bob, support, make_chat, mailoutbox):
    chat = make_chat(as_customer(ada), "Help")
    first, _, last = (reply_as_staff(support, chat.pk, text) for text in ("Seen", "Tea & <b>", "Second"))
    for customer, message in ((ada, first), (bob, last)):
        widget.token = begin_session(customer, proof=BY_CODE, lifetime=WIDGET_LIFETIME, previous=None)
        widget.call("read", conversation=str(chat.pk), message=message.pk)

    sweep(minutes=1)
    assert mailoutbox == []
    sweep(minutes=3), sweep(hours=1)

    [mail] = mailoutbox
    assert mail.to == [ada.email]
    assert mail.body.startswith("Tea & <b>\n\nSecond\n")
    assert f"/chat/acme/#{chat.pk}" in mail.body


def test_replies_to_different_people_are_never_put_together(ada, bob, support, make_chat, mailoutbox):
    for actor, text in (
        (as_customer(ada), "A"),
        (as_customer(bob), "B"),
        (Actor.for_visitor(ada.shop, 7), "V"),
    ):
        reply_as_staff(support, make_chat(actor, "Help").pk, text)

    sweep(minutes=3)

    sent = [(mail.to, mail.body.partition("\nTo answer")[0].strip()) for mail in mailoutbox]
    assert sent == [([ada.email], "A"), ([bob.email], "B")]
    assert not PendingEmail.objects.exists()


def test_one_refused_address_is_retried_without_repeating_the_others(
    ada, support, owner, make_chat, mailoutbox, monkeypatch
):
    send = emails.send_shop_mail

    def refuse_support(shop, to, *arguments, **context):
        if to == [support.member.user.email]:
            raise ConnectionResetError
        send(shop, to, *arguments, **context)

    hand_off(as_customer(ada), make_chat(as_customer(ada), "Help").pk, "Help")
    with monkeypatch.context() as outage:
        outage.setattr(emails, "send_shop_mail", refuse_support)
        sweep()
    sweep(seconds=31)

    assert [mail.to for mail in mailoutbox] == [[owner.member.user.email], [support.member.user.email]]
