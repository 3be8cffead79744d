"""Generates a shop of any size: python -m benchmarks.shop SLUG [--lines N] [--seed N]

The shop is added to the installation that COUNTERSIGN_HOME or DATABASE_URL names, through the product's own
services. It has a chat and a refund request for every 250 lines, and at least 300. Its owner is
owner@SLUG.example. Every person and product in it is made up.
"""

import argparse
import os
import random
import re
from datetime import date, timedelta
from itertools import accumulate
from pathlib import Path

import django

FIRST_DAY, DAYS = date(2025, 1, 1), 730
PRODUCTS = 2_000
REGIONS = [
    "London", "Manchester", "Birmingham", "Leeds", "Glasgow", "Bristol", "Cardiff", "Belfast", "Newcastle",
    "Norwich", "Oxford", "Plymouth",
]  # fmt: skip
CATEGORIES = [
    "Electronics", "Headphones", "Books", "Garden", "Kitchen", "Toys", "Sports", "Shoes", "Bags", "Lighting",
    "Stationery", "Pets", "Music", "Tools", "Bedding", "Bath", "Cameras", "Games", "Watches", "Crafts",
]  # fmt: skip
GIVEN_NAMES = ["Ada", "Amir", "Bea", "Chen", "Émile", "Farah", "Hana", "Kofi", "Mei", "Omar", "Raj", "Zoë"]
FAMILY_NAMES = ["Adams", "Begum", "Diaz", "Evans", "Ito", "Khan", "Lee", "Müller", "Novak", "Okafor", "Patel"]


def generate_orders(lines, seed=1):
    """Two years of orders with one to four lines each, and a customer for every twenty lines."""
    from orders.importers.records import LineRecord, OrderRecord, ProductRecord

    rng = random.Random(seed)
    catalogue = []
    for number in range(PRODUCTS):
        category = rng.choice(CATEGORIES)
        product = ProductRecord(f"P{number}", f"{category} item {number}", category)
        catalogue.append((product, rng.randint(500, 60_000)))
    # Some products sell far more than others; P0 sells most.
    popularity = list(accumulate(1 / (rank + 20) for rank in range(PRODUCTS)))
    people = [
        (f"{rng.choice(GIVEN_NAMES)} {rng.choice(FAMILY_NAMES)}", rng.choice(REGIONS))
        for _ in range(max(20, lines // 20))
    ]
    written = number = 0
    while written < lines:
        basket = rng.choices(catalogue, cum_weights=popularity, k=min(rng.randint(1, 4), lines - written))
        own = [LineRecord(product, rng.randint(1, 3), price) for product, price in basket]
        who, total = rng.randrange(len(people)), sum(line.quantity * line.unit_price_minor for line in own)
        status = rng.choice(["pending", "shipped", "delivered", "cancelled"])
        yield OrderRecord(
            number=str(100_001 + number),
            date=FIRST_DAY + timedelta(days=written * DAYS // lines),
            currency="GBP",
            total_minor=total,
            paid_minor=total,
            refunded_minor=total if status == "cancelled" else 0,
            status=status,
            tracking_number=f"TRK{number:09}" if status in ("shipped", "delivered") else None,
            customer_code=f"C{who}",
            customer_name=people[who][0],
            email=f"c{who}@example.com",
            region=people[who][1],
            lines=own,
        )
        written, number = written + len(own), number + 1


def add_history(shop, count):
    """Two months of chats that ask for refunds. Half were paid, a quarter rejected, and a quarter wait."""
    from django.db import transaction

    from approvals import decisions, manual
    from approvals.notices.models import Notice
    from config.console.demo.chats import SampleChat
    from config.console.demo.clock import earlier_by
    from orders.shops.actor import Actor
    from orders.shops.models import Member
    from orders.shops.money import to_decimal

    owner = Actor.for_member(Member.objects.get(shop=shop))
    large = shop.orders.filter(status="delivered", total_minor__gt=10_000).order_by("-date", "-id")
    for place, order in reversed(list(enumerate(large[:count]))):
        with transaction.atomic(), earlier_by(timedelta(days=60) * place / count):
            chat, amount = SampleChat(order), to_decimal(order.total_minor * 3 // 4, order.currency)
            chat.look_up(f"Order {order.number} came broken", "I'm sorry. Shall I request a refund?")
            refund = chat.request_refund("Yes please", amount, "damaged", "It came broken.")
            if place % 4 == 1:
                decisions.reject_refund(refund=refund, actor=owner, reason="It was whole when it left us.")
            elif place % 4:
                refund = decisions.approve_refund(refund=refund, actor=owner, digest=refund.digest)
                manual.claim_payout(refund=refund, actor=owner)
                manual.record_paid(refund=refund, actor=owner, booked=True, reference=f"RF-{order.number}")
            Notice.objects.filter(shop=shop, due_at__isnull=False).update(due_at=None)  # Nobody is mailed.


def add_articles(shop):
    from agent.knowledge.articles import save_article
    from orders.shops.actor import Actor

    text = (Path(__file__).parent / "data" / "help-articles.md").read_text()
    for title, body in re.findall(r"(?ms)^# (.*?)$(.*?)(?=^# |\Z)", text):
        save_article(actor=Actor.system(shop), title=title, body=body)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("slug")
    parser.add_argument("--lines", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings.server")
    django.setup()
    from django.core.management import CommandError, call_command

    from orders.importers.writer import save_orders
    from orders.shops.actor import Actor
    from orders.shops.commands import shop_named

    try:
        # Refused if the shop exists, so made-up orders never land among real ones.
        call_command("create_shop", options.slug, owner=f"owner@{options.slug}.example", currency="GBP")
    except CommandError as error:
        parser.exit(1, f"{error}\n")
    shop = shop_named(options.slug)
    report = save_orders(Actor.system(shop), generate_orders(options.lines, options.seed), wait=True)
    add_articles(shop)
    add_history(shop, max(300, options.lines // 250))
    print(f"Added {report.added:,} orders with {options.lines:,} lines to the shop {options.slug}.")


if __name__ == "__main__":
    main()
