"""Through the real SDK, against the fake."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from approvals.balance import refundable_minor
from approvals.corrections import correct_order, settle_payout
from approvals.decisions import reissue_refund, retry_refund
from approvals.errors import AlreadyDecided, PaymentDisputed
from approvals.gateways.stripe import StripeGateway
from approvals.gateways.stripe_units import to_stripe_units
from approvals.models import MoneyEvent, Payout
from approvals.tasks import pay_refund
from orders.shops.models import AuditEntry
from tests.approvals.steps import approve, ask, change, connect, fresh, submit, sweep
from tests.factories import make_order, make_shop


@pytest.fixture
def order(ada, stripe):
    return make_order(ada, "1001", 10_000, **stripe.add_order("1001", 10_000))


def deliver(stripe, body, signature=None, slug="acme"):
    headers = {"Stripe-Signature": stripe.signature(body) if signature is None else signature}
    return Client(enforce_csrf_checks=True).post(
        f"/webhooks/stripe/{slug}", body, "application/json", headers=headers
    )


@pytest.mark.parametrize("hours_later", [0, 25])
def test_a_dropped_connection_gives_one_refund_and_an_equal_request_another(
    order, stripe, reviewer, time_machine, hours_later
):
    stripe.faults.append("drop")
    first = ask(order, 15)
    assert first.payout.state == "unknown"

    time_machine.move_to(timezone.now() + timedelta(hours=hours_later))
    sweep()
    second = approve(ask(order, 15), reviewer)

    assert stripe.ledger() == [(str(first.pk), "1001", 1500), (str(second.pk), "1001", 1500)]
    assert fresh(first).payout.reference == stripe.refunds[0]["id"]
    assert refundable_minor(order) == 7000


@pytest.mark.parametrize(("hours_later", "status", "sends"), [(22, "paid", 2), (23.1, "approved", 1)])
def test_a_lost_call_is_resent_only_within_the_keys_lifetime(
    order, stripe, time_machine, hours_later, status, sends
):
    stripe.faults.append("lose")
    refund = ask(order, 15)
    time_machine.move_to(timezone.now() + timedelta(hours=hours_later))

    sweep()

    assert (fresh(refund).status, len(stripe.sends)) == (status, sends)
    assert {call.headers["Idempotency-Key"] for call in stripe.sends} == {str(refund.pk)}
    assert Payout.objects.needing_a_person().exists() == (status == "approved")


def test_a_stored_500_is_settled_by_looking_through_every_page(order, stripe):
    stripe.crashes, stripe.page_size = True, 1
    refund = ask(order, 15)
    for _ in range(2):
        stripe.add_refund(order.payment_reference, 100)

    sweep()

    assert (fresh(refund).status, len(stripe.sends)) == ("paid", 1)


def test_a_revoked_key_leaves_an_unknown_payout_unknown_until_it_is_renewed(shop, order, stripe):
    stripe.faults.append("drop")
    refund = ask(order, 15)
    stripe.accounts = {"sk_test_new": "acct_1"}
    sweep()
    assert (fresh(refund).payout.state, fresh(refund).problem) == (
        "unknown",
        "Stripe does not accept the API key.",
    )

    connect(shop, stripe, secrets=stripe.secrets | {"api_key": "sk_test_new"})
    sweep()
    assert fresh(refund).status == "paid"


@pytest.mark.django_db(transaction=True)
def test_events_that_overtake_the_answer_book_the_refund_once(order, stripe, announced):
    answers = []

    def deliver_twice():
        event = stripe.event("refund.created", stripe.refunds[0])
        answers.extend((deliver(stripe, event).status_code, MoneyEvent.objects.count()) for _ in range(2))
        connection.close()

    stripe.faults.append(deliver_twice)
    ask(order, 30)

    assert answers == [(200, 1), (200, 1)]
    assert (announced, MoneyEvent.objects.count(), refundable_minor(order)) == (["approved", "paid"], 1, 7000)


def test_a_refund_waiting_for_funds_is_neither_paid_nor_failed(ada, stripe):
    order, stripe.new_status = make_order(ada, "1", 4000, **stripe.add_order("1", 4000)), "pending"
    refund = ask(order, 40)

    assert submit(order, 40) == (refund, True)
    sweep()
    assert (fresh(refund).status, fresh(refund).payout.state, refundable_minor(order)) == (
        "approved",
        "waiting",
        0,
    )

    stripe.refunds[0]["status"] = "succeeded"
    sweep()
    assert (fresh(refund).status, len(stripe.sends)) == ("paid", 1)


@pytest.mark.parametrize("booked", [False, True])
def test_a_bounce_fails_a_paid_refund_and_a_late_success_event_cannot_revive_it(
    shop, order, stripe, announced, time_machine, booked
):
    connect(shop, stripe, options={"booked": booked})
    refund = ask(order, 25)
    assert (refund.order.refunded_minor, refund.order.unbooked_minor) == ((2500, 0) if booked else (0, 2500))
    success = stripe.event("refund.updated", stripe.refunds[0])

    time_machine.move_to(timezone.now() + timedelta(days=9))
    stripe.refunds[0].update(status="failed", failure_reason="expired_or_canceled_card")
    deliver(stripe, stripe.event("refund.failed", stripe.refunds[0]))
    deliver(stripe, success)
    sweep()

    refund = fresh(refund)
    assert (announced, len(stripe.sends)) == (["approved", "paid", "failed"], 1)
    assert "expired or canceled card" in refund.problem
    assert [event.amount_minor for event in MoneyEvent.objects.order_by("id")] == [2500, -2500]
    assert (refund.order.all_refunded_minor, refundable_minor(order)) == (0, 7500)


def test_a_refund_paid_after_the_owner_wrote_it_off_is_booked_and_cannot_be_retried(order, stripe, owner):
    stripe.faults.append("drop")
    refund = settle_payout(refund=ask(order, 25), actor=owner, paid=False)

    for kind in ("refund.created", "refund.updated"):
        deliver(stripe, stripe.event(kind, stripe.refunds[0]))

    assert (MoneyEvent.objects.get().amount_minor, refundable_minor(order)) == (2500, 7500)
    with pytest.raises(AlreadyDecided):
        retry_refund(refund=refund, actor=owner, digest=refund.digest)


def test_a_refund_paid_after_the_owner_wrote_it_off_stops_its_unsent_retry(order, stripe, owner):
    stripe.faults.append("drop")
    refund = settle_payout(refund=ask(order, 25), actor=owner, paid=False)
    retry = retry_refund(refund=refund, actor=owner, digest=refund.digest, manually=True)

    deliver(stripe, stripe.event("refund.created", stripe.refunds[0]))

    assert (fresh(retry).status, Payout.objects.to_pay().count()) == ("pending_approval", 0)
    assert "paid after all" in fresh(retry).problem


@pytest.mark.parametrize(
    ("currency", "total_minor", "charged", "amount", "sent"),
    [
        ("JPY", 45_000, 45_000, "300", 300),
        ("ISK", 45_000, 4_500_000, "300", 30_000),
        ("KWD", 20_000, 20_000, "1.250", 1250),
    ],
)
def test_amounts_are_sent_in_stripes_units(
    ada, stripe, reviewer, currency, total_minor, charged, amount, sent
):
    order = make_order(ada, "1", total_minor, currency=currency, **stripe.add_order("1", charged, currency))
    approve(ask(order, amount), reviewer)
    assert [refund["amount"] for refund in stripe.refunds] == [sent]


def test_an_amount_finer_than_stripes_unit_is_never_rounded():
    assert (to_stripe_units(1250, "LYD"), to_stripe_units(1251, "LYD")) == (125, None)


def test_a_refund_that_the_order_does_not_show_holds_the_payout(order, stripe, owner):
    outside = stripe.add_refund(order.payment_reference, 1000)
    refund = ask(order, 20)
    assert (refund.status, stripe.sends) == ("pending_approval", [])
    assert outside["id"] in refund.problem

    correct_order(order=order, actor=owner, refunded_minor=1000)
    assert approve(refund, owner).status == "paid"


def test_our_own_refund_that_slips_in_during_the_check_is_not_taken_for_a_strangers(
    order, stripe, reviewer, monkeypatch
):
    def prepare_slowly(*arguments):
        monkeypatch.setattr(StripeGateway, "prepare", prepare)
        # With every other worker busy, nobody relieves this one when the other payout ends.
        monkeypatch.setattr("approvals.lifecycle.wake_payout", lambda payout: None)
        pay_refund(str(approve(ask(order, 30), reviewer).pk))
        return prepare(*arguments)

    prepare = StripeGateway.prepare
    monkeypatch.setattr(StripeGateway, "prepare", prepare_slowly)
    refund = ask(order, 20)
    sweep()

    assert (fresh(refund).status, [paid.amount_minor for paid in stripe.ledger()]) == ("paid", [3000, 2000])


def test_a_refund_made_before_a_restore_is_adopted_not_sent(shop, order, stripe, reviewer):
    change(shop, payouts_paused_at=timezone.now())
    refund = approve(ask(order, 100), reviewer)
    stripe.add_refund(order.payment_reference, 10_000, {"countersign_refund_id": str(refund.pk)})
    change(shop, payouts_paused_at=None)

    sweep()

    assert (fresh(refund).status, stripe.sends) == ("paid", [])


@pytest.mark.parametrize("charge", [(10_000, "EUR"), (99_900, "USD"), None])
def test_a_payment_that_is_not_the_orders_is_held_and_can_be_paid_by_hand(ada, stripe, reviewer, charge):
    fields = stripe.add_order("1", *charge) if charge else {"payment_reference": "ch_missing"}
    refund = ask(make_order(ada, "1", **fields), 20)
    assert (refund.status, stripe.sends) == ("pending_approval", [])

    approve(reissue_refund(refund=refund, actor=reviewer, manually=True), reviewer)
    assert Payout.objects.to_pay().count() == 1


def test_an_order_with_no_stripe_reference_is_paid_by_hand(ada, stripe):
    assert ask(make_order(ada, "1", payment_reference="PAYPAL-1"), 20).gateway == "manual"


def test_a_dispute_blocks_refunds_until_it_is_won(order, stripe):
    dispute = stripe.add_dispute(order.payment_reference)
    opened = stripe.event("charge.dispute.created", dispute)
    deliver(stripe, opened)
    with pytest.raises(PaymentDisputed):
        ask(order, 20)

    dispute["status"] = "won"
    deliver(stripe, stripe.event("charge.dispute.closed", dispute))
    assert ask(order, 20).status == "paid"


def test_a_dispute_that_no_event_announced_is_found_before_sending(order, stripe):
    stripe.add_dispute(order.payment_reference)
    refund = ask(order, 20)
    assert (refund.status, refund.order.is_disputed, stripe.sends) == ("pending_approval", True, [])


def test_a_refund_failed_by_a_dispute_cannot_be_paid_by_hand(order, stripe, reviewer):
    stripe.new_status = "pending"
    refund = ask(order, 20)
    stripe.refunds[0].update(status="failed", failure_reason="charge_for_pending_refund_disputed")
    sweep()

    with pytest.raises(PaymentDisputed):
        retry_refund(refund=refund, actor=reviewer, digest=refund.digest, manually=True)


def test_unsigned_replayed_and_misaddressed_events_move_nothing(order, stripe):
    refund = ask(order, 25)
    stripe.refunds[0]["status"] = "failed"
    event = stripe.event("refund.failed", stripe.refunds[0])
    connect(make_shop("rival"), stripe)

    signatures = ["", "t=1,v1=é", stripe.signature(event + " "), stripe.signature(event, age=400)]
    assert [deliver(stripe, event, signature).status_code for signature in signatures] == [400] * 4
    assert deliver(stripe, b"\xff", "t=1,v1=0").status_code == deliver(stripe, "[]").status_code == 400
    assert deliver(stripe, event, slug="nobody").status_code == 404
    assert deliver(stripe, event, slug="rival").status_code == 200

    assert fresh(refund).status == "paid"
    causes = [
        entry.details["refusal"]
        for entry in AuditEntry.objects.filter(action="webhook.refused").order_by("id")
    ]
    assert causes == ["BadSignature"] * 3 + ["Replayed", "BadSignature", "Invalid"]


def test_an_event_that_cannot_be_checked_with_stripe_is_delivered_again(order, stripe):
    refund = ask(order, 25)
    stripe.refunds[0]["status"], stripe.forbidden_paths = "failed", {"/v1/refunds"}
    event = stripe.event("refund.failed", stripe.refunds[0])
    assert deliver(stripe, event).status_code == 503

    stripe.forbidden_paths = set()
    assert (deliver(stripe, event).status_code, fresh(refund).status) == (200, "failed")
