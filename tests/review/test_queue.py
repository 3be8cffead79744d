from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from approvals.decisions import hold_refund, reject_refund
from approvals.models import RefundRequest
from approvals.pages import queue, worklists
from approvals.pages.review import refund_url
from tests.approvals.steps import approve, ask, change
from tests.factories import make_customer, make_order
from tests.review.pages import act, ended_at, read, text_of


def listed(client, **query):
    return [refund.order_number for refund, _record in read(client, "refund_queue", **query).context["rows"]]


@pytest.fixture
def waiting(shop, ada, reviewer):
    zoe = make_customer(shop, "zoe@example.com", name="Zoë Émile")
    refunds = [
        ask(make_order(ada, "1"), 60),
        ask(make_order(zoe, "2"), 10, "not_received"),
        ask(make_order(ada, "3"), 90),
        ask(make_order(ada, "4"), 70),
    ]
    hold_refund(refund=refunds[3], actor=reviewer, note="Waiting for the parcel")
    return refunds


def test_filters_narrow_the_queue_which_is_oldest_first(console, waiting):
    change(waiting[2], created_at=timezone.now() - timedelta(days=3))

    assert listed(console) == ["3", "1", "2"]
    assert listed(console, held="on") == ["4"]
    assert listed(console, reason="not_received") == listed(console, q="ÉMILE") == ["2"]
    assert listed(console, why="over_limit") == ["3", "1"]
    assert listed(console, least="10.01", most="89") == listed(console, q="#1") == ["1"]
    assert "3 days ago" in text_of(read(console, "refund_queue"))


@pytest.mark.parametrize("query", [{"least": "1e99"}, {"most": "x"}, {"q": "\x00"}, {"why": '"'}])
def test_a_bad_filter_says_so(console, waiting, query):
    response = read(console, "refund_queue", after="nonsense", **query)

    assert "errorlist" in response.text
    assert response.context["rows"] == []


def test_paging_misses_nothing_when_requests_share_a_moment(console, waiting, monkeypatch):
    monkeypatch.setattr(queue, "PAGE_SIZE", 2)
    RefundRequest.objects.update(created_at=timezone.now())

    after = read(console, "refund_queue").context["more_after"]

    assert sorted(listed(console) + listed(console, after=after)) == ["1", "2", "3"]


def test_a_decision_leads_to_the_next_request_within_the_filter(console, waiting):
    first, _other_reason, third, _held = waiting

    assert (
        ended_at(act(console, first, "approve", "?reason=damaged")) == f"{refund_url(third)}?reason=damaged"
    )
    assert ended_at(act(console, third, "approve", "?reason=damaged")) == "/admin/queue/?reason=damaged"


def test_each_row_has_the_policys_reasons_and_the_customers_record(console, reviewer, ada, waiting):
    approve(waiting[0], reviewer)
    approve(ask(make_order(ada, "5", currency="EUR"), 5), reviewer)
    reject_refund(refund=waiting[3], actor=reviewer, reason="No.")

    page = text_of(read(console, "refund_queue", q="3"))

    assert "2 refunds, €5.00 + $60.00 · 1 rejected" in page
    assert "<span>It is above the automatic limit.</span>" in page


def test_a_longer_queue_takes_no_more_queries_and_is_not_counted_to_its_end(
    shop, console, waiting, monkeypatch
):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            read(console, "refund_queue")
            console.get(refund_url(waiting[0]))
        return len(captured)

    few = queries()
    for number in range(10, 16):
        ask(make_order(make_customer(shop, f"{number}@example.com"), str(number)), 60)
    monkeypatch.setattr(worklists, "MAX_COUNT", 5)

    assert queries() == few
    assert read(console, "refund_queue").context["waiting_count"] == "5+"


def test_all_refunds_are_searched_by_order_customer_or_id(console, waiting):
    def found(text):
        rows = read(console, "approvals_refundrequest_changelist", q=text).context["cl"].result_list
        return [refund.order_number for refund in rows]

    assert found("") == ["4", "3", "2", "1"]
    assert found("#2") == found("ZOE@") == found(str(waiting[1].pk)) == ["2"]
    assert found("%") == []
