import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from approvals.balance import refundable_minor
from approvals.errors import ExceedsBalance
from approvals.models import Payout
from approvals.payouts import advance_payout
from tests.approvals.steps import approve, ask, change, fresh, sweep
from tests.fakes.shopify import failure
from tests.stores.steps import ERROR_PAGE, ours, sync, synced


def needs_a_person():
    return Payout.objects.needing_a_person().exists()


def test_a_refund_goes_to_the_original_payment_and_counts_once(shop, store, reviewer):
    _, order = synced(shop, store, "1001", 10_000, "EUR")

    refund = fresh(approve(ask(order, "18"), reviewer))
    approve(refund, reviewer)
    sweep()
    sync(shop)
    second = fresh(approve(ask(order, "82", "other"), reviewer))
    sync(shop)

    assert (refund.status, second.status, refund.gateway) == ("paid", "paid", store.kind)
    assert store.ledger() == [(str(refund.pk), "1001", 1800), (str(second.pk), "1001", 8200)]
    assert ours("1001").all_refunded_minor == 10_000
    if store.kind == "woocommerce":
        assert json.loads(store.sends[0].body)["api_restock"] is False


@pytest.mark.parametrize(("in_store", "can_be_approved"), [(2000, True), (9000, False)])
def test_an_order_refunded_in_the_store_since_the_request_goes_back_to_review(
    shop, store, reviewer, in_store, can_be_approved
):
    placed, order = synced(shop, store)
    refund = ask(order, "60")
    store.refund(placed, in_store, status="pending")

    refund = approve(refund, reviewer)

    assert (refund.status, store.sends, ours("1001").refunded_minor) == ("pending_approval", [], in_store)
    assert f"The store has refunded ${in_store // 100}.00" in refund.problem
    if can_be_approved:
        assert approve(refund, reviewer).status == "paid"
        assert ours("1001").refunded_minor == 8000
    else:
        with pytest.raises(ExceedsBalance):
            approve(refund, reviewer)


@pytest.mark.parametrize("fault", ["drop", "error"])
def test_a_refund_whose_answer_was_lost_is_found_and_not_sent_again(shop, store, fault):
    _, order = synced(shop, store)
    store.faults.append(fault)
    refund = ask(order, "20")
    assert refund.payout.state == "unknown"
    sync(shop)
    assert refundable_minor(order) == 8000

    sweep()

    assert (fresh(refund).status, len(store.sends), ours("1001").refunded_minor) == ("paid", 1, 2000)


def test_a_refund_found_after_a_restore_counts_once_though_a_sync_came_first(shop, store, reviewer):
    placed, order = synced(shop, store, "1001", 20_000)
    refund = ask(order, "60")
    store.refund(placed, 6000, f"Countersign refund {refund.pk}")
    sync(shop)

    assert approve(refund, reviewer).status == "paid"
    assert (store.sends, ours("1001").refunded_minor) == ([], 6000)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"number": "2002"}, "belongs to another order"),
        ({"currency": "EUR"}, "paid in EUR"),
        (None, "this order"),
    ],
)
def test_a_refund_is_not_sent_to_what_is_not_the_reviewed_order(shop, store, changes, problem):
    placed, order = synced(shop, store)
    store.change(placed, **changes) if changes else store.orders.clear()

    refund = ask(order, "20")

    assert (refund.status, store.sends) == ("pending_approval", [])
    assert problem in refund.problem


def test_an_order_paid_in_cash_or_by_transfer_is_refunded_by_hand(shop, store):
    _, order = synced(shop, store, payments=[("manual", 10_000)])

    assert (ask(order, "20").gateway, store.sends) == ("manual", [])


def test_a_refund_waits_out_revoked_credentials(shop, store):
    _, order = synced(shop, store)
    store.revoked = True
    refund = ask(order, "20")
    assert (refund.payout.state, bool(refund.problem), store.sends) == ("queued", True, [])

    store.revoked = False
    sweep()

    assert fresh(refund).status == "paid"


def test_a_declined_refund_fails_and_is_not_tried_again(shop, store):
    _, order = synced(shop, store)
    store.new_refund_status = "failed"

    refund = ask(order, "20")
    sweep()
    sync(shop)

    assert (fresh(refund).status, len(store.sends), ours("1001").refunded_minor) == ("failed", 1, 0)
    assert "declined" in refund.problem


@pytest.mark.parametrize(("ending", "status", "refunded"), [("paid", "paid", 1800), ("failed", "failed", 0)])
def test_a_pending_shopify_refund_is_neither_zero_nor_counted_twice(shop, shopify, ending, status, refunded):
    placed, order = synced(shop, shopify, "1001", 5000)
    shopify.new_refund_status = "pending"
    refund = ask(order, "18")
    balances = [refundable_minor(order)]
    assert refund.payout.state == "waiting"

    def end():
        placed.refunds[0].status = ending

    for step in (lambda: sync(shop), sweep, end, lambda: sync(shop), sweep, lambda: sync(shop)):
        step()
        balances.append(refundable_minor(order))

    assert set(balances) == {3200}
    assert (fresh(refund).status, ours("1001").refunded_minor, len(shopify.sends)) == (status, refunded, 1)


