import threading
from datetime import UTC, date, datetime, timedelta

import pytest
from django.db import connection, transaction
from hypothesis import given
from hypothesis import strategies as st

from orders.importers import writer
from orders.importers.discounts import share_discounts
from orders.importers.records import LineRecord, OrderRecord, ProductRecord
from orders.importers.statuses import meaning_of, our_status
from orders.importers.writer import save_orders, save_products
from orders.models import Customer, ErasedIdentity, Order, OrderLine, Product
from orders.shops.actor import Actor
from orders.shops.errors import Forbidden, Invalid
from orders.shops.models import AuditEntry, Shop
from orders.signals import catalogue_changed
from tests.factories import as_customer, make_staff

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def line(name="Mug", quantity=1, price=10_000, **fields):
    return LineRecord(ProductRecord(name=name), quantity, price, **fields)


def record(number="1001", **fields):
    defaults = {
        "date": date(2026, 3, 1),
        "currency": "USD",
        "total_minor": 10_000,
        "email": "ada@example.com",
    }
    return OrderRecord(number=number, **defaults | fields)


@pytest.fixture
def save(owner):
    def save_one(number="1001", **fields):
        save_one.report = save_orders(owner, [record(number, **fields)])
        return Order.objects.visible_to(owner).numbered(number).get()

    return save_one


def test_the_same_records_saved_twice_change_nothing(owner):
    def records():
        return [
            record("#1", customer_name="Ada B", lines=[line(), line()], tracking_number="É1"),
            record("2", customer_name="Ada L", email="ADA@example.com", date=date(2026, 3, 9)),
            record("3", email=None, customer_name="Walk-in", store_updated_at=NOON),
        ]

    first, second = save_orders(owner, records()), save_orders(owner, records())

    assert (first.added, second.added, second.updated, second.unchanged) == (3, 0, 0, 3)
    assert sorted(Customer.objects.values_list("name_key", flat=True)) == ["ada l", "walk-in"]
    assert Order.objects.get(number="1").tracking_key == "é1"
    assert OrderLine.objects.count() == 2
    assert [entry.details for entry in AuditEntry.objects.filter(action="orders.saved")] == [
        {"added": 3, "updated": 0}
    ]


def test_only_an_owner_with_the_scope_may_save(owner, reviewer, ada):
    for actor in (reviewer, as_customer(ada), Actor.for_member(owner.member, frozenset())):
        with pytest.raises(Forbidden):
            save_orders(actor, [record()])
        with pytest.raises(Forbidden):
            save_products(actor, [ProductRecord("A")])


def test_shops_share_no_order_customer_or_product(save, other_shop):
    ours = save(lines=[line()])
    save_orders(make_staff(other_shop, "owner"), [record(total_minor=5, lines=[line()])])

    ours.refresh_from_db()
    assert ours.total_minor == 10_000
    assert (Customer.objects.count(), Product.objects.count()) == (2, 2)


@pytest.mark.parametrize(
    ("word", "status", "unpaid"),
    [
        ("Fulfilled", "shipped", False),
        ("wc-completed", "shipped", False),
        ("On hold", "pending", True),
        ("PENDING_PAYMENT", "pending", True),
        ("pending", "pending", False),
        ("voided", "cancelled", True),
        ("Being Engraved", "being engraved", False),
        ("", "unknown", False),
    ],
)
def test_a_stores_words_become_ours(word, status, unpaid):
    assert (our_status(word), meaning_of(word).nothing_paid) == (status, unpaid)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"status": "delivered"}, {"status": "pending", "total_minor": 1}, ("delivered", 10_000, 0)),
        ({"status": "cancelled"}, {"status": "shipped"}, ("cancelled", 10_000, 0)),
        ({"status": "returned"}, {"status": "delivered"}, ("returned", 10_000, 0)),
        ({"status": "shipped", "paid_minor": 300}, {}, ("shipped", 300, 0)),
        ({"status": "on hold"}, {"status": "processing"}, ("pending", 10_000, 0)),
        ({"status": "processing"}, {"status": "on hold"}, ("pending", 10_000, 0)),
        ({"status": "processing"}, {"status": "voided"}, ("cancelled", 0, 0)),
        ({"status": "completed"}, {"status": "refunded"}, ("refunded", 10_000, 10_000)),
        ({"refunded_minor": 500}, {"refunded_minor": 0}, ("unknown", 10_000, 500)),
        ({}, {"total_minor": 8_000}, ("unknown", 8_000, 0)),
        ({}, {"status": "cancelled", "presumed_unpaid": True}, ("cancelled", 10_000, 0)),
        (
            {"status": "shipped", "store_updated_at": NOON},
            {"status": "cancelled", "paid_minor": 0, "store_updated_at": NOON - timedelta(seconds=1)},
            ("shipped", 10_000, 0),
        ),
        (
            {"status": "cancelled", "store_updated_at": NOON},
            {"status": "pending", "paid_minor": 70, "store_updated_at": NOON + timedelta(seconds=1)},
            ("pending", 70, 0),
        ),
        (
            {"status": "shipped", "paid_minor": 70, "store_updated_at": NOON},
            {"status": "shipped", "paid_minor": 10_000},
            ("shipped", 70, 0),
        ),
    ],
)
def test_what_a_second_record_may_change(save, first, second, expected):
    save(**first)
    order = save(**second)

    assert (order.status, order.paid_minor, order.refunded_minor) == expected


