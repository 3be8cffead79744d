"""Pay refunds while processes die and the gateway misbehaves, then compare its ledger with ours."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

from benchmarks.drill.deployment import PATIENCE_SECONDS, shop_plan
from tests.fakes.gateway import FAULTS

CLIENTS, FAULT_RATE, SLUG = 8, 0.2, "drill"
# Far above the refunds, so that the gateway would not refuse one that was sent twice.
ORDER_TOTAL = 1_000_000


class Drill:
    """The seed fixes the refunds and the faults. How the processes interleave is left to chance."""

    def __init__(self, gateway, refunds, crashes, seed):
        self.gateway, self.crashes, self.random = gateway, crashes, random.Random(seed)
        orders = [f"D{n}" for n in range(refunds * 2 // 3 + 1)]
        # Different amounts, since equal ones on one order would rightly be taken for duplicates.
        amounts = self.random.sample(range(100, 100 + max(9900, refunds)), refunds)
        self.wanted = [(self.random.choice(orders), amount) for amount in amounts]
        self.plan = {SLUG: shop_plan(gateway, dict.fromkeys(orders, ORDER_TOTAL), daily_cap_minor=10**9)}
        self.faults = Counter()

    def run(self, deployment, tokens):
        self.deployment, self.tokens = deployment, tokens[SLUG]
        self.schedule_trouble()
        with ThreadPoolExecutor(CLIENTS) as clients:
            requested = dict(zip(clients.map(self.refund, range(len(self.wanted))), self.wanted, strict=True))
        return self.compare(requested, self.settled_books())

    def schedule_trouble(self):
        """Crashes take turns: one comes as a client asks, the next just as the gateway has paid."""
        deployment, size = self.deployment, len(self.wanted)
        victims = [*deployment.names, *(["redis"] if deployment.redis else [])]
        self.random.shuffle(victims)
        victims.sort(key=lambda name: name != "redis")
        moments = sorted(self.random.sample(range(1, size), min(self.crashes, size - 1)))
        self.victims = {moment: victims[n % len(victims)] for n, moment in enumerate(moments[::2])}
        script = [
            self.random.choice(FAULTS) if self.random.random() < FAULT_RATE else None for _ in range(size * 2)
        ]
        script[: len(FAULTS)] = FAULTS
        for moment in moments[1::2]:
            script[moment] = "kill"
        upcoming = iter(script)

        def draw_fault():
            if fault := next(upcoming, None):
                self.faults[fault] += 1
            return self.kill_the_payer if fault == "kill" else fault

        self.gateway.draw_fault = draw_fault

    def kill_the_payer(self):
        self.deployment.crash(*(self.deployment.workers or self.deployment.webs))
        return "drop"

    def refund(self, n):
        if n in self.victims:
            self.deployment.crash(self.victims[n])
        number, amount = self.wanted[n]
        body = {"order_number": number, "amount": str(Decimal(amount) / 100), "reason": "damaged"}
        refund = self.deployment.insist(self.tokens[number], "", body, f"drill-{n}")
        if refund["status"] == "pending_approval":
            self.deployment.insist(
                self.tokens["staff"], f"/{refund['id']}/approve", {"digest": refund["digest"]}
            )
        return refund["id"]

    def settled_books(self):
        """Wait until nothing is being paid, or nothing has changed for a long while."""
        patience = PATIENCE_SECONDS if self.gateway.settles_itself else 30
        unsettled, changed_at = None, time.monotonic()
        while unsettled != 0 and time.monotonic() - changed_at < patience:
            time.sleep(0.5)
            if (now := len(self.deployment.refunds(self.tokens["staff"], "approved"))) != unsettled:
                unsettled, changed_at = now, time.monotonic()
        stored = {refund["id"]: refund for refund in self.deployment.refunds(self.tokens["staff"])}
        return self.deployment.run("read_books", SLUG) | {"stored": stored}

    def compare(self, requested, books):
        theirs = Counter(paid for paid in self.gateway.ledger() if paid.order_number.startswith("D"))
        ours = Counter(map(tuple, books["ledger"]))
        asked = {(id, *terms) for id, terms in requested.items()}
        # A gateway with no idempotency leaves some to a person, and the later refunds of their orders wait.
        with_a_person = set()
        if not self.gateway.settles_itself:
            stuck_orders = {requested[id][0] for id in books["with_a_person"]}
            with_a_person = {
                id
                for id, refund in books["stored"].items()
                if refund["status"] in ("pending_approval", "failed")
                or (refund["status"] == "approved" and refund["order_id"] in stuck_orders)
            }
        by_order = Counter()
        for _id, number, amount in ours.elements():
            by_order[number] += amount
        unsure = {books["stored"][id]["order_id"] for id in with_a_person}
        problems = {
            "doubled": [
                id for id, times in Counter(paid[0] for paid in theirs.elements()).items() if times > 1
            ],
            "lost": [
                books["stored"].get(id, id) for id, *_ in asked - ours.keys() if id not in with_a_person
            ],
            "paid but not asked for": [paid[0] for paid in theirs.keys() - asked],
            "stored but not asked for": list(books["stored"].keys() - requested.keys()),
            "only in our ledger": [paid[0] for paid in ours - theirs],
            "only in the gateway's ledger": [
                paid[0] for paid in theirs - ours if paid[0] not in books["with_a_person"]
            ],
            "orders with a wrong refunded figure": [
                number
                for number, figure in books["refunded"].items()
                if figure != by_order[number] and number not in unsure
            ],
        }
        return {
            "requested": len(requested),
            "in the gateway's ledger": theirs.total(),
            "in our ledger": ours.total(),
            "with a person": len(with_a_person),
            "gateway faults": dict(self.faults),
            "kills": dict(self.deployment.kills),
            "problems": {name: found for name, found in problems.items() if found},
        }
