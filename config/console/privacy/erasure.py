"""Erasing one customer. Their orders and refunds stay, on a customer row that says nothing about them."""

import secrets
from collections.abc import Callable
from itertools import chain
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agent.knowledge.models import UnansweredQuestion
from agent.models import Conversation, Message, Run, ToolCall
from approvals.models import MoneyEvent, Payout
from approvals.policy import lock_policy
from approvals.privacy import erase_refund_text
from config.console.privacy.mentions import mention_test
from config.console.privacy.records import customer_for_owner, refunds_concerning
from orders.importers.endings import discard_waiting_uploads
from orders.importers.models import Upload
from orders.models import Customer, ErasedIdentity, WrongColumn
from orders.shops import audit
from orders.shops.actor import Actor
from orders.shops.audit_guard import ERASED_DETAILS
from orders.shops.errors import Conflict
from orders.shops.models import AuditEntry, Token

Mentions = Callable[[object], bool]


class RefundsStillOpen(Conflict):
    def __init__(self) -> None:
        super().__init__(_("This customer has an open refund. Pay, reject or close it, then erase them."))


def erase_customer(*, actor: Actor, customer_id: int) -> None:
    customer = customer_for_owner(actor, customer_id)
    mentions = mention_test(customer)
    # Searching can take a while, so it comes before the locks.
    mentioning = _rows_that_mention(actor, mentions)
    with transaction.atomic():
        lock_policy(actor.shop)
        customer = Customer.objects.select_for_update(no_key=True).get(pk=customer.pk)
        if customer.erased_at:
            return
        if refunds_concerning(customer).open().exists():
            raise RefundsStillOpen
        for rows in [*mentioning, *_rows_filed_under(actor, customer)]:
            rows.delete()
        _clear_money_records(customer, mentions)
        _discard_uploads(actor, mentions)
        voided = _clear_audit_log(customer, mentions)
        _keep_out_of_imports(customer)
        code = f"erased-{secrets.token_hex(6)}"
        Customer(pk=customer.pk, shop=actor.shop, code=code, erased_at=timezone.now()).with_keys().save()
        audit.record("customer.erased", actor=actor, target=customer, entries_voided=voided)


def _rows_filed_under(actor: Actor, customer: Customer) -> list[QuerySet[Any]]:
    models: list[Any] = [Conversation, ToolCall, UnansweredQuestion, Token]
    return [model.objects.filter(shop=actor.shop, customer_id=customer.pk) for model in models]


def _rows_that_mention(actor: Actor, mentions: Mentions) -> list[QuerySet[Any]]:
    """Of staff and visitors. What another customer wrote is that customer's, and stays."""
    chats = Conversation.objects.filter(shop=actor.shop, customer=None)
    calls = ToolCall.objects.filter(shop=actor.shop, customer_id=None)
    questions = UnansweredQuestion.objects.filter(shop=actor.shop, customer=None)
    columns = WrongColumn.objects.filter(shop=actor.shop)
    chat_ids = {
        *_matching(chats, "pk", mentions, "handoff_summary"),
        *_matching(
            Message.objects.filter(conversation__in=chats), "conversation", mentions, "content", "data"
        ),
        *_matching(Run.objects.filter(conversation__in=chats), "conversation", mentions, "transcript"),
    }
    return [
        chats.filter(pk__in=chat_ids),
        calls.filter(pk__in=_matching(calls, "pk", mentions, "arguments_json", "output_json")),
        questions.filter(pk__in=_matching(questions, "pk", mentions, "text")),
        columns.filter(pk__in=_matching(columns, "pk", mentions, "name")),
    ]


def _clear_money_records(customer: Customer, mentions: Mentions) -> None:
    erase_refund_text(customer)
    customer.orders.update(tracking_number="", tracking_key="")
    # Staff type the reference of a payment by hand, and may name the payee in it.
    refunds = refunds_concerning(customer)
    for rows in (Payout.objects.filter(refund__in=refunds), MoneyEvent.objects.filter(refund__in=refunds)):
        rows.filter(pk__in=_matching(rows, "pk", mentions, "reference")).update(reference="")


def _discard_uploads(actor: Actor, mentions: Mentions) -> None:
    discard_waiting_uploads(actor.shop)
    uploads = Upload.objects.visible_to(actor)
    naming = _matching(uploads, "pk", mentions, "filename", "stopped_because")
    uploads.filter(pk__in=naming).update(filename="…", stopped_because="")


def _clear_audit_log(customer: Customer, mentions: Mentions) -> int:
    """Details are meant to hold nothing personal. Any that do are voided, and their entries stay."""
    log = AuditEntry.objects.filter(shop=customer.shop_id)
    refunds = refunds_concerning(customer).values_list("pk", flat=True)
    targets = [str(pk) for pk in chain([customer.pk], customer.orders.values_list("pk", flat=True), refunds)]
    theirs = (log.filter(about) for about in (Q(customer_id=customer.pk), Q(target_id__in=targets)))
    named = {pk for entries in theirs for pk in _matching(entries, "pk", mentions, "details")}
    return log.filter(pk__in=named).update(details=ERASED_DETAILS)


def _keep_out_of_imports(customer: Customer) -> None:
    digests = [ErasedIdentity.digest_of(code=customer.code)]
    if customer.email:
        digests.append(ErasedIdentity.digest_of(email=customer.email))
    identities = [
        ErasedIdentity(shop_id=customer.shop_id, customer=customer, digest=digest) for digest in digests
    ]
    ErasedIdentity.objects.bulk_create(identities, ignore_conflicts=True)


def _matching(rows: QuerySet[Any], key: str, mentions: Mentions, *fields: str) -> list[Any]:
    return [found for found, *texts in rows.values_list(key, *fields).iterator() if any(map(mentions, texts))]
