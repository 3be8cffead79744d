"""Real processes that can be killed and started again, and a client that outlasts that."""

import json
import threading
import time
from collections import Counter
from itertools import count

import httpx2

from tests.services import free_port

# Short leases and sweeps, so that recovery takes seconds. Rate limits are not what is being tried.
SETTINGS = {
    "COUNTERSIGN_LEASE_SECONDS": "4",
    "COUNTERSIGN_SWEEP_SECONDS": "0.5",
    "COUNTERSIGN_SYNC_SECONDS": "2",
    "COUNTERSIGN_WRITE_CALLS_PER_HOUR": "100000",
    "CELERY_SKIP_CHECKS": "1",
}
PATIENCE_SECONDS = 240


class Deployment:
    """With `redis`, the many-machine setup. Without, one web process that holds the worker."""

    def __init__(self, installation, redis=None, webs=2, workers=2):
        self.installation, self.redis = installation, redis
        installation.env.update(SETTINGS)
        self.ports = [free_port() for _ in range(webs if redis else 1)]
        self.webs = [f"web {n}" for n in range(len(self.ports))]
        self.workers = [f"worker {n}" for n in range(workers)] if redis else []
        self.names = [*self.webs, *self.workers, *(["beat"] if redis else [])]
        self.running, self.kills, self.lock, self.turns = {}, Counter(), threading.Lock(), count()
        self.http = httpx2.Client(timeout=120, trust_env=False)

    def __enter__(self):
        for name in self.names:
            self._start(name)
        for name in self.webs:
            self.running[name].wait_until_ready()
        return self

    def __exit__(self, *exception):
        self.http.close()

    def _start(self, name):
        kind, _, number = name.partition(" ")
        if kind == "web":
            process = self.installation.serve(port=self.ports[int(number)], wait=False)
        elif kind == "worker":
            process = self.installation.celery(
                "worker", "--pool=threads", "--concurrency=4", f"--hostname={number}"
            )
        else:
            process = self.installation.celery("beat")
        self.running[name] = process

    def crash(self, *names):
        """SIGKILL, and start again. Redis comes back empty."""
        with self.lock:
            for name in names:
                self.kills[name.split()[0]] += 1
                (self.redis if name == "redis" else self.running[name]).kill()
            for name in names:
                if name == "redis":
                    time.sleep(0.5)
                    self.redis.start()
                else:
                    self._start(name)

    def run(self, function, argument):
        """Call a function of `books`."""
        code = f"from benchmarks.drill.books import {function}; {function}()"
        return json.loads(
            self.installation.run("shell", "--no-imports", "-c", code, stdin=json.dumps(argument))
        )

    def call(self, token, path, body=None, key=None):
        """One try, on the next web process."""
        port = self.ports[next(self.turns) % len(self.ports)]
        headers = {"Authorization": f"Bearer {token}", **({"Idempotency-Key": key} if key else {})}
        url = f"http://127.0.0.1:{port}/api/v1/refunds{path}"
        return self.http.request("GET" if body is None else "POST", url, json=body, headers=headers)

    def insist(self, *arguments):
        """Try until there is an answer that is not the server's own failure, as a careful client does."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                if (response := self.call(*arguments)).status_code < 500:
                    return response.raise_for_status().json()
            except httpx2.TransportError:
                pass
            time.sleep(0.25)
        raise TimeoutError("No web process answered.")

    def refunds(self, token, status=None):
        rows, query = [], "?limit=200" + (f"&status={status}" if status else "")
        while query:
            page = self.insist(token, query)
            rows, query = rows + page["results"], page["next"] and "?" + page["next"].partition("?")[2]
        return rows


def shop_plan(gateway, paid_by_order, **policy):
    """What `books.open_shops` needs. The payments are made at the fake gateway too."""
    return {
        "gateway": {"kind": gateway.kind, "url": gateway.url, "secrets": gateway.secrets},
        "policy": policy,
        "orders": {
            number: {"total_minor": paid, **gateway.add_order(number, paid)}
            for number, paid in paid_by_order.items()
        },
    }
