"""Whatever happens, in whatever order, the money is right.

The fake receiver pays anything that it is asked to, so only our own checks stand between a fault and a loss.
"""

from collections import Counter
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from itertools import count

import pytest
from django.utils import timezone
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from approvals import decisions, manual
from approvals.corrections import settle_payout
from approvals.models import MoneyEvent, Payout, RefundRequest
from approvals.models.payouts import IN_FLIGHT
from approvals.policy import save_policy
from orders.importers.records import OrderRecord
from orders.importers.writer import save_orders
from orders.shops.actor import Actor
from orders.shops.errors import Refusal
from tests.approvals.steps import connect, submit, sweep
from tests.factories import make_customer, make_order, make_shop, make_staff
from tests.fakes.webhook import FakeReceiver

PAID, LIMIT, CAP = 10_000, 5000, 7000
serial = count()
orders, picks = st.sampled_from([0, 0, 0, 1, 2, 3]), st.integers(0, 50)
amounts = st.sampled_from([7000, 3000, 5000, 5001, 4999, 10_000, 2000, 1])
faults = st.sampled_from([None, "drop", 422, "lose", "error", "busy"])


class Shop(RuleBasedStateMachine):
    def __init__(self, receiver, clock, reached):
        super().__init__()
        self.receiver, self.clock, self.reached = receiver, clock, reached
        receiver.payments.clear()
        clock.move_to("2027-03-01 09:00 +0000")
        self.shop = make_shop(f"shop-{next(serial)}")
        self.owner = make_staff(self.shop, "owner")
        customers = [make_customer(self.shop, f"{name}@example.com") for name in ("ada", "bob")]
        self.orders = [make_order(customers[n % 2], str(n), PAID) for n in range(4)]
        connect(self.shop, receiver)
        save_policy(actor=self.owner, limit_minor=LIMIT, daily_cap_minor=CAP)
        # The world outside: what people paid by hand, what the store refunded itself, and its past exports.
        self.by_hand, self.in_store, self.exports = [], Counter(), [Counter()]
        self.asked, self.answers, self.approved = [], {}, {}

    def teardown(self):
        self.reached.update(self.refunds().values_list("status", flat=True))
        Payout.objects.update(due_at=None)

    def refunds(self, **filters):
        return RefundRequest.objects.filter(shop=self.shop, **filters).order_by("created_at", "amount_minor")

    def moved(self):
        return [*self.receiver.ledger(), *(payment for payment, _booked in self.by_hand)]

    def expect(self, fault):
        self.receiver.faults.clear()
        self.receiver.faults.append(fault)

    def pick(self, n, *statuses):
        """Mostly one that the step suits, and sometimes any, so that repeats and late calls are tried too."""
        everything = list(self.refunds())
        suitable = [refund for refund in everything if refund.status in statuses or n % 4 == 3] or everything
        return suitable[n % len(suitable)]

    @initialize(order=orders, amount=amounts, fault=faults)
    def first_request(self, order, amount, fault):
        self.request(order, amount, "damaged", fault)

    @rule(order=orders, amount=amounts, reason=st.sampled_from(["damaged", "other"]), fault=faults)
    def request(self, order, amount, reason, fault):
        self.asked.append((self.orders[order], Decimal(amount) / 100, reason))
        self.expect(fault)
        self.repeat(len(self.asked) - 1)

    @rule(n=picks)
    def repeat(self, n):
        key = n % len(self.asked)
        with suppress(Refusal):
            refund, _duplicate = submit(*self.asked[key], idempotency_key=f"key-{key}")
            assert self.answers.setdefault(key, refund) == refund
            if refund.is_automatic:
                self.note_approval(refund)

    @rule(order=orders, amount=amounts, fault=faults, next_fault=faults)
    def request_approve_and_sweep(self, order, amount, fault, next_fault):
        """The whole path in one step, so that short histories reach the end of a balance too."""
        self.request(order, amount, "other", fault)
        self.approve(0, fault, less=None)
        self.time_passes(next_fault, hours=0)

    def note_approval(self, refund):
        self.approved.setdefault(str(refund.pk), (refund.order_number, refund.amount_minor))

    @rule(n=picks, fault=faults, less=st.none() | amounts)
    def approve(self, n, fault, less):
        refund = self.pick(n, "pending_approval")
        decision = {"refund": refund, "actor": self.owner, "digest": refund.digest}
        self.expect(fault)
        with suppress(Refusal):
            if less and less < refund.amount_minor:
                self.note_approval(decisions.approve_less(**decision, amount_minor=less))
            else:
                self.note_approval(decisions.approve_refund(**decision))

    @rule(n=picks, step=st.sampled_from(["reject", "withdraw", "close", "recall"]))
    def stop(self, n, step):
        suits = {"close": "failed", "recall": "approved"}.get(step, "pending_approval")
        refund = self.pick(n, suits)
        actor = Actor.for_customer(self.shop, refund.customer_id) if step == "withdraw" else self.owner
        with suppress(Refusal):
            getattr(decisions, f"{step}_refund")(
                refund=refund, actor=actor, **({"reason": "No"} if step == "reject" else {})
            )
            self.approved.pop(str(refund.pk), None)

    @rule(n=picks, fault=faults, manually=st.booleans(), booked=st.booleans())
    def retry(self, n, fault, manually, booked):
        refund = self.pick(n, "failed")
        self.expect(fault)
        with suppress(Refusal):
            refund = decisions.retry_refund(
                refund=refund, actor=self.owner, digest=refund.digest, manually=manually
            )
            self.note_approval(refund)
            manual.claim_payout(refund=refund, actor=self.owner)
            self.by_hand.append(((str(refund.pk), refund.order_number, refund.amount_minor), booked))
            manual.record_paid(refund=refund, actor=self.owner, booked=booked)

    @rule(fault=faults, hours=st.sampled_from([0, 0, 25, 73]))
    def time_passes(self, fault, hours):
        self.clock.move_to(timezone.now() + timedelta(hours=hours))
        self.expect(fault)
        sweep()

    @rule()
    def owner_checks_the_gateway(self):
        really_paid = {payment[0] for payment in self.moved()}
        for payout in Payout.objects.filter(shop=self.shop).needing_a_person():
            settle_payout(refund=payout.refund, actor=self.owner, paid=str(payout.pk) in really_paid)

    @rule(order=orders, amount=amounts)
    def store_refunds_by_itself(self, order, amount):
        order = self.orders[order]
        # One figure cannot tell the store's own refund from ours while ours is unsettled.
        if (
            self.taken()[order.number] + amount <= PAID
            and not order.payouts.filter(state__in=IN_FLIGHT).exists()
        ):
            self.in_store[order.number] += amount
            self.import_orders(0)

    @rule(files_ago=st.integers(0, 2))
    def import_orders(self, files_ago):
        export = Counter(self.in_store)
        for _id, number, amount in [
            *self.receiver.ledger(),
            *(paid for paid, booked in self.by_hand if booked),
        ]:
            export[number] += amount
        self.exports.append(export)
        figures = self.exports[max(len(self.exports) - 1 - files_ago, 0)]
        records = [
            OrderRecord(o.number, o.date, "USD", PAID, refunded_minor=figures[o.number]) for o in self.orders
        ]
        save_orders(self.owner, records)

    def taken(self):
        taken = Counter(self.in_store)
        for _id, number, amount in self.moved():
            taken[number] += amount
        return taken

    @invariant()
    def nobody_gets_back_more_than_they_paid(self):
        assert max(self.taken().values(), default=0) <= PAID

    @invariant()
    def open_requests_never_promise_more_than_was_paid(self):
        promised = Counter()
        for refund in self.refunds(status__in=["pending_approval", "approved", "failed", "paid"]):
            promised[refund.order_number] += refund.amount_minor
        assert max(promised.values(), default=0) <= PAID

    @invariant()
    def each_payment_is_one_approved_stored_request(self):
        moved = {id: (number, amount) for id, number, amount in self.moved()}
        assert len(moved) == len(self.moved())
        assert moved.items() <= self.approved.items()
        stored = self.refunds().values_list("pk", "order_number", "amount_minor", "status", "payout__state")
        paid = {str(id): (number, amount) for id, number, amount, status, _ in stored if status == "paid"}
        unsettled = {str(id) for id, *_, state in stored if state in IN_FLIGHT}
        assert paid == {id: terms for id, terms in moved.items() if id not in unsettled}
        booked = MoneyEvent.objects.filter(shop=self.shop).values_list("amount_minor", flat=True)
        assert sum(booked) == sum(amount for _, amount in paid.values())

    @invariant()
    def automatic_refunds_stay_within_the_limits(self):
        automatic = list(
            self.refunds(is_automatic=True).values_list("order", "customer", "approved_at", "amount_minor")
        )
        assert len({order for order, *_ in automatic}) == len(automatic)
        for _, customer, at, _ in automatic:
            month = timedelta(days=30)
            assert sum(a for _, c, t, a in automatic if c == customer and at - month <= t <= at) <= LIMIT
            assert sum(a for _, _, t, a in automatic if t.date() == at.date()) <= CAP


def explore(clock, **effort):
    reached = set()
    with FakeReceiver() as receiver:
        options = settings(suppress_health_check=list(HealthCheck), phases=[Phase.generate], **effort)
        run_state_machine_as_test(lambda: Shop(receiver, clock, reached), settings=options)
    return reached


def test_money_is_right_whatever_happens(db, time_machine):
    reached = explore(time_machine, max_examples=12, stateful_step_count=30)
    assert reached >= {"paid", "replaced"}


@pytest.mark.opt_in
@pytest.mark.timeout(1800)
def test_money_is_right_in_a_long_search(db, time_machine):
    assert len(explore(time_machine, max_examples=300, stateful_step_count=50)) == 8
