import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from orders.importers.records import OrderRecord
from orders.importers.writer import save_orders
from orders.models import Customer, ErasedIdentity, Order
from orders.ownership import set_order_email
from orders.shops import audit
from orders.shops.errors import Conflict, Forbidden, Invalid
from tests.factories import as_customer, console_client, make_customer, make_order, make_staff


def page_of(record):
    return reverse(f"admin:orders_{record._meta.model_name}_change", args=[record.pk])


@pytest.mark.parametrize(
    ("address", "found"),
    [
        ("order/", ["1002", "1004", "1003", "1001"]),
        ("order/?status=pending", ["1002"]),
        ("order/?date_from=2026-03-01&date_to=2026-03-05", ["1002"]),
        ("order/?q=%231001", ["1001"]),
        ("order/?q=ADA@example.com", ["1002", "1001"]),
        ("order/?q=weiss ZOË", ["1004"]),
        ("order/?q=trk-77", ["1003"]),
        ("order/?q=9001", []),
        ("customer/?q=zürich", ["Zoë Weiß"]),
        ("customer/?q=Stranger", []),
        ("product/?q=headphones sony", ["Sony WH-1000XM5"]),
        ("product/?q=tv", ["Television"]),
    ],
)
def test_lists_are_searched_within_the_shop(book, support, address, found):
    response = console_client(support).get(f"/admin/orders/{address}")

    assert [str(row) for row in response.context["cl"].result_list] == found
    assert "smuggled" not in response.text


@pytest.mark.parametrize(
    "query", ["q=%00", "status=%00", "number=%00", "date_from=x", "customer=x", "o=9", "p=99"]
)
def test_a_mangled_list_address_is_no_server_error(book, support, query):
    assert console_client(support).get(f"/admin/orders/order/?{query}").status_code in (200, 302, 400)


def test_a_customers_page_leads_to_all_of_their_orders(book, support):
    response = console_client(support).get(f"/admin/orders/order/?customer={book.zoe.pk}")

    assert [order.number for order in response.context["cl"].result_list] == ["1004"]


def test_each_record_has_a_page_in_its_own_shop_alone(book, support):
    client, order = console_client(support), Order.objects.get(number="1004")

    for record, words in [(order, "Bose QuietComfort 45"), (book.zoe, "$1,150.00"), (book.tv, "Zoë Weiß")]:
        assert words in client.get(page_of(record)).text
    for record in (book.theirs, book.stranger, book.secret):
        assert client.get(page_of(record)).status_code == 404


@pytest.mark.parametrize("model", ["order", "customer", "product"])
def test_a_longer_list_takes_no_more_queries(book, shop, support, model, django_assert_max_num_queries):
    client = console_client(support)
    with CaptureQueriesContext(connection) as short:
        client.get(f"/admin/orders/{model}/")
    allowed = len(short)
    for n in range(10):
        make_order(make_customer(shop, f"{n}@example.com"), str(n), lines=[("Mug", 1, 100)])

    with django_assert_max_num_queries(allowed):
        client.get(f"/admin/orders/{model}/")


def test_setting_an_email_moves_one_order_is_audited_and_outlasts_imports(book, support, owner, ada, bob):
    order = Order.objects.get(number="1001")

    console_client(support).post(
        reverse("admin:order_set_email", args=[order.pk]), {"email": "BOB@example.com"}
    )
    save_orders(owner, [OrderRecord("1001", order.date, "USD", 64_000, email=ada.email)])

    assert sorted(bob.orders.values_list("number", flat=True)) == ["1001", "1003"]
    entry = audit.history(order, owner).get(action="order.email_set")
    assert (entry.member, entry.details) == (support.member, {"was": ada.pk, "now": bob.pk})


def test_a_new_email_gets_this_order_and_nothing_else_of_its_former_customer(book, support, shop):
    unreachable = make_customer(shop, "", name="Kim")
    first, second = make_order(unreachable, "1"), make_order(unreachable, "2")

    kim = set_order_email(actor=support, order=first, email="kim@example.com")
    assert (kim.name, list(kim.orders.all())) == ("Kim", [first])
    set_order_email(actor=support, order=second, email="kim@example.com")
    assert list(Customer.objects.filter(name="Kim")) == [kim]
    stranger = set_order_email(actor=support, order=Order.objects.get(number="1001"), email="new@example.com")
    assert (stranger.name, stranger.region) == ("", "")


def test_an_email_is_not_set_by_outsiders_from_a_stale_page_or_against_an_erasure(book, support, ada, bob):
    order, stale = Order.objects.get(number="1001"), Order.objects.get(number="1003")
    Order.objects.filter(pk=stale.pk).update(customer=ada)
    ErasedIdentity.objects.create(
        shop=ada.shop, customer=bob, digest=ErasedIdentity.digest_of(email="x@example.com")
    )
    Customer.objects.filter(pk=book.zoe.pk).update(erased_at=timezone.now())

    for actor, target, email, refusal in [
        (as_customer(bob), order, bob.email, Forbidden),
        (support, order, "not an address", Invalid),
        (support, order, "x@example.com", Conflict),
        (support, stale, bob.email, Conflict),
        (support, book.zoe.orders.get(), bob.email, Conflict),
    ]:
        with pytest.raises(refusal):
            set_order_email(actor=actor, order=target, email=email)
    rival = console_client(make_staff(book.theirs.shop, "owner"))
    assert (
        rival.post(reverse("admin:order_set_email", args=[order.pk]), {"email": bob.email}).status_code == 404
    )
    assert not Order.objects.filter(customer_is_pinned=True).exists()


def test_only_the_shops_owner_sees_its_wrong_column_names(ask, owner, support, other_shop):
    with pytest.raises(Invalid):
        ask(select_columns=["shiping_city"])

    address = reverse("admin:wrong_columns")
    assert "shiping_city" in console_client(owner).get(address).text
    assert "shiping_city" not in console_client(make_staff(other_shop, "owner")).get(address).text
    assert console_client(support).get(address).status_code == 403