def test_a_split_shopify_payment_is_refunded_within_each_part(shop, shopify, reviewer):
    placed, order = synced(shop, shopify, payments=[("card", 5000), ("gift_card", 3000), ("manual", 2000)])

    ask(order, "20")
    approve(ask(order, "40"), reviewer)
    too_much = approve(ask(order, "30"), reviewer)

    assert [refund.shares for refund in placed.refunds] == [{1: 2000}, {1: 1000, 0: 3000}]
    assert (too_much.status, "only $20.00" in too_much.problem) == ("pending_approval", True)


def test_a_disputed_shopify_payment_is_not_refunded(shop, shopify):
    placed, order = synced(shop, shopify)
    placed.raw = {"disputes": [{"status": "NEEDS_RESPONSE"}]}

    assert (ask(order, "20").status, ours("1001").is_disputed, shopify.sends) == (
        "pending_approval",
        True,
        [],
    )


@pytest.mark.parametrize(
    "answer",
    [
        "lose",
        failure("THROTTLED", "Throttled"),
        failure("INTERNAL_SERVER_ERROR", "Internal error"),
        failure("ACCESS_DENIED", "Access denied for note field.", path=["refundCreate", "refund", "note"]),
        (200, ERROR_PAGE),
    ],
)
def test_an_unanswered_shopify_refund_is_sent_again_unchanged(shop, shopify, answer):
    _, order = synced(shop, shopify)
    shopify.trouble += [None, answer]
    refund = ask(order, "20")
    assert refund.payout.state == "unknown"

    sweep()

    assert (fresh(refund).status, len(shopify.ledger())) == ("paid", 1)
    assert shopify.sends[0].body == shopify.sends[1].body


def test_shopify_is_not_sent_a_refund_again_once_its_key_may_be_forgotten(shop, shopify):
    _, order = synced(shop, shopify)
    shopify.faults.append("lose")
    ask(order, "20")

    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        sweep()

    assert (len(shopify.sends), needs_a_person()) == (1, True)


def test_shopify_user_errors_fail_a_first_send_but_not_a_resend(shop, shopify):
    refused = 200, {"data": {"refundCreate": {"refund": None, "userErrors": [{"message": "No."}]}}}
    shopify.place("1")
    (_, second), first = synced(shop, shopify, "2"), ours("1")
    shopify.trouble += [None, refused, None, "lose", None, refused]

    assert ask(first, "20").status == "failed"
    refund = ask(second, "20")
    sweep()
    assert (fresh(refund).status, needs_a_person()) == ("approved", True)


@pytest.mark.parametrize("answer", ["lose", (502, ERROR_PAGE), (403, ERROR_PAGE), (200, {})])
def test_woocommerce_is_never_sent_a_refund_twice(shop, woocommerce, answer):
    placed, order = synced(shop, woocommerce)
    woocommerce.trouble += [None, answer]
    refund = ask(order, "20")

    sweep()
    sweep()
    assert (len(woocommerce.sends), needs_a_person()) == (1, True)

    woocommerce.refund(placed, 2000, json.loads(woocommerce.sends[0].body)["reason"])  # PHP was only slow.
    sweep()
    assert (fresh(refund).status, needs_a_person()) == ("paid", False)


@pytest.mark.parametrize(
    "raw", [{"status": "refunded"}, {"status": "on-hold"}, {"transaction_id": "another"}]
)
def test_a_woocommerce_order_whose_payment_has_changed_is_not_refunded(shop, woocommerce, raw):
    placed, order = synced(shop, woocommerce)
    woocommerce.change(placed, raw=raw)

    assert (ask(order, "20").status, woocommerce.sends) == ("pending_approval", [])


def test_a_woocommerce_record_that_its_gateway_has_not_paid_is_not_counted(shop, woocommerce):
    _, order = synced(shop, woocommerce)
    woocommerce.new_refund_status = "pending"
    refund = ask(order, "20")

    sync(shop)
    with time_machine.travel(timezone.now() + timedelta(hours=2)):
        sweep()

    assert (fresh(refund).status, needs_a_person(), ours("1001").refunded_minor) == ("approved", True, 0)
    assert "not as paid" in fresh(refund).problem


@pytest.mark.django_db(transaction=True)
def test_two_workers_make_one_woocommerce_post(shop, woocommerce):
    _, order = synced(shop, woocommerce)
    woocommerce.revoked = True
    refund = ask(order, "20")
    woocommerce.revoked = False
    change(refund.payout, due_at=timezone.now())

    def work(_):
        advance_payout(refund.pk)
        connection.close()

    with ThreadPoolExecutor(2) as workers:
        list(workers.map(work, range(2)))

    assert (len(woocommerce.sends), fresh(refund).status) == (1, "paid")
