"""The console's search of conversations, beside a scan of the messages and customers for the same word.

python -m benchmarks.conversations [--conversations 100000] [--rounds 5]
"""

import argparse
import os
import random
import statistics
import time
from datetime import timedelta
from itertools import accumulate, product

import django.core.management

MESSAGES_EACH, WORDS_EACH = 3, 9
VOCABULARY = ["".join(letters) + "x" for letters in product("bcdfgklmnprst", "aeiou", repeat=2)]
QUERIES = {"a common word": VOCABULARY[0], "a rare word": VOCABULARY[-1], "no match": "zzyzx"}


def fill(shop, count):
    from django.utils import timezone

    from agent.models import Conversation, Message
    from orders.models import Customer

    chance, start = random.Random(1), timezone.now() - timedelta(minutes=count + 10)
    weights = list(accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))  # as in natural language
    for first in range(0, count, 5_000):
        customers = Customer.objects.bulk_create(
            Customer(shop=shop, code=str(n), name=f"Sample {n}", email=f"c{n}@example.com").with_keys()
            for n in range(first, min(first + 5_000, count))
        )
        chats = Conversation.objects.bulk_create(
            Conversation(shop=shop, customer=one, title="Hello", updated_at=start + timedelta(minutes=one.pk))
            for one in customers
        )
        Message.objects.bulk_create(
            Message(
                conversation=chat,
                role="user",
                content=" ".join(chance.choices(VOCABULARY, cum_weights=weights, k=WORDS_EACH)),
                created_at=chat.updated_at,
            )
            for chat in chats
            for _ in range(MESSAGES_EACH)
        )


def first_page(chats):
    from orders.shops.model_admin import CappedPaginator

    started = time.perf_counter()
    rows = list(CappedPaginator(chats.order_by("-updated_at", "-pk"), 50).page(1))
    return time.perf_counter() - started, rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings.throwaway"
    django.setup()
    django.core.management.call_command("migrate", verbosity=0)

    from django.db.models import Q

    from agent.chat import search
    from agent.chat.models import SearchProgress
    from agent.chat.transcript import customer_chats
    from agent.models import Message
    from orders.shops.actor import Actor
    from orders.shops.models import Shop

    actor = Actor.system(Shop.objects.create(slug="sample", name="Sample", currency="GBP"))
    fill(actor.shop, options.conversations)
    started = time.perf_counter()
    while not SearchProgress.objects.filter(message_id=Message.objects.latest("id").pk).exists():
        search.index_messages()
    print(f"Indexed {Message.objects.count():,} messages in {time.perf_counter() - started:.1f} s")

    chats = customer_chats(actor)
    for name, word in QUERIES.items():
        ours, scans = [], []
        for _ in range(options.rounds):
            started = time.perf_counter()
            _, found = first_page(search.search_conversations(chats, actor, word))
            ours.append(time.perf_counter() - started)
            saying = Message.objects.filter(content__icontains=word).values("conversation_id")
            named = Q(customer__name__icontains=word) | Q(customer__email__icontains=word)
            seconds, scanned = first_page(chats.filter(Q(pk__in=saying) | named))
            scans.append(seconds)
            assert found == scanned
        own, scan = statistics.median(ours), statistics.median(scans)
        print(f"{name:14} {own * 1000:6.1f} ms, scan {scan * 1000:6.1f} ms: {scan / own:.1f} times as fast")


if __name__ == "__main__":
    main()
