import pytest

from approvals import corrections, decisions, manual
from approvals.balance import refundable_minor
from approvals.errors import (
    AlreadyDecided,
    ExceedsBalance,
    NotWhatWasReviewed,
    OverReviewerLimit,
    OwnRequest,
    PaymentChanged,
    PayoutInProgress,
    RefundNotFound,
)
from approvals.models import RefundRequest
from approvals.tasks import pay_refund
from orders.shops.actor import Actor
from orders.shops.errors import Forbidden, Invalid
from tests.approvals.steps import actions, approve, ask, change, fresh, sweep
from tests.factories import api_client, as_customer, make_order, make_staff

STAFF_ACTIONS = [
    (decisions.approve_refund, {"digest": None}),
    (decisions.approve_less, {"digest": None, "amount_minor": 1}),
    (decisions.retry_refund, {"digest": None}),
    (decisions.reject_refund, {"reason": "No"}),
    (decisions.reissue_refund, {}),
    (decisions.close_refund, {}),
    (decisions.recall_refund, {}),
    (decisions.hold_refund, {"note": "Wait"}),
    (decisions.release_refund, {}),
    (manual.claim_payout, {}),
    (manual.unclaim_payout, {}),
    (manual.record_paid, {"booked": True}),
    (manual.record_failed, {"reason": "No"}),
    (corrections.settle_payout, {"paid": True}),
    (corrections.undo_paid, {"reason": "No"}),
]


def test_every_action_refuses_the_wrong_shop_customer_role_and_scope(order, bob, other_shop, support, owner):
    refund = ask(order, 80)
    refusals = [
        (make_staff(other_shop, "owner"), RefundNotFound),
        (as_customer(bob), RefundNotFound),
        (as_customer(order.customer), Forbidden),
        (support, Forbidden),
        (Actor.for_member(owner.member, scopes=frozenset()), Forbidden),
    ]
    for action, arguments in STAFF_ACTIONS:
        for actor, refusal in refusals:
            with pytest.raises(refusal):
                action(refund=refund, actor=actor, **{k: v or refund.digest for k, v in arguments.items()})

    assert fresh(refund).status == "pending_approval"
    assert actions(refund).count("refund.refused") == 3 * len(STAFF_ACTIONS)


def test_a_refund_approved_twice_is_paid_once(order, receiver, reviewer, owner):
    refund = ask(order, 60)

    approve(refund, reviewer)
    second = approve(refund, owner)

    assert receiver.ledger() == [(str(refund.pk), "1001", 6000)]
    assert len(receiver.sends) == actions(refund).count("refund.approved") == 1
    assert second.decided_by == reviewer.member


def test_a_later_larger_request_cannot_change_what_was_reviewed(ada, receiver, reviewer):
    order = make_order(ada, "1001", 20_000)
    reviewed, later = ask(order, 60, run_id="run"), ask(order, 95, run_id="run")

    with pytest.raises(NotWhatWasReviewed):
        decisions.approve_refund(refund=later, actor=reviewer, digest=reviewed.digest)
    reviewed.amount_minor = 9500
    approve(reviewed, reviewer)

    assert receiver.ledger() == [(str(reviewed.pk), "1001", 6000)]


def test_no_route_pays_a_rejected_refund(order, receiver, reviewer):
    refund = ask(order, 80)
    for _ in range(2):
        decisions.reject_refund(refund=refund, actor=reviewer, reason="It was worn.")

    sweep()
    pay_refund(str(refund.pk))
    response = api_client(reviewer, ["review"]).post(
        f"/api/v1/refunds/{refund.pk}/approve", {"digest": refund.digest}, "application/json"
    )

    assert (response.status_code, fresh(refund).status, receiver.calls) == (409, "rejected", [])
    assert actions(refund).count("refund.rejected") == 1
    assert refundable_minor(order) == 10_000


