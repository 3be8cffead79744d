from datetime import date
from types import SimpleNamespace

import pytest

from orders.query.run import run_query
from orders.query.spec import Query
from tests.factories import make_customer, make_order, make_product


@pytest.fixture
def book(shop, other_shop, ada, bob):
    """A few orders whose answers can be worked out by eye, and a rival shop that uses the same ids."""
    zoe = make_customer(shop, "zoe@example.com", code="Z/1", name="Zoë Weiß", region="Zürich")
    tv = make_product(shop, "Television", code="TV", category="Electronics")
    cable = make_product(shop, "Cable", category="Electronics")
    sony = make_product(shop, "Sony WH-1000XM5", category="Headphones")
    bose = make_product(shop, "Bose QuietComfort 45", category="Headphones")
    february, march = date(2026, 2, 10), date(2026, 3, 5)
    make_order(
        ada, "1001", 64_000, date=february, lines=[(tv, 1, 60_000), (cable, 2, 1000), (cable, 2, 1000)]
    )
    make_order(ada, "1002", 30_000, date=march, lines=[(sony, 1, 30_000)], status="pending")
    make_order(bob, "1003", 2000, date=february, lines=[(cable, 2, 1000)], tracking_number="TRK-77")
    make_order(
        zoe, "1004", 115_000, date=february, lines=[(tv, 1, 60_000), (sony, 1, 30_000), (bose, 1, 25_000)]
    )
    stranger = make_customer(other_shop, "ada@example.com", code=ada.code, name="Stranger", region="Atlantis")
    secret = make_product(other_shop, "Secret", code="TV", category="Hidden")
    theirs = make_order(stranger, "9001", date=february, lines=[(secret, 1, 10_000)], status="smuggled")
    return SimpleNamespace(zoe=zoe, tv=tv, stranger=stranger, secret=secret, theirs=theirs)


@pytest.fixture
def ask(owner):
    def answer(actor=owner, **query):
        return run_query(actor, Query.model_validate(query))

    return answer
