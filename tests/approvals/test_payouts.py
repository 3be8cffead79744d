from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier, Event

import pytest
from django.db import connection
from django.utils import timezone

from approvals.balance import refundable_minor
from approvals.corrections import settle_payout
from approvals.decisions import close_refund, retry_refund
from approvals.errors import PayoutInProgress
from approvals.gateways.base import Outcome, Prepared, Result, Unavailable
from approvals.gateways.webhook import WebhookGateway
from approvals.models import MoneyEvent, Payout
from approvals.tasks import pay_refund, sweep_payouts
from orders.shops.errors import Forbidden
from tests.approvals.steps import approve, ask, change, fresh, sweep
from tests.factories import make_order


def approved_but_unsent(order, amount, reviewer):
    change(order.shop, payouts_paused_at=timezone.now())
    refund = approve(ask(order, amount), reviewer)
    change(order.shop, payouts_paused_at=None)
    return refund


def test_the_webhook_gets_the_stored_request_signed(order, receiver):
    change(order, payment_reference="pay-7")
    refund = ask(order, "12.5")

    body = {"order_id": "1001", "amount": "12.50", "currency": "USD", "payment_reference": "pay-7"}
    assert receiver.payments == [{"refund_id": str(refund.pk), **body}]


@pytest.mark.parametrize("fault", ["lose", "drop", "hang", "error", "busy", 301, 404, 409])
def test_an_unclear_answer_is_unknown_and_is_sent_again_under_the_same_id(
    order, receiver, fault, monkeypatch
):
    with monkeypatch.context() as impatient:
        if fault == "hang":
            impatient.setattr("approvals.gateways.webhook.TIMEOUT_SECONDS", 0.2)
        receiver.faults.append(fault)
        refund = ask(order, 20)
    assert (refund.status, refund.payout.state, refundable_minor(order)) == ("approved", "unknown", 8000)
    assert refund.payout.due_at < timezone.now() + timedelta(seconds=30)

    sweep()

    assert fresh(refund).status == "paid"
    assert len({(call.headers["webhook-id"], call.body) for call in receiver.sends}) == 1
    assert len(receiver.ledger()) == 1


@pytest.mark.parametrize("status", [400, 422])
def test_a_refused_payout_fails_stays_reserved_and_is_retried_under_a_new_id(
    order, receiver, reviewer, status
):
    receiver.faults.append(status)
    refund = ask(order, 20)
    sweep()
    assert (refund.status, len(receiver.sends), refundable_minor(order)) == ("failed", 1, 8000)

    successors = {retry_refund(refund=refund, actor=reviewer, digest=refund.digest) for _ in range(2)}

    assert receiver.ledger() == [(str(successor.pk), "1001", 2000) for successor in successors]
    assert (fresh(refund).status, refundable_minor(order)) == ("replaced", 8000)


def test_a_failed_payout_can_be_closed_or_paid_by_hand(ada, bob, receiver, reviewer):
    receiver.faults.extend([422, 422])
    first, second = ask(make_order(ada, "1"), 20), ask(make_order(bob, "2"), 20)

    for _ in range(2):
        close_refund(refund=first, actor=reviewer)
    by_hand = retry_refund(refund=second, actor=reviewer, digest=second.digest, manually=True)

    assert refundable_minor(first.order) == 10_000
    assert [payout.refund for payout in Payout.objects.to_pay()] == [by_hand]


def test_a_retry_to_another_payment_goes_back_for_review(ada, receiver, reviewer):
    order = make_order(ada, "1", payment_reference="old")
    receiver.faults.append(422)
    refund = ask(order, 20)
    change(order, payment_reference="new")

    successor = retry_refund(refund=refund, actor=reviewer, digest=refund.digest)

    assert (successor.status, successor.payment_reference, receiver.ledger()) == (
        "pending_approval",
        "new",
        [],
    )


def test_a_refusal_after_an_unknown_attempt_proves_nothing(order, receiver, announced):
    receiver.faults.extend(["drop", 422])
    refund = ask(order, 20)
    sweep()

    assert Payout.objects.needing_a_person().get().state == "unknown"
    assert announced == ["approved", "stuck"]
    assert fresh(refund).status == "approved"


def test_nothing_is_resent_once_the_key_may_be_forgotten(order, receiver, owner, reviewer, time_machine):
    receiver.faults.append("drop")
    refund = ask(order, 20)
    time_machine.move_to(timezone.now() + timedelta(hours=71, minutes=1))
    sweep()
    assert (len(receiver.sends), Payout.objects.needing_a_person().count()) == (1, 1)

    with pytest.raises(Forbidden):
        settle_payout(refund=refund, actor=reviewer, paid=True)
    for _ in range(2):
        settle_payout(refund=refund, actor=owner, paid=True, reference="bank-9")

    event = MoneyEvent.objects.get()
    assert (event.amount_minor, event.reference, event.payer) == (2000, "bank-9", owner.member)


