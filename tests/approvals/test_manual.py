import pytest
from django.utils import timezone

from approvals.balance import refundable_minor
from approvals.corrections import correct_order, set_disputed, undo_paid
from approvals.errors import PaymentChanged, PayoutInProgress, PayoutsPaused
from approvals.manual import claim_payout, record_failed, record_paid, unclaim_payout
from approvals.models import MoneyEvent, Payout
from orders.lookup import OrderNotFound
from orders.shops.errors import Conflict, Forbidden, Invalid
from tests.approvals.steps import actions, approve, ask, change, fresh, sweep
from tests.factories import make_staff


def pay_by_hand(refund, actor, booked):
    claim_payout(refund=refund, actor=actor)
    return record_paid(refund=refund, actor=actor, booked=booked, reference="bank-1")


@pytest.mark.parametrize(("booked", "figures"), [(True, (2000, 0)), (False, (0, 2000))])
def test_a_payment_by_hand_is_recorded_once(order, reviewer, booked, figures):
    refund = ask(order, 20)
    sweep()
    assert Payout.objects.to_pay().get().refund == refund

    pay_by_hand(refund, reviewer, booked)
    record_paid(refund=refund, actor=reviewer, booked=booked)

    order.refresh_from_db()
    assert (order.refunded_minor, order.unbooked_minor) == figures
    event = MoneyEvent.objects.get()
    assert (event.method, event.reference, event.approver, event.payer) == (
        "manual",
        "bank-1",
        None,
        reviewer.member,
    )


def test_only_the_claimant_pays(shop, order, reviewer, owner):
    refund, colleague = ask(order, 20), make_staff(shop, "reviewer")
    with pytest.raises(Conflict, match="Claim"):
        record_paid(refund=refund, actor=reviewer, booked=False)
    claim_payout(refund=refund, actor=reviewer)

    for step, actor in [(claim_payout, colleague), (claim_payout, owner), (unclaim_payout, colleague)]:
        with pytest.raises(PayoutInProgress, match=reviewer.member.user.email):
            step(refund=refund, actor=actor)
    unclaim_payout(refund=refund, actor=owner)
    claim_payout(refund=refund, actor=colleague)
    assert record_failed(refund=refund, actor=colleague, reason="Account closed").status == "failed"


def test_a_claim_makes_the_same_last_checks_as_a_gateway(shop, order, reviewer):
    refund = ask(order, 20)
    change(shop, payouts_paused_at=timezone.now())
    with pytest.raises(PayoutsPaused):
        claim_payout(refund=refund, actor=reviewer)

    change(shop, payouts_paused_at=None)
    change(order, refunded_minor=9000)
    with pytest.raises(PaymentChanged, match="Do not pay"):
        claim_payout(refund=refund, actor=reviewer)
    assert fresh(refund).status == "pending_approval"


def test_a_gateways_payout_cannot_be_claimed(order, receiver, reviewer):
    receiver.faults.append("drop")
    with pytest.raises(Conflict, match="gateway"):
        claim_payout(refund=ask(order, 20), actor=reviewer)


def test_undoing_a_payment_adds_a_later_reversal_and_leaves_the_closed_month(order, owner, time_machine):
    time_machine.move_to("2027-01-31 12:00 +0000")
    refund = pay_by_hand(approve(ask(order, 60), owner), owner, booked=False)

    time_machine.move_to("2027-02-02 12:00 +0000")
    for _ in range(2):
        undo_paid(refund=refund, actor=owner, reason="Ticked the wrong row")

    events = [(str(event.date), event.amount_minor) for event in MoneyEvent.objects.order_by("id")]
    assert events == [("2027-01-31", 6000), ("2027-02-02", -6000)]
    assert (fresh(refund).status, fresh(refund).order.unbooked_minor, refundable_minor(order)) == (
        "failed",
        0,
        4000,
    )


def test_the_owner_corrects_an_orders_figures(order, owner, reviewer, other_shop):
    pay_by_hand(ask(order, 20), owner, booked=True)
    change(order, refunded_minor=5000)
    with pytest.raises(Forbidden):
        correct_order(order=order, actor=reviewer, paid_minor=1)
    with pytest.raises(OrderNotFound):
        correct_order(order=order, actor=make_staff(other_shop, "owner"), paid_minor=1)
    for bad in ({"paid_minor": -1}, {"paid_minor": 10**30}, {"refunded_minor": 1999}):
        with pytest.raises(Invalid):
            correct_order(order=order, actor=owner, **bad)

    for _ in range(2):
        order = correct_order(order=order, actor=owner, paid_minor=9000, refunded_minor=2000)

    assert (order.paid_is_pinned, refundable_minor(order)) == (True, 7000)
    assert actions(order).count("order.corrected") == 1
    assert refundable_minor(set_disputed(order=order, actor=owner, disputed=True)) == 0