def test_approving_less_replaces_the_request_once(order, receiver, reviewer, announced):
    refund = ask(order, 100)
    decision = {"refund": refund, "actor": reviewer, "digest": refund.digest}
    for amount in (0, 10_000):
        with pytest.raises(Invalid):
            decisions.approve_less(**decision, amount_minor=amount)

    successor = decisions.approve_less(**decision, amount_minor=4000)

    assert decisions.approve_less(**decision, amount_minor=4000) == successor
    with pytest.raises(AlreadyDecided):
        decisions.approve_less(**decision, amount_minor=3000)
    with pytest.raises(AlreadyDecided):
        approve(refund, reviewer)
    assert (successor.replaces, successor.requester) == (refund, refund.requester)
    assert receiver.ledger() == [(str(successor.pk), "1001", 4000)]
    assert announced == ["pending_approval", "replaced", "approved", "paid"]
    assert refundable_minor(order) == 6000


def test_only_an_owner_approves_their_own_request(order, reviewer, owner):
    own = ask(order, 10, actor=reviewer)
    with pytest.raises(OwnRequest):
        approve(own, reviewer)
    with pytest.raises(OwnRequest):
        decisions.approve_less(refund=own, actor=reviewer, digest=own.digest, amount_minor=999)

    assert approve(ask(order, 20, actor=owner), owner).status == "approved"


def test_a_reviewers_limit_applies_to_the_orders_running_total(shop, ada):
    junior = make_staff(shop, "reviewer", limit_minor=10_000)
    order = make_order(ada, "1", 50_000, refunded_minor=1000)
    approve(ask(order, 60), junior)

    with pytest.raises(OverReviewerLimit, match=r"\$100\.01"):
        approve(ask(order, "30.01"), junior)
    assert approve(ask(order, 30), junior).status == "approved"
    with pytest.raises(OverReviewerLimit, match="other currencies"):
        approve(ask(make_order(ada, "2", currency="KWD"), 1), junior)


def test_a_refund_made_in_the_store_since_the_request_stops_its_approval(order, reviewer):
    refund = ask(order, 80)
    change(order, refunded_minor=3000)
    with pytest.raises(ExceedsBalance):
        approve(refund, reviewer)


def test_a_request_whose_order_changed_hands_must_be_reissued(order, ada, bob, receiver, reviewer):
    refund = ask(order, 80, note="Ada's mug")
    change(order, customer=bob)

    with pytest.raises(PaymentChanged, match="another customer"):
        approve(refund, reviewer)
    assert not RefundRequest.objects.visible_to(as_customer(bob)).exists()
    successor = decisions.reissue_refund(refund=refund, actor=reviewer)

    assert decisions.reissue_refund(refund=refund, actor=reviewer) == successor
    assert (successor.status, successor.customer, successor.note) == ("pending_approval", bob, "")
    assert successor not in RefundRequest.objects.visible_to(as_customer(ada))
    assert approve(successor, reviewer).status == "paid"


def test_a_customer_withdraws_only_their_own_pending_request(order, bob, reviewer):
    refund, customer = ask(order, 60), as_customer(order.customer)
    with pytest.raises(RefundNotFound):
        decisions.withdraw_refund(refund=refund, actor=as_customer(bob))
    with pytest.raises(Forbidden):
        decisions.withdraw_refund(refund=refund, actor=reviewer)

    for _ in range(2):
        assert decisions.withdraw_refund(refund=refund, actor=customer).status == "withdrawn"
    with pytest.raises(AlreadyDecided):
        decisions.withdraw_refund(refund=approve(ask(order, 70), reviewer), actor=customer)


def test_a_hold_keeps_the_amount_reserved_until_release_or_decision(order, reviewer):
    refund = decisions.hold_refund(refund=ask(order, 60), actor=reviewer, note="Waiting for the parcel")
    assert refund.held_at
    assert refundable_minor(order) == 4000
    assert decisions.release_refund(refund=refund, actor=reviewer).held_at is None

    decisions.hold_refund(refund=refund, actor=reviewer, note="Still waiting")
    assert approve(refund, reviewer).held_at is None


def test_an_approval_can_be_taken_back_only_while_unsent(order, reviewer):
    refund = decisions.recall_refund(refund=ask(order, 20), actor=reviewer)
    assert (refund.status, refund.is_automatic) == ("pending_approval", False)

    manual.claim_payout(refund=approve(refund, reviewer), actor=reviewer)
    with pytest.raises(PayoutInProgress):
        decisions.recall_refund(refund=refund, actor=reviewer)
