"""Finding conversations by customer, order number, or the words that people wrote in them.

Words are indexed in the background, so that chats do not wait. A search reads the newest messages itself.
"""

import time
from contextlib import suppress
from datetime import timedelta
from itertools import takewhile
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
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
BATCH = 200
TURN_SECONDS = 5
MAX_UNINDEXED = 5_000
MAX_QUERY_CHARACTERS, MAX_QUERY_TERMS = 300, 8


def search_conversations(chats: QuerySet[Conversation], actor: Actor, text: str) -> QuerySet[Conversation]:
    if not (text := storable(text).strip()[:MAX_QUERY_CHARACTERS]):
        return chats
    with suppress(ValueError):
        return chats.filter(pk=UUID(text))
    named = Q(name_key__contains=fold(text)) | Q(email_key__contains=email_key(text))
    matches = Q(customer__in=Customer.objects.visible_to(actor).filter(named).values("pk"))
    with suppress(Refusal):
        matches |= Q(customer_id=find_order(actor, text).customer_id or 0)
    if terms := sorted(_terms(text))[:MAX_QUERY_TERMS]:
        matches |= _saying_all(terms, actor)
    return chats.filter(matches)


def index_messages() -> None:
    deadline = time.monotonic() + TURN_SECONDS
    while _index_batch() == BATCH and time.monotonic() < deadline:
        time.sleep(0.02)  # On SQLite, a chat that is waiting to write gets its turn.


def _saying_all(terms: list[str], actor: Actor) -> Q:
    newest = _unindexed().filter(conversation__shop=actor.shop).order_by("-id")[:MAX_UNINDEXED]
    said = [
        (chat_id, _terms(content)) for chat_id, content in newest.values_list("conversation_id", "content")
    ]
    found = Q()
    for term in terms:
        indexed = SearchTerm.objects.filter(shop=actor.shop, term=term).values("conversation_id")
        found &= Q(pk__in=indexed) | Q(pk__in={chat_id for chat_id, words in said if term in words})
    return found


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
    return by_people.filter(pk__gt=done, conversation__member=None)


def _terms(text: str) -> set[str]:
    return {word[:40] for word in content_words(text)}
