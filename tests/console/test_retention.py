from datetime import timedelta

import time_machine
from django.contrib.sessions.models import Session
from django.utils import timezone

from agent.models import Conversation, Message, ToolCall
from approvals.models import RefundRequest
from config.console.tasks import sweep_expired
from orders.shops.models import AuditEntry, Shop, Token
from orders.shops.tokens import issue_token
from tests.console.refunds import ask_refund
from tests.factories import console_client, make_order


def ago(days):
    return timezone.now() - timedelta(days=days)


def chat(shop, title, days, **fields):
    conversation = Conversation.objects.create(shop=shop, title=title, updated_at=ago(days), **fields)
    conversation.messages.create(role="user", content=title)
    return conversation


def test_conversations_go_after_the_shops_period_unless_a_person_still_needs_them(shop, other_shop, ada):
    Shop.objects.filter(pk=shop.pk).update(conversation_retention_days=30)
    chat(shop, "old", 31)
    chat(shop, "recent", 29, created_at=ago(90))
    chat(shop, "waiting", 31, state="waiting")
    chat(other_shop, "kept for ever", 900)
    refund = ask_refund(make_order(ada, "1"), "80")
    ToolCall.objects.create(shop=shop, name="open", conversation=chat(shop, "open refund", 31), refund=refund)
    for name, days in [("old", 31), ("recent", 29)]:
        ToolCall.objects.create(shop=shop, name=name, created_at=ago(days))

    sweep_expired()
    sweep_expired()

    kept = {"recent", "waiting", "kept for ever", "open refund"}
    assert set(Message.objects.values_list("content", flat=True)) == kept
    assert set(ToolCall.objects.values_list("name", flat=True)) == {"open", "recent"}
    assert RefundRequest.objects.count() == 1
    assert AuditEntry.objects.get(action="conversations.expired").details["conversations"] == 1


def test_ended_sign_ins_are_swept_and_api_tokens_stay(owner):
    with time_machine.travel(ago(60)):
        console_client(owner)
        issue_token(owner.shop, name="ended", chat_session=timedelta(days=30))
        issue_token(owner.shop, name="api", member=owner.member)
    for name, days in [("signed out", 1), ("just signed out", 0)]:
        issue_token(owner.shop, name=name, chat_session=timedelta(days=30))
        Token.objects.filter(name=name).update(revoked_at=ago(days))
    signed_in = console_client(owner)
    issue_token(owner.shop, name="live", chat_session=timedelta(days=30))

    sweep_expired()

    assert Session.objects.get().pk == signed_in.session.session_key
    assert set(Token.objects.values_list("name", flat=True)) == {"api", "live", "just signed out"}
