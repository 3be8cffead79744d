from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from approvals.balance import refundable_minor
from approvals.decisions import hold_refund, reject_refund, withdraw_refund
from approvals.errors import ExceedsBalance, KeyReused, PaymentDisputed
from approvals.models import RefundRequest, SandboxEntry
from approvals.policy import policy_of, save_policy, would_be_automatic
from approvals.privacy import erase_refund_text
from orders.lookup import OrderNotFound
from orders.shops.errors import Forbidden, Invalid
from orders.shops.models import AuditEntry
from tests.approvals.steps import actions, ask, change, fresh, submit
from tests.factories import as_customer, make_order, make_staff


def test_a_small_first_refund_is_approved_and_paid_with_no_person(order, sandbox, announced):
    refund = ask(order, "20.00")

    assert (refund.status, refund.is_automatic) == ("paid", True)
    assert list(SandboxEntry.objects.values_list("order_number", "amount_minor")) == [("1001", 2000)]
    assert actions(refund) == ["refund.requested", "refund.approved", "payout.sent", "refund.paid"]
    assert announced == ["approved", "paid"]
    assert refundable_minor(order) == 8000


@pytest.mark.parametrize(
    ("order_fields", "shop_fields", "amount", "reason", "expected"),
    [
        ({}, {}, "50.00", "damaged", []),
        ({"days_ago": 30, "status": "shipped"}, {}, "1", "other", []),
        ({}, {}, "50.01", "damaged", ["over_limit"]),
        ({"currency": "EUR"}, {}, "5", "damaged", ["foreign_currency"]),
        ({"refunded_minor": 1}, {}, "5", "damaged", ["not_first_refund"]),
        ({"status": "pending"}, {}, "5", "damaged", ["not_shipped"]),
        ({"days_ago": 31}, {}, "5", "damaged", ["order_too_old"]),
        ({}, {}, "60", "not_received", ["over_limit", "not_received"]),
        ({}, {"orders_updated_at": timedelta(hours=49)}, "5", "damaged", ["stale_orders"]),
        ({}, {"orders_updated_at": None}, "5", "damaged", ["stale_orders"]),
        ({}, {"payouts_paused_at": timedelta(hours=1)}, "5", "damaged", ["paused"]),
    ],
)
def test_the_request_stores_which_conditions_failed(ada, order_fields, shop_fields, amount, reason, expected):
    order = make_order(ada, "1", **order_fields)
    actor = as_customer(ada)
    type(ada.shop).objects.update(**{name: age and timezone.now() - age for name, age in shop_fields.items()})

    refund = ask(order, amount, reason, actor=actor)

    assert refund.review_reasons == expected
    assert refund.status == ("pending_approval" if expected else "approved")


def test_staff_requests_and_trial_mode_always_need_a_person(ada, order, support, owner):
    assert ask(order, 5, actor=support).review_reasons == ["not_from_customer"]
    save_policy(actor=owner, trial_mode=True)
    assert ask(make_order(ada, "2"), 5).review_reasons == ["trial_mode"]


def test_withdrawing_does_not_make_the_next_request_a_first_one(order):
    withdraw_refund(refund=ask(order, 80), actor=as_customer(order.customer))
    assert ask(order, 20).review_reasons == ["not_first_refund"]


def test_the_limit_adds_up_a_customers_orders_over_thirty_days(ada, time_machine):
    assert ask(make_order(ada, "1"), 30).is_automatic
    assert ask(make_order(ada, "2"), "20.01").review_reasons == ["customer_limit"]
    assert ask(make_order(ada, "3"), 20).is_automatic

    time_machine.move_to(timezone.now() + timedelta(days=30, minutes=1))
    change(ada.shop, orders_updated_at=timezone.now())
    assert ask(make_order(ada, "4"), 50).is_automatic


def test_the_daily_cap_starts_again_at_the_shops_own_midnight(shop, ada, bob, owner, time_machine):
    time_machine.move_to("2027-03-01 14:00 +0000")
    change(shop, timezone="Asia/Tokyo", orders_updated_at=timezone.now())
    save_policy(actor=owner, daily_cap_minor=4000)

    assert ask(make_order(ada, "1"), 30).is_automatic
    assert ask(make_order(bob, "2"), 30).review_reasons == ["daily_cap"]
    time_machine.move_to("2027-03-01 15:01 +0000")
    assert ask(make_order(bob, "3"), 30).is_automatic


