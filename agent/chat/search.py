"""Finding conversations by customer, order number, or the words that people wrote in them.

Words are indexed in the background, so that chats do not wait. A search reads the newest messages itself.
"""

import time
from contextlib import suppress
from datetime import timedelta
from itertools import takewhile
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agent.chat.models import SearchProgress, SearchTerm
from agent.knowledge.words import content_words
from agent.models import Conversation, Message
from orders.lookup import find_order
from orders.models import Customer, email_key
from orders.shops.actor import Actor
from orders.shops.errors import Refusal
from orders.shops.text import fold, storable

# On PostgreSQL a message can commit after one with a higher id. By this age, it has.
SETTLED = timedelta(seconds=60)
FEW = 500
BATCH = 200
TURN_SECONDS = 5
MAX_UNINDEXED = 5_000
MAX_QUERY_CHARACTERS, MAX_QUERY_TERMS = 300, 8


def search_conversations(chats: QuerySet[Conversation], actor: Actor, text: str) -> QuerySet[Conversation]:
    if not (text := storable(text).strip()[:MAX_QUERY_CHARACTERS]):
        return chats
    with suppress(ValueError):
        return chats.filter(pk=UUID(text))
    matches = _of_customers(actor, text)
    if terms := sorted(_terms(text))[:MAX_QUERY_TERMS]:
        matches |= _saying_all(terms, actor)
    return chats.filter(matches)


def index_messages() -> None:
    deadline = time.monotonic() + TURN_SECONDS
    while _index_batch() == BATCH and time.monotonic() < deadline:
        time.sleep(0.02)  # On SQLite, a chat that is waiting to write gets its turn.


def _of_customers(actor: Actor, text: str) -> Q:
    named = Q(name_key__contains=fold(text)) | Q(email_key__contains=email_key(text))
    customers = Customer.objects.visible_to(actor).filter(named).values_list("pk", flat=True)
    if len(ids := list(customers[: FEW + 1])) > FEW:
        return Q(customer__in=customers)
    with suppress(Refusal):
        ids.append(find_order(actor, text).customer_id or 0)
    return Q(customer__in=ids)


def _saying_all(terms: list[str], actor: Actor) -> Q:
    """A rare word names its few conversations. A common one is checked newest first, until a page is full."""
    said = [(chat_id, _terms(content)) for chat_id, content in _newest(actor)]
    found = Q()
    for term in terms:
        indexed = SearchTerm.objects.filter(shop=actor.shop, term=term)
        recent = {chat_id for chat_id, words in said if term in words}
        if indexed[FEW:].exists():
            found &= Q(Exists(indexed.filter(conversation=OuterRef("pk")))) | Q(pk__in=recent)
        else:
            found &= Q(pk__in=recent.union(indexed.values_list("conversation_id", flat=True)))
    return found


def _newest(actor: Actor) -> list[tuple[UUID, str]]:
    # The shop is compared here, or the database would start from all of its conversations.
    rows = _unindexed().order_by("-id").values_list("conversation__shop_id", "conversation_id", "content")
    return [
        (chat_id, content) for shop_id, chat_id, content in rows[:MAX_UNINDEXED] if shop_id == actor.shop.pk
    ]


def _index_batch() -> int:
    cutoff = timezone.now() - SETTLED
    columns = ("pk", "created_at", "conversation__shop_id", "conversation_id", "content")
    rows = _unindexed().order_by("id").values_list(*columns)[:BATCH]
    if not (settled := list(takewhile(lambda row: row[1] < cutoff, rows))):
        return 0
    terms = {(shop, chat, term) for _id, _at, shop, chat, content in settled for term in _terms(content)}
    with transaction.atomic():
        # A conversation may have been erased meanwhile.
        kept = set(
            Conversation.objects.filter(pk__in={row[3] for row in settled}).values_list("pk", flat=True)
        )
        SearchTerm.objects.bulk_create(
            (
                SearchTerm(shop_id=shop, conversation_id=chat, term=term)
                for shop, chat, term in terms
                if chat in kept
            ),
            ignore_conflicts=True,
        )
        SearchProgress.objects.update_or_create(pk=1, defaults={"message_id": settled[-1][0]})
    return len(settled)


def _unindexed() -> QuerySet[Message]:
    done = SearchProgress.objects.values_list("message_id", flat=True).first() or 0
    by_people = Message.objects.filter(role__in=[Message.Role.USER, Message.Role.STAFF])
    return by_people.filter(pk__gt=done)


def _terms(text: str) -> set[str]:
    return {word[:40] for word in content_words(text)}
