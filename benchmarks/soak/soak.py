"""Run the clients and the faults, then compare what the server promised with what it stored."""

import json
import random
import re
import threading
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle

import httpx2

from benchmarks.drill.deployment import PATIENCE_SECONDS, shop_plan
from benchmarks.soak.clients import Clients, Refused
from benchmarks.soak.memory import Gauges
from benchmarks.soak.model import TIMEOUT_SECONDS
from tests.fakes.gateway import FAULTS
from tests.services import wait_until

SETTINGS = {
    "COUNTERSIGN_LEASE_SECONDS": "15",
    "COUNTERSIGN_SWEEP_SECONDS": "5",
    "COUNTERSIGN_LLM_TIMEOUT": str(TIMEOUT_SECONDS),
}
SLUG, CUSTOMERS, ORDER_TOTAL, GATEWAY_FAULT_RATE = "soak", 60, 10_000_000, 0.15
# A visit, how many people make it, and the mean seconds that each waits between visits.
CROWD = [
    ("chat", 8, 3), ("watch", 12, 1), ("request_refund", 1, 5), ("review", 1, 5), ("query", 1, 2),
    ("browse", 1, 2), ("upload", 1, 30),
]  # fmt: skip
# The other processes live throughout, so that their memory can be judged.
VICTIMS = ("worker 1", "redis", "web 1")
CRASHES = 12
MIN_SECONDS_BETWEEN_CRASHES = 20
OUTAGE_SECONDS = 5  # How long after Redis is killed a 503 is the right answer.
MEMORY_NEEDS_SECONDS = 600  # In a shorter run, processes are still warming up.


class Soak:
    def __init__(self, deployment, model, gateway, seed):
        self.deployment, self.model, self.gateway = deployment, model, gateway
        self.random, self.over = random.Random(seed), threading.Event()
        self.visits, self.failures, self.gateway_faults = Counter(), Counter(), Counter()
        self.redis_killed_at = 0
        plan = shop_plan(gateway, {f"S{n}": ORDER_TOTAL for n in range(CUSTOMERS)})
        self.tokens = deployment.run("open_shops", {SLUG: plan})[SLUG]
        self.clients = Clients(
            deployment.ports, self.tokens, self.inside("add_owner_and_history"), self.random
        )
        gateway.draw_fault = self.draw_gateway_fault

    def inside(self, function):
        code = f"from benchmarks.soak.records import {function}; {function}()"
        return json.loads(self.deployment.installation.python(code))

    def draw_gateway_fault(self):
        if self.over.is_set() or self.random.random() >= GATEWAY_FAULT_RATE:
            return None
        self.gateway_faults[fault := self.random.choice(FAULTS)] += 1
        return fault

    def run(self, seconds, pace):
        running = self.deployment.running
        gauges = Gauges({name: running[name].popen.pid for name in running if name not in VICTIMS})
        threads = [
            threading.Thread(target=self.keep_visiting, args=[visit, pause / pace], daemon=True)
            for visit, people, pause in CROWD
            for _ in range(people)
        ]
        if self.deployment.redis:
            gap = max(seconds / (CRASHES + 1), MIN_SECONDS_BETWEEN_CRASHES)
            threads.append(threading.Thread(target=self.keep_crashing, args=[gap], daemon=True))
        for thread in threads:
            thread.start()
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            time.sleep(2)
            gauges.sample()
        self.over.set()
        for thread in threads:
            thread.join()
        return self.report(gauges, judges_memory=seconds >= MEMORY_NEEDS_SECONDS)

    def keep_crashing(self, gap):
        for victim in cycle(VICTIMS):
            if self.over.wait(gap):
                return
            if victim == "redis":
                self.redis_killed_at = time.monotonic()
            self.deployment.crash(victim)

    def keep_visiting(self, visit, pause):
        while not self.over.wait(self.random.expovariate(1 / pause)):
            try:
                getattr(self.clients, visit)()
                self.visits[visit] += 1
            except Refused as refusal:
                if refusal.status != 503 or time.monotonic() - self.redis_killed_at > OUTAGE_SECONDS:
                    self.failures[str(refusal)] += 1
            except httpx2.TransportError as error:
                was_killed = self.deployment.redis and error.request.url.port == self.deployment.ports[1]
                if not was_killed or isinstance(error, httpx2.TimeoutException):
                    self.failures[f"{visit}: {error!r}"] += 1
            except Exception as error:
                self.failures[f"{visit}: {error!r}"] += 1

    def settled_records(self):
        def is_settled():
            time.sleep(2)
            if self.deployment.refunds(self.tokens["staff"], "approved"):
                return False
            records = self.inside("read_records")
            return not records["still_running"] and set(records["imported"]) >= set(self.clients.uploaded)

        with suppress(TimeoutError):  # The comparison names what is missing.
            wait_until(is_settled, PATIENCE_SECONDS)
        return self.inside("read_records")

    def logged_errors(self):
        logs = "\n".join(process.output() for process in self.deployment.installation.processes)
        entries = [json.loads(line) for line in logs.splitlines() if line.startswith('{"time"')]
        return [entry for entry in entries if entry["level"] in ("error", "critical")]

    def report(self, gauges, judges_memory):
        clients, records, errors = self.clients, self.settled_records(), self.logged_errors()
        stored = Counter(text for text, _answered in records["asked"])
        refunds = {refund["id"]: refund["status"] for refund in self.deployment.refunds(self.tokens["staff"])}
        ours = Counter(map(tuple, self.deployment.run("read_books", SLUG)["ledger"]))
        theirs = Counter(self.gateway.ledger())
        problems = {
            "unexpected answers": dict(self.failures),
            # A client that has left never sees its 500.
            "500s in the log": [entry["message"] for entry in errors if entry.get("status_code") == 500],
            "kinds of visit that never succeeded": [visit for visit, *_ in CROWD if not self.visits[visit]],
            "messages lost": [text for text in clients.accepted if text not in stored],
            "messages stored twice": [text for text, times in stored.items() if times > 1],
            "messages never answered": [text for text, answered in records["asked"] if not answered],
            "streams that skipped or repeated a message": [
                chat
                for chat, heard in clients.heard.items()
                if heard != records["said"].get(chat, [])[: len(heard)]
            ],
            "broken histories sent to the model": self.model.faults,
            "refunds lost": [id for id in clients.refund_ids if id not in refunds],
            "refunds left unpaid": [id for id, status in refunds.items() if status in ("approved", "failed")],
            "only in our ledger": list(ours - theirs),
            "only in the gateway's ledger": list(theirs - ours),
            "uploaded orders missing": len(set(clients.uploaded) - set(records["imported"])),
            "still growing": judges_memory and gauges.growing(),
        }
        return {
            "visits": dict(self.visits),
            "answers by status": dict(sorted(clients.statuses.items())),
            "messages accepted": len(clients.accepted),
            "messages heard on streams": sum(map(len, clients.heard.values())),
            "refunds paid": theirs.total(),
            "orders imported": len(records["imported"]),
            "clients that left before the answer": clients.dropped,
            "model faults": dict(self.model.drawn),
            "gateway faults": dict(self.gateway_faults),
            "kills": dict(self.deployment.kills),
            "errors logged": dict(Counter(re.sub(r"\S*\d\S*", "_", e["message"])[:70] for e in errors)),
            "median by quarter": {", ".join(key): str(row) for key, row in gauges.by_quarter().items()},
            "problems": {name: found for name, found in problems.items() if found},
        }