def test_a_worker_that_died_mid_send_is_relieved_when_its_lease_ends(
    order, receiver, reviewer, owner, time_machine
):
    class Killed(BaseException):
        pass

    def pay_and_die(gateway, payment):
        send(gateway, payment)
        raise Killed

    refund, send = approved_but_unsent(order, 20, reviewer), WebhookGateway.send
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):  # noqa: PT012
        patch.setattr(WebhookGateway, "send", pay_and_die)
        sweep()

    sweep_payouts()
    assert (fresh(refund).payout.state, len(receiver.sends)) == ("sent", 1)
    with pytest.raises(PayoutInProgress):
        settle_payout(refund=refund, actor=owner, paid=False)
    time_machine.move_to(timezone.now() + timedelta(seconds=60))
    sweep_payouts()
    assert (fresh(refund).status, len(receiver.ledger())) == ("paid", 1)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"refunded_minor": 5000}, "left to refund"),
        ({"paid_minor": 100}, "left to refund"),
        ({"payment_reference": "other"}, "payment reference"),
        ({"currency": "EUR"}, "currency"),
        ({"customer": None}, "another customer"),
        ({"is_disputed": True}, "disputed"),
    ],
)
def test_a_change_since_approval_sends_the_request_back_unsent(ada, receiver, reviewer, changes, problem):
    order = make_order(ada, "1", payment_reference="first")
    refund = approved_but_unsent(order, 60, reviewer)
    change(order, **changes)

    sweep()

    refund = fresh(refund)
    assert (refund.status, receiver.calls) == ("pending_approval", [])
    assert problem in refund.problem


def test_nothing_is_sent_or_resent_while_payouts_are_paused(shop, order, bob, receiver, owner):
    receiver.faults.append("lose")
    unknown = ask(order, 20)
    change(shop, payouts_paused_at=timezone.now())
    unsent, paid_since = (approve(ask(make_order(bob, number), 20), owner) for number in "23")
    sweep()
    assert len(receiver.sends) == 1

    settle_payout(refund=paid_since, actor=owner, paid=True)
    change(shop, payouts_paused_at=None)
    sweep()

    assert {paid.refund_id for paid in receiver.ledger()} == {str(unknown.pk), str(unsent.pk)}
    assert MoneyEvent.objects.count() == 3


def test_a_long_wait_before_sending_does_not_delay_the_first_retry(shop, order, receiver, reviewer):
    change(shop, payouts_paused_at=timezone.now())
    refund = approve(ask(order, 20), reviewer)
    for _ in range(8):
        sweep()
    change(shop, payouts_paused_at=None)
    receiver.faults.append("lose")

    sweep()

    assert fresh(refund).payout.due_at < timezone.now() + timedelta(seconds=30)


def test_an_orders_payouts_go_one_at_a_time(order, receiver, reviewer):
    receiver.faults.append("drop")
    ask(order, 20)
    second = approve(ask(order, 30), reviewer)
    assert (second.payout.state, len(receiver.sends)) == ("queued", 1)

    sweep()

    order.refresh_from_db()
    assert (order.refunded_minor, fresh(second).status) == (5000, "paid")


def test_a_pending_payout_counts_once_whenever_the_store_comes_to_show_it(ada, receiver, monkeypatch):
    monkeypatch.setattr(WebhookGateway, "send", lambda *_: Outcome(Result.WAITING))
    order = make_order(ada, "1", 5000)
    refund = ask(order, 18)
    balances = [refundable_minor(order)]

    change(order, refunded_minor=1800)
    balances.append(refundable_minor(order))
    monkeypatch.setattr(WebhookGateway, "look_up", lambda *_: Outcome(Result.PAID))
    sweep()

    assert [*balances, refundable_minor(order), fresh(refund).status] == [3200, 3200, 3200, "paid"]


def test_a_stores_fresh_figures_are_taken_before_paying(order, receiver, monkeypatch):
    change(order, paid_is_pinned=True)
    monkeypatch.setattr(
        WebhookGateway, "prepare", lambda *_: Prepared(paid_minor=50_000, refunded_minor=9000)
    )

    refund = ask(order, 20)

    assert (refund.status, refund.order.paid_minor, refund.order.refunded_minor) == (
        "pending_approval",
        10_000,
        9000,
    )


def test_a_gateway_that_cannot_be_read_for_an_hour_sends_the_request_back(
    order, receiver, monkeypatch, time_machine
):
    def prepare(*arguments):
        raise Unavailable("The store is down.")

    monkeypatch.setattr(WebhookGateway, "prepare", prepare)
    refund = ask(order, 20)
    assert refund.payout.state == "queued"

    time_machine.move_to(timezone.now() + timedelta(minutes=61))
    sweep()
    assert (fresh(refund).status, fresh(refund).problem) == ("pending_approval", "The store is down.")


@pytest.mark.django_db(transaction=True)
def test_two_workers_that_both_hold_a_send_once_payout_send_it_once(order, receiver, reviewer, monkeypatch):
    refund, both_taken, prepare = approved_but_unsent(order, 20, reviewer), Barrier(2), WebhookGateway.prepare
    Payout.objects.update(due_at=timezone.now() - timedelta(seconds=1))

    def slow_prepare(*arguments):
        Payout.objects.update(due_at=timezone.now() - timedelta(minutes=1))  # The lease runs out.
        first_is_in.set()
        both_taken.wait(30)
        return prepare(*arguments)

    def work():
        try:
            pay_refund(str(refund.pk))
        finally:
            connection.close()

    monkeypatch.setattr(WebhookGateway, "resend_window", timedelta(0))
    monkeypatch.setattr(WebhookGateway, "prepare", slow_prepare)
    receiver.faults.append("drop")
    first_is_in = Event()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(work)
        assert first_is_in.wait(30)
        pool.submit(work).result()
        first.result()
    sweep()

    assert (len(receiver.sends), Payout.objects.needing_a_person().count()) == (1, 1)
