"""Runs inside the installation under test. JSON comes on standard input, and goes to standard output."""

import json
import sys

from django.db import transaction

from approvals.connections import connect_gateway
from approvals.models import MoneyEvent, Payout
from approvals.policy import save_policy
from orders.models import Order
from orders.shops.actor import Actor
from tests import factories


@transaction.atomic
def _open_shop(slug, plan):
    shop = factories.make_shop(slug)
    save_policy(actor=Actor.system(shop), **plan["policy"])
    tokens = {"staff": factories.token_for(factories.make_staff(shop, "reviewer"), ["review"])}
    for number, fields in plan["orders"].items():
        customer = factories.make_customer(shop, f"{number}@example.com")
        factories.make_order(customer, number, **fields)
        tokens[number] = factories.token_for(factories.as_customer(customer))
    return shop, tokens


def open_shops():
    """Each order gets a customer of its own. Prints each shop's tokens by order number, and as "staff"."""
    tokens = {}
    for slug, plan in json.load(sys.stdin).items():
        shop, tokens[slug] = _open_shop(slug, plan)
        connect_gateway(actor=Actor.system(shop), **plan["gateway"])
    print(json.dumps(tokens))


def read_books():
    slug = json.load(sys.stdin)
    events = MoneyEvent.objects.filter(shop__slug=slug)
    books = {
        "ledger": list(events.values_list("refund", "refund__order_number", "amount_minor")),
        "with_a_person": list(
            Payout.objects.filter(shop__slug=slug).needing_a_person().values_list("pk", flat=True)
        ),
        "refunded": {
            order.number: order.all_refunded_minor for order in Order.objects.filter(shop__slug=slug)
        },
    }
    print(json.dumps(books, default=str))