def test_another_limit_can_be_tried_on_past_requests(shop, ada, bob):
    past = [ask(make_order(ada, "1"), 70), ask(make_order(ada, "2"), 40), ask(make_order(bob, "3"), 90)]
    policy = policy_of(shop)
    assert list(would_be_automatic(policy, past)) == [past[1]]

    policy.limit_minor = 10_000
    assert list(would_be_automatic(policy, past)) == [past[0], past[2]]


def test_only_an_owner_saves_the_policy_and_only_with_sane_figures(shop, owner, reviewer):
    with pytest.raises(Forbidden):
        save_policy(actor=reviewer, limit_minor=10**6)
    with pytest.raises(Invalid, match="limit_minor"):
        save_policy(actor=owner, limit_minor=-1)
    assert policy_of(shop).limit_minor == 5000


def test_a_run_that_repeats_itself_gets_the_same_refund_even_once_it_is_paid(order, sandbox):
    first, _ = submit(order, "20", run_id="run", note="Broken mug")
    again, duplicate = submit(order, "20.00", run_id="run", note="The mug is broken")

    assert (again, duplicate, again.status) == (first, True, "paid")


def test_a_duplicate_is_found_before_the_balance_is_checked(order):
    first = ask(order, 100, run_id="one")
    assert submit(order, 100, run_id="two") == (first, True)


def test_a_key_that_was_answered_with_a_duplicate_keeps_that_answer(order, reviewer):
    first = ask(order, 60, idempotency_key="a")
    assert submit(order, 60, idempotency_key="b") == (first, True)
    reject_refund(refund=first, actor=reviewer, reason="No")

    assert submit(order, 60, idempotency_key="b") == (first, True)
    assert submit(order, 60)[1] is False


def test_a_key_belongs_to_its_requester_and_its_arguments(order, bob):
    ask(order, 60, idempotency_key="k")
    with pytest.raises(KeyReused):
        ask(order, 10, idempotency_key="k")
    assert submit(make_order(bob, "2"), 60, idempotency_key="k")[1] is False


def test_open_requests_and_earlier_refunds_reduce_the_balance(ada, django_assert_num_queries):
    order = make_order(ada, "1", 10_000, paid_minor=9000, refunded_minor=1000, unbooked_minor=500)
    ask(order, 60)

    with django_assert_num_queries(1):
        assert refundable_minor(order) == 1500
    with pytest.raises(ExceedsBalance, match=r"\$15\.00"):
        ask(order, "15.01")


def test_a_disputed_order_has_nothing_to_refund(order):
    change(order, is_disputed=True)
    assert refundable_minor(order) == 0
    with pytest.raises(PaymentDisputed):
        ask(order, 1)


def test_nobody_can_ask_on_anothers_order(order, bob, other_shop):
    for stranger in (as_customer(bob), make_staff(other_shop, "owner")):
        with pytest.raises(OrderNotFound):
            ask(order, 1, actor=stranger)


def test_a_refusal_inside_a_callers_transaction_is_still_audited(order):
    with transaction.atomic(), pytest.raises(ExceedsBalance):
        ask(order, 101)
    assert AuditEntry.objects.get(action="refund.refused").details["refusal"] == "ExceedsBalance"


def test_erasure_leaves_no_text_about_the_customer(order, reviewer):
    held, rejected = ask(order, 60, note="Ada's mug"), ask(order, 10, note="Ada's plate")
    hold_refund(refund=held, actor=reviewer, note="Ada is away")
    reject_refund(refund=rejected, actor=reviewer, reason="Sorry, Ada")

    erase_refund_text(order.customer)

    assert "Ada" not in f"{list(RefundRequest.objects.values())}{list(AuditEntry.objects.values())}"
    assert fresh(held).digest == fresh(held).digest_of_terms() == held.digest
