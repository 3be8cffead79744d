import pytest
from django.test import Client
from django.utils import timezone
from drf_spectacular.generators import SchemaGenerator

from approvals.models import RefundRequest
from orders.shops.models import AuditEntry
from tests.approvals.steps import ask, fresh
from tests.factories import api_client, as_customer, make_order, make_staff

REFUNDS = "/api/v1/refunds"
REQUEST = {"order_number": "#1001", "amount": "60.00", "reason": "damaged"}


def post(client, path, body=None, **headers):
    return client.post(REFUNDS + path, body, "application/json", headers=headers)


@pytest.fixture
def customer(order):
    return api_client(as_customer(order.customer))


def test_a_request_is_reviewed_and_paid_once(customer, receiver, reviewer):
    created, repeated = (post(customer, "", REQUEST, idempotency_key="k") for _ in range(2))
    refund, staff = created.json(), api_client(reviewer, ["review"])
    assert (created.status_code, repeated.status_code) == (201, 200)
    assert repeated.json() == refund | {"duplicate": True}
    assert (refund["order_id"], refund["amount"], refund["status"]) == ("1001", "60.00", "pending_approval")
    assert post(customer, "", REQUEST | {"amount": 1}, idempotency_key="k").status_code == 409

    path = f"/{refund['id']}"
    assert staff.get(REFUNDS + path).json()["for_staff"]["review_reasons"] == ["over_limit"]
    digests = ["0" * 64, refund["digest"], refund["digest"]]
    assert [post(staff, f"{path}/approve", {"digest": digest}).status_code for digest in digests] == [
        409,
        200,
        200,
    ]
    assert post(staff, f"{path}/reject", {"reason": "No"}).status_code == 409
    assert post(customer, f"{path}/withdraw").status_code == 409

    seen = customer.get(REFUNDS + path).json()
    assert (seen["status"], "for_staff" in seen) == ("paid", False)
    assert receiver.ledger() == [(refund["id"], "1001", 6000)]


def test_rejecting_and_withdrawing(order, customer, reviewer):
    rejected, withdrawn = ask(order, 60), ask(order, 10)
    post(api_client(reviewer, ["review"]), f"/{rejected.pk}/reject", {"reason": "It was worn."})

    assert customer.get(f"{REFUNDS}/{rejected.pk}").json()["rejection_reason"] == "It was worn."
    assert post(customer, f"/{withdrawn.pk}/withdraw").json()["status"] == "withdrawn"


def test_each_bad_request_is_refused_with_its_cause_and_audited(ada, customer):
    make_order(ada, "yen", currency="JPY")
    make_order(ada, "dinar", currency="KWD")
    cases = [
        ({"amount": 0}, "greater than 0"),
        ({"amount": "-5"}, "greater than 0"),
        ({"amount": "NaN"}, "finite"),
        ({"amount": True}, "amount"),
        ({"amount": "1e400"}, "too large"),
        ({"amount": "1e-999999"}, "decimals"),
        ({"amount": 1.005}, "USD has 2"),
        ({"amount": "1.5", "order_number": "yen"}, "JPY has 0"),
        ({"amount": "1.2345", "order_number": "dinar"}, "KWD has 3"),
        ({"amount": "100.01"}, "$100.00"),
        ({"reason": "fraud"}, "reason"),
        ({"note": "x" * 501}, "note"),
        ({"note": "\x00"}, "NUL"),
        ({"order_number": "\ud800"}, "order_number"),
        ({"status": "approved"}, "status"),
    ]
    for body, cause in [
        *((REQUEST | changes, cause) for changes, cause in cases),
        ("{", "JSON"),
        ([], "dict"),
    ]:
        response = post(customer, "", body)
        assert response.status_code == 400, body
        assert cause in response.json()["detail"]

    assert AuditEntry.objects.filter(action="refund.refused").count() == len(cases) + 2
    assert not RefundRequest.objects.exists()


def test_a_customers_requests_are_rate_limited(customer, settings):
    settings.WRITE_CALLS_PER_HOUR = 2
    assert [post(customer, "", REQUEST).status_code for _ in range(3)] == [201, 200, 429]


def test_strangers_find_nothing_and_only_the_review_scope_decides(order, customer, bob, other_shop, reviewer):
    refund = ask(order, 60)
    body = {"digest": refund.digest, "reason": "No"}
    for client, status in [
        (api_client(as_customer(bob)), 404),
        (api_client(make_staff(other_shop, "owner"), ["review"]), 404),
        (Client(), 401),
    ]:
        assert client.get(f"{REFUNDS}/{refund.pk}").status_code == status
        assert client.get(REFUNDS, {"cursor": refund.pk}).status_code == status
        assert not client.get(REFUNDS).json().get("results")
        assert post(client, "", REQUEST).status_code == status
        for action in ("approve", "reject", "withdraw"):
            assert post(client, f"/{refund.pk}/{action}", body).status_code == status
    for client in (customer, api_client(reviewer)):
        for action in ("approve", "reject"):
            assert post(client, f"/{refund.pk}/{action}", body).status_code == 403

    assert customer.get(f"{REFUNDS}/not-an-id").json() == {"detail": "No refund with that id was found."}
    assert fresh(refund).status == "pending_approval"


def test_pages_cover_every_refund_once_even_when_times_tie(
    order, ada, reviewer, django_assert_max_num_queries
):
    refunds = [ask(order, amount) for amount in range(1, 6)]
    RefundRequest.objects.filter(amount_minor__gt=100).update(created_at=timezone.now())
    ask(make_order(ada, "2"), 60)
    client, address, seen = api_client(reviewer), f"{REFUNDS}?limit=2&order_id=1001", []

    while address:
        with django_assert_max_num_queries(4):
            page = client.get(address).json()
        seen, address = seen + [row["id"] for row in page["results"]], page["next"]

    assert sorted(seen) == sorted(str(refund.pk) for refund in refunds)
    assert seen[-1] == str(refunds[0].pk)
    assert len(client.get(REFUNDS, {"status": "approved"}).json()["results"]) == 1
    for bad in ({"status": "nope"}, {"limit": 0}, {"cursor": "x"}):
        assert client.get(REFUNDS, bad).status_code == 400


def test_the_openapi_document_describes_the_real_answers(customer, reviewer):
    shapes = SchemaGenerator().get_schema(public=True)["components"]["schemas"]
    created, listed = post(customer, "", REQUEST).json(), api_client(reviewer).get(REFUNDS).json()

    for name, value in [
        ("RequestedRefund", created),
        ("RefundPage", listed),
        ("ForStaff", listed["results"][0]["for_staff"]),
    ]:
        assert set(shapes[name]["required"]) <= value.keys() <= shapes[name]["properties"].keys()
    assert set(shapes["RefundInputRequest"]["required"]) == REQUEST.keys()