def test_what_is_not_said_is_kept(save):
    save(
        currency="EUR", total_minor=9_500, discount_minor=1_000, tracking_number="T", store_id="7",
        customer_name="Ada", lines=[line(quantity=2, price=5_000)],
    )  # fmt: skip

    save(total_minor=None, currency_is_assumed=True, email=None, lines=[line(quantity=None, price=None)])

    assert (save.report.unchanged, save.report.conflicts) == (1, [])


def test_pins_and_our_own_payouts_survive(save, bob):
    save()
    Order.objects.update(
        customer=bob, customer_is_pinned=True, paid_minor=5, paid_is_pinned=True, unbooked_minor=3
    )

    order = save(status="shipped", paid_minor=10_000)

    assert (order.customer, order.paid_minor, order.unbooked_minor, order.status) == (bob, 5, 3, "shipped")
    assert save.report.conflicts == []


def test_an_order_is_never_handed_to_another_customer(save):
    ada = save().customer

    assert save(email="eve@example.com", customer_name="Eve").customer == ada
    assert [conflict.number for conflict in save.report.conflicts] == ["1001"]
    assert list(Customer.objects.values_list("name", flat=True)) == [""]


def test_a_strangers_order_under_the_same_number_changes_nothing(save):
    save(lines=[line("Mug")])

    order = save(email="eve@example.com", total_minor=700, tracking_number="T", lines=[line("Diary")])

    assert (order.total_minor, order.tracking_number, order.lines.get().product.name) == (10_000, "", "Mug")


def test_a_changed_currency_is_a_conflict_unless_the_store_says_so(save):
    save()

    assert save(currency="JPY", total_minor=7).currency == "USD"
    assert save.report.conflict_count == 1
    order = save(currency="JPY", total_minor=7, store_updated_at=NOON)
    assert (order.currency, order.total_minor, order.paid_minor) == ("JPY", 7, 7)


@pytest.mark.parametrize(("email", "code"), [(None, None), ("n/a", "0"), ("-", "0.0"), ("", "Guest")])
def test_strangers_are_not_joined_by_a_name_or_a_filler(save, email, code):
    one, two = (save(number, email=email, customer_code=code, customer_name="Sam") for number in "12")

    assert one.customer != two.customer
    assert one.customer.email == ""


def test_an_id_matches_unless_the_emails_differ(save):
    first = save("1", email=None, customer_code="C7").customer

    assert save("2", customer_code="c7").customer == first
    assert save("3", email="eve@example.com", customer_code="C7").customer != first
    assert Customer.objects.with_email("ada@example.com").get() == first


def test_a_guests_order_goes_to_the_email_that_arrives_later(save, ada):
    save(email=None, customer_name="Ada")

    assert save().customer == ada
    assert list(Customer.objects.all()) == [ada]


def test_the_newest_order_says_where_a_customer_lives(save):
    save("2", region="Leeds", date=date(2026, 3, 5))

    assert save("1", region="York").customer.region == "Leeds"
    assert save("3", region="Bath", date=date(2026, 3, 6)).customer.region == "Bath"


