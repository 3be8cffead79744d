"""The database refuses these whatever code asks."""

from contextlib import contextmanager

import pytest
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from approvals.models import MoneyEvent, Payout, RefundRequest, RequestKey
from approvals.terms import draft_refund
from tests.approvals.steps import approve, ask
from tests.factories import make_order


@contextmanager
def refused(rule=None):
    with pytest.raises(IntegrityError, match=rule), transaction.atomic():
        yield


def test_the_terms_of_a_request_cannot_change(order, bob, sandbox, other_shop):
    ask(order, 60)
    edits = {
        "amount_minor": 9500,
        "currency": "EUR",
        "order": make_order(bob, "2"),
        "order_number": "2",
        "customer": None,
        "shop": other_shop,
        "connection": None,
        "gateway": "manual",
        "payment_reference": "pi_other",
        "store_id": "7",
        "digest": "0" * 64,
        "requester": "staff:1",
    }
    for name, value in edits.items():
        with refused("refund_terms_never_change"):
            RefundRequest.objects.update(**{name: value})


def test_a_status_cannot_skip_a_step_or_go_back(order, receiver, reviewer):
    with refused("refund_starts_pending_or_approved"):
        draft_refund(order, 1, status="paid").save()
    refund = ask(order, 60)
    with refused("refund_status_moves_legally"):
        RefundRequest.objects.update(status="closed")
    with refused("payout_needs_an_approved_refund"):
        Payout.objects.create(refund=refund, shop=order.shop, order=order, connection=refund.connection)

    receiver.faults.append("drop")
    approve(refund, reviewer)
    with refused("refund_once_sent_is_not_reviewed_again"):
        RefundRequest.objects.update(status="pending_approval")
    with refused("refund_is_settled_by_its_payout"):
        RefundRequest.objects.update(status="paid")
    with refused("payout_once_sent_stays_as_sent"):
        Payout.objects.update(variables={})
    with refused("payout_once_sent_stays_as_sent"):
        Payout.objects.update(sent_at=timezone.now())
    with refused():
        Payout.objects.update(state="queued")


def test_nothing_is_recorded_twice_rewritten_or_deleted(order, sandbox):
    ask(order, 20, idempotency_key="k")
    for row in (MoneyEvent.objects.get(), RequestKey.objects.get()):
        row.pk = None
        with refused():
            row.save()
    for edit in ({"amount_minor": 1}, {"date": "2020-01-01"}, {"reference": "another"}):
        with refused("money_event_never_changes"):
            MoneyEvent.objects.update(**edit)
    assert MoneyEvent.objects.update(reference="") == 1
    for model in (MoneyEvent, Payout, RefundRequest):
        with refused("never_deleted"), connection.cursor() as cursor:
            cursor.execute(f"DELETE FROM {model._meta.db_table}")


def test_an_order_has_one_payout_under_way_at_a_time(order, reviewer):
    approve(ask(order, 60), reviewer)
    approve(ask(order, 10), reviewer)
    with refused():
        Payout.objects.update(state="sent")


def test_the_queue_is_read_in_order_from_an_index(shop, owner):
    if connection.vendor == "postgresql":
        connection.cursor().execute("SET LOCAL enable_sort = off")
    plan = RefundRequest.objects.visible_to(owner).queue()[:50].explain()
    assert "INDEX" in plan.upper()
    assert "TEMP B-TREE" not in plan
    assert "Sort" not in plan
