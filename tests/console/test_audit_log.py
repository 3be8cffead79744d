from datetime import UTC, datetime

import pytest
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext

from config.console.audit_search import AuditSearch, search_audit_log
from orders.shops import audit
from orders.shops.audit_guard import ERASED_DETAILS
from orders.shops.models import AuditEntry, Shop
from tests.factories import as_customer, console_client, make_customer, make_order, make_staff


def actions(owner, **query):
    return [row["entry"].action for row in console_client(owner).get("/admin/audit/", query).context["rows"]]


def entry_at(shop, moment, action="thing.happened"):
    return AuditEntry.objects.create(shop=shop, action=action, actor_kind="system", created_at=moment)


@pytest.mark.parametrize(
    "change",
    [
        lambda entries: entries.update(action="other.thing"),
        lambda entries: entries.update(details={"amount_minor": 1}),
        lambda entries: entries.update(member=None, details=ERASED_DETAILS),
        lambda entries: entries.delete(),
    ],
)
def test_the_database_refuses_to_change_the_log(owner, change):
    audit.record("refund.approved", actor=owner, amount_minor=500)

    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        change(AuditEntry.objects.all())


def test_the_log_is_searched_by_what_people_know(owner, reviewer, ada, other_shop):
    order = make_order(ada, "AP-1")
    audit.record("order.changed", actor=reviewer, target=order, amount_minor=1250, currency="USD")
    audit.record("customer.signed_in", actor=as_customer(ada))
    audit.record("customer.exported", actor=owner, target=ada)
    twin = make_order(make_customer(other_shop, ada.email), "AP-1")
    audit.record("order.theirs", actor=make_staff(other_shop, "owner"), target=twin)

    assert actions(owner) == ["customer.exported", "customer.signed_in", "order.changed"]
    assert actions(owner, text="#ap-1") == actions(owner, text=str(reviewer.member)) == ["order.changed"]
    assert actions(owner, text="ADA@example.com") == actions(owner, text="Customer.") == actions(owner)[:2]
    assert (
        actions(owner, member=owner.member.pk)
        == actions(owner, action="customer.exported")
        == actions(owner)[:1]
    )
    page = console_client(owner).get("/admin/audit/").text
    assert "$12.50" in page
    assert "order.theirs" not in page
    assert "rival" not in page


def test_days_are_the_shops_own(owner):
    Shop.objects.update(timezone="America/New_York")
    entry_at(owner.shop, datetime(2026, 3, 2, 3, tzinfo=UTC), "evening.before")
    entry_at(owner.shop, datetime(2026, 3, 3, 3, tzinfo=UTC), "that.evening")

    assert actions(owner, since="2026-03-02", until="2026-03-02") == ["that.evening"]


def test_pages_neither_skip_nor_repeat_entries_of_the_same_moment(owner):
    made = [entry_at(owner.shop, datetime(2026, 3, 2, tzinfo=UTC), f"thing.{n % 3}").pk for n in range(101)]
    seen, more = [], True
    while more:
        page, more = search_audit_log(owner, AuditSearch(text="thing", older_than=seen[-1] if seen else None))
        seen += [entry.pk for entry in page]

    assert seen == made[::-1]


@pytest.mark.parametrize(
    "query",
    [
        {"text": "\x00"},
        {"until": "9999-12-31"},
        {"since": "x"},
        {"member": "9" * 30},
        {"older_than": "9" * 30},
    ],
)
def test_a_bad_search_is_not_an_error(owner, query):
    assert actions(owner, **query) == []


def test_no_search_reads_or_sorts_the_whole_log(owner, ada):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL rightly scans a table this small")
    audit.record("order.changed", actor=owner, target=make_order(ada, "1001"))
    searches = {
        "audit_by_time": {"since": "2026-01-01"},
        "audit_by_action": {"action": "order.changed"},
        "audit_by_member": {"member": owner.member.pk},
        "audit_by_target": {"text": "1001"},
        "audit_by_customer": {"text": ada.email},
    }
    for index, query in searches.items():
        with CaptureQueriesContext(connection) as queries:
            actions(owner, **query)
        of_the_log = [query["sql"] for query in queries if "shops_auditentry" in query["sql"]]
        plans = str(
            [connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}").fetchall() for sql in of_the_log]
        )

        assert index in plans
        assert "SCAN shops_auditentry" not in plans
        assert "TEMP B-TREE" not in plans
