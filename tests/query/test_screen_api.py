import pytest
from django.test import Client

from orders.api import filters
from orders.models import Order
from orders.shops.actor import Actor, Scope
from orders.shops.models import AuditEntry
from tests.factories import api_client, as_customer, make_order, make_staff

PUSHED = {
    "order_date": "2026-03-02",
    "status": "fulfilled",
    "email": "new@example.com",
    "lines": [{"product_id": "M1", "product_name": "Mug", "unit_price": "12.50", "quantity": 2}],
}


def numbers(client, path):
    """Follows `next` to the end."""
    found, address = [], f"/api/v1/{path}"
    while address:
        page = client.get(address).json()
        found, address = found + [row["order_id"] for row in page["results"]], page["next"]
    return found


@pytest.fixture
def push(owner):
    def put(number, body, client=None):
        client = client or api_client(owner, [Scope.IMPORT])
        return client.put(f"/api/v1/orders/{number}", body, content_type="application/json")

    return put


@pytest.mark.parametrize(
    ("path", "for_staff", "for_ada"),
    [
        ("orders/search?limit=1", ["1002", "1004", "1003", "1001"], ["1002", "1001"]),
        ("orders/search?status=Delivered&date_to=2026-02-10", ["1004", "1003", "1001"], ["1001"]),
        ("orders/search?date_from=2026-03-05", ["1002"], ["1002"]),
        ("orders/by-region?region=london&limit=2", ["1002", "1003", "1001"], ["1002", "1001"]),
        ("orders/by-region?region=ZÜRICH", ["1004"], []),
        ("orders/by-region?region=Atlantis", [], []),
        ("products/tv/sales?limit=1", ["1004", "1001"], ["1001"]),
    ],
)
@pytest.mark.parametrize("few_customers", [0, 200])
def test_lists_are_filtered_paged_and_narrowed(
    book, support, ada, path, for_staff, for_ada, few_customers, monkeypatch
):
    monkeypatch.setattr(filters, "FEW_CUSTOMERS", few_customers)

    assert numbers(api_client(support), path) == for_staff
    assert numbers(api_client(as_customer(ada)), path) == for_ada
    assert numbers(api_client(Actor.for_visitor(ada.shop, 1)), path) == []
    assert Client().get(f"/api/v1/{path}").status_code == 401


def test_an_order_added_between_pages_repeats_and_hides_nothing(book, support, ada):
    client = api_client(support)
    first = client.get("/api/v1/orders/search?limit=2").json()
    make_order(ada, "1005", date=Order.objects.get(number="1004").date)

    assert [row["order_id"] for row in client.get(first["next"]).json()["results"]] == ["1003", "1001"]


def test_one_order_comes_with_its_lines(book, bob):
    order = api_client(as_customer(bob)).get("/api/v1/orders/%231003").json()

    assert (order["total"], order["currency"], order["tracking_number"]) == ("20.00", "USD", "TRK-77")
    assert [(line["product_name"], line["line_total"]) for line in order["lines"]] == [("Cable", "20.00")]


def test_what_is_someone_elses_looks_like_what_does_not_exist(book, ada, support):
    mine, staff = api_client(as_customer(ada)), api_client(support)
    assert numbers(staff, "customers/z/1/orders") == ["1004"]
    assert numbers(mine, f"customers/{ada.code}/orders") == ["1002", "1001"]

    for client, theirs, absent in [
        (mine, "orders/1003", "orders/404"),
        (staff, "orders/9001", "orders/404"),
        (mine, "customers/Z/1/orders", "customers/404/orders"),
    ]:
        response = client.get(f"/api/v1/{theirs}")
        assert (response.status_code, response.json()) == (404, client.get(f"/api/v1/{absent}").json())


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("orders/search?date_from=2026-02-30", "date_from"),
        ("orders/search?limit=-1", "limit"),
        ("orders/search?cursor=2026-01-01_x", "cursor"),
        ("orders/search?status=%00", "status"),
        ("orders/by-region", "region"),
        ("orders/a%00", "NUL"),
    ],
)
def test_a_bad_parameter_is_named(support, path, words):
    response = api_client(support).get(f"/api/v1/{path}")

    assert response.status_code == 400
    assert words in response.json()["detail"]


@pytest.mark.parametrize(
    ("path", "queries"),
    [
        ("orders/search", 3),
        ("orders/by-region?region=London", 4),
        ("orders/1001", 5),
        ("products/TV/sales", 5),
    ],
)
def test_a_page_takes_a_fixed_number_of_queries(book, support, path, queries, django_assert_max_num_queries):
    client = api_client(support)

    with django_assert_max_num_queries(queries):
        assert client.get(f"/api/v1/{path}").status_code == 200


def test_an_order_put_twice_is_saved_once_and_can_be_sent_back_changed(push):
    first, second = push("A-1", PUSHED), push("a-1", PUSHED)

    assert (first.status_code, second.status_code, first.json()) == (201, 200, second.json())
    assert (first.json()["total"], first.json()["status"]) == ("25.00", "shipped")
    assert AuditEntry.objects.filter(action="orders.saved").count() == 1
    change = {"status": "delivered", "tracking_number": "T1"}
    assert push("A-1", first.json() | change).json() == first.json() | change


def test_a_put_keeps_what_it_leaves_out_and_never_hands_an_order_over(push, ada):
    make_order(ada, "1", 4500, currency="JPY", lines=[("Fan", 1, 4500)])

    saved = push("1", {"order_date": "2026-03-02", "amount_refunded": 300}).json()
    contested = push("1", {"order_date": "2026-03-02", "email": "eve@example.com"}).json()

    assert (saved["total"], saved["amount_refunded"], len(saved["lines"])) == ("4500", "300", 1)
    assert contested["email"] == "ada@example.com"
    assert "another customer" in contested["conflicts"][0]


def test_a_time_is_put_on_the_shops_own_day(push, shop):
    shop.timezone = "America/Los_Angeles"
    shop.save()

    assert push("1", PUSHED | {"order_date": "2026-03-02T03:00:00Z"}).json()["order_date"] == "2026-03-01"


def test_only_an_owner_with_the_import_scope_can_put_and_only_in_their_shop(book, push, owner, support, ada):
    for client in (api_client(owner), api_client(support, [Scope.IMPORT]), api_client(as_customer(ada))):
        assert push("1001", PUSHED, client).status_code == 403

    rival = api_client(make_staff(book.theirs.shop, "owner"), [Scope.IMPORT])
    assert push("1001", PUSHED, rival).status_code == 201
    assert Order.objects.get(shop=ada.shop, number="1001").total_minor == 64_000


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"amount_payed": "0"}, "Did you mean “amount_paid”"),
        ({"order_id": "2"}, "order_id"),
        ({"order_date": "2026-02-30"}, "order_date"),
        ({"total": "1.005"}, "total: The amount has too many decimals"),
        ({"total": "NaN"}, "total"),
        ({"total": "1e999"}, "total"),
        ({"total": -1}, "total"),
        ({"currency": "ZZZ"}, "ZZZ"),
        ({"customer_name": "a\x00"}, "customer_name"),
        ({"lines": [{"product_name": "Mug"}]}, "needs a total"),
        ({"lines": [{"quantity": 1.5}]}, "quantity"),
    ],
)
def test_a_bad_put_names_the_field_and_saves_nothing(push, change, words):
    response = push("1", PUSHED | change)

    assert (response.status_code, Order.objects.count()) == (400, 0)
    assert words in response.json()["detail"]