def test_an_erased_person_does_not_come_back(save, shop):
    erased = save(customer_code="C7", customer_name="Ada").customer
    Customer.objects.update(
        name="", name_key="", email="", email_key="", code="x", code_key="x", erased_at=NOON
    )
    for digest in (ErasedIdentity.digest_of(email="ada@example.com"), ErasedIdentity.digest_of(code="C7")):
        ErasedIdentity.objects.create(shop=shop, customer=erased, digest=digest)

    details = {"customer_name": "Ada", "region": "York", "tracking_number": "T1"}
    orders = [save(**details), save("2", **details), save("3", email=None, customer_code="C7", **details)]

    assert [(order.customer, order.tracking_number) for order in orders] == [(erased, "")] * 3
    assert list(Customer.objects.values_list("name", "email", "region")) == [("", "", "")]


def test_discounts_are_shared_among_the_lines(save):
    lines = [line("A", 2, 3_000, discount_minor=1_000), line("B", 1, 5_000)]

    order = save(total_minor=9_700, discount_minor=2_000, lines=lines)

    assert list(order.lines.order_by("id").values_list("discount_minor", flat=True)) == [1_500, 500]


amounts = st.integers(0, 10**7)


@given(st.lists(st.tuples(amounts, amounts), max_size=6), amounts, amounts)
def test_items_never_cost_more_than_their_order_or_less_than_nothing(lines, stated, total):
    values, own = [value for value, _own in lines], [min(pair) for pair in lines]

    shares = share_discounts(values, own, stated=stated, total=total)

    assert all(least <= share <= value for least, share, value in zip(own, shares, values, strict=True))
    assert sum(shares) == min(sum(values), max(stated, sum(own), sum(values) - total))


@pytest.mark.parametrize(
    "fields", [{"total_minor": -1}, {"number": "#"}, {"region": "a\0"}, {"lines": [line(quantity=10**10)]}]
)
def test_what_cannot_be_stored_is_refused(owner, fields):
    with pytest.raises(Invalid):
        save_orders(owner, [record(**fields)])


def test_reading_one_order_again_does_not_make_the_shop_fresh(owner):
    Shop.objects.update(orders_updated_at=NOON)

    save_orders(owner, [record()], marks_fresh=False)
    assert Shop.objects.get().orders_updated_at == NOON
    save_orders(owner, [])
    assert Shop.objects.get().orders_updated_at > NOON


def test_a_name_that_resembles_the_products_id_is_kept(save):
    save(lines=[LineRecord(ProductRecord("MUG", "Mug")), LineRecord(ProductRecord("PEN"))])
    save("2", lines=[LineRecord(ProductRecord("PEN", "Pen")), LineRecord(ProductRecord(name="MUG"))])

    assert sorted(Product.objects.values_list("name", flat=True)) == ["Mug", "Pen"]


def test_a_catalogue_renames_products_and_orders_do_not(owner, save, django_capture_on_commit_callbacks):
    heard = []

    def listen(shop, wait, **kwargs):
        heard.append((shop, wait))

    save(lines=[LineRecord(ProductRecord("M1", "Mug"), 1, 5)])
    before = Product.objects.get().updated_at
    catalogue_changed.connect(listen)
    with django_capture_on_commit_callbacks(execute=True):
        report = save_products(owner, [ProductRecord("m1", "Big mug", "Kitchen")])
        save("2", lines=[LineRecord(ProductRecord("M1", "Mug"), 1, 5), line("big MUG")])
    catalogue_changed.disconnect(listen)

    product = Product.objects.get()
    assert (report.updated, product.name, product.category_key) == (1, "Big mug", "kitchen")
    assert product.updated_at > before
    assert heard == [(owner.shop, False)]


@pytest.mark.skipif(connection.vendor == "sqlite", reason="SQLite's statistics are fixed")
def test_a_large_import_leaves_the_planner_informed(owner):
    save_orders(owner, (record(str(number)) for number in range(writer.ANALYZE_AFTER)))

    with connection.cursor() as cursor:
        cursor.execute("SELECT reltuples FROM pg_class WHERE relname = 'orders_order'")
        assert cursor.fetchone()[0] == writer.ANALYZE_AFTER


@pytest.mark.django_db(transaction=True)
def test_a_payout_that_commits_during_an_import_is_not_undone(owner, save):
    order = save()

    def import_it():
        save_orders(owner, [record(status="shipped", refunded_minor=100)])
        connection.close()

    importing = threading.Thread(target=import_it)
    with transaction.atomic():
        Order.objects.filter(pk=order.pk).update(refunded_minor=1_800, unbooked_minor=7)
        importing.start()
        importing.join(0.3)
    importing.join()

    order.refresh_from_db()
    assert (order.status, order.refunded_minor, order.unbooked_minor) == ("shipped", 1_800, 7)
