"""The people of the soak. Each method of `Clients` is one visit, and notes what the server promised."""

import json
import re
import time
from collections import Counter
from contextlib import contextmanager
from itertools import count

import httpx2

STREAM = {"Accept": "text/event-stream"}
CSRF_TOKEN = "s" * 32
ROWS_PER_UPLOAD = 50
QUERIES = [
    {"group_by": ["region"], "aggregates": [{"fn": "sum", "column": "total"}]},
    {"group_by": ["category"], "aggregates": [{"fn": "sum", "column": "quantity"}]},
    {"filters": [{"column": "product_name", "op": "like", "value": "%item 1%"}]},
]
PAGES = [
    "queue/", "dashboard/", "inbox/", "audit/", "imports/", "to-pay/", "finance/", "analyst/",
    "help/articles/", "orders/order/", "orders/customer/?q=ada", "agent/conversation/?q=refund",
    "approvals/refundrequest/",
]  # fmt: skip


class Refused(Exception):
    """The answer had a status that the visit did not expect."""

    def __init__(self, response):
        path = re.sub(r"[0-9a-f-]{36}", "ID", response.url.path)
        super().__init__(f"{response.status_code} from {response.request.method} {path}")
        self.status = response.status_code


class Clients:
    def __init__(self, ports, tokens, session, random):
        self.ports, self.random, self.serial = ports, random, count(1)
        self.tokens, self.orders = tokens, [number for number in tokens if number != "staff"]
        self.console = {"Cookie": f"sessionid={session}; csrftoken={CSRF_TOKEN}", "X-CSRFToken": CSRF_TOKEN}
        self.http, self.statuses = httpx2.Client(timeout=120, trust_env=False), Counter()
        self.chats, self.heard = {}, {}
        self.accepted, self.refund_ids, self.uploaded, self.dropped = [], [], [], 0

    @contextmanager
    def open(self, who, path, expect=(200, 201), headers=None, **body):
        url = f"http://127.0.0.1:{self.random.choice(self.ports)}{path}"
        signed_in = self.console if who == "owner" else {"Authorization": f"Bearer {self.tokens[who]}"}
        method = "POST" if body else "GET"
        with self.http.stream(method, url, headers=signed_in | (headers or {}), **body) as response:
            self.statuses[response.status_code] += 1
            if response.status_code not in expect:
                raise Refused(response)
            yield response

    def fetch(self, *arguments, **options):
        with self.open(*arguments, **options) as response:
            response.read()
        return response

    def amount(self):
        """Each differs from the others, so that none is taken for a duplicate."""
        return f"{1 + next(self.serial) / 100:.2f}"

    def chat(self):
        order = self.random.choice(self.orders)
        if order not in self.chats or self.random.random() < 0.1:
            self.chats[order] = self.fetch(order, "/api/agent/conversations", json={}).json()["id"]
        path = f"/api/agent/conversations/{self.chats[order]}/messages"
        [topic] = self.random.choices(
            [
                f"Where is order {order}?",
                "What have I bought?",
                f"Do you sell {self.random.choice(['lamps', 'headphones', 'garden tools'])}?",
                f"I want a refund of {self.amount()} on order {order}, it is broken.",
            ],
            weights=[8, 5, 4, 1],
        )
        manner = self.random.choice(["waits", "streams", "streams", "leaves", "writes twice"])
        for _ in range(2 if manner == "writes twice" else 1):
            text = f"{topic} (message {next(self.serial)})"
            if manner == "waits":
                assert self.fetch(order, path, json={"content": text}).json()["reply"], "an empty reply"
                self.accepted.append(text)
                continue
            with self.open(order, path, headers=STREAM, json={"content": text}) as response:
                self.accepted.append(text)
                if manner == "streams":
                    assert list(events_of(response))[-1]["reply"], "an empty reply"
                else:
                    self.dropped += 1

    def watch(self):
        """Keep a chat open for a while, as a browser does, and drop it without a word."""
        if not self.chats:
            return
        order, chat_id = self.random.choice(list(self.chats.items()))
        before, leave_at = self.heard.get(chat_id, []), time.monotonic() + self.random.uniform(1, 30)
        heard, resume = [], {"Last-Event-ID": str(before[-1] if before else 0)}
        try:
            with self.open(order, f"/api/agent/conversations/{chat_id}/events", headers=resume) as response:
                for event in events_of(response):
                    if event["type"] == "message":
                        heard.append(event["id"])
                    if time.monotonic() > leave_at:
                        break
        finally:
            self.heard[chat_id] = before + heard

    def request_refund(self):
        order = self.random.choice(self.orders)
        body = {"order_number": order, "amount": self.amount(), "reason": "damaged"}
        self.refund_ids.append(self.fetch(order, "/api/v1/refunds", json=body).json()["id"])

    def review(self):
        for refund in self.fetch("staff", "/api/v1/refunds?status=pending_approval").json()["results"]:
            self.fetch("owner", f"/admin/approvals/refundrequest/{refund['id']}/change/")
            path = f"/api/v1/refunds/{refund['id']}"
            if self.random.random() < 0.2:
                self.fetch("staff", f"{path}/reject", json={"reason": "It was not damaged."})
            else:
                self.fetch("staff", f"{path}/approve", json={"digest": refund["digest"]})

    def query(self):
        answer = self.fetch("staff", "/api/agent/query", json=self.random.choice(QUERIES))
        assert answer.json()["rows"], "a query with no rows"
        self.fetch("staff", "/api/v1/orders/search?status=shipped")

    def browse(self):
        self.fetch("owner", f"/admin/{self.random.choice(PAGES)}")

    def upload(self):
        numbers = [f"U{next(self.serial)}" for _ in range(ROWS_PER_UPLOAD)]
        rows = [f"{number},2026-03-02,shipped,{number}@example.com,Mug,12.50,2\n" for number in numbers]
        file = "".join(["order_id,order_date,status,email,product_name,unit_price,quantity\n", *rows])
        form = {"data": {"kind": "orders"}, "files": {"file": ("orders.csv", file.encode())}}
        path = self.fetch("owner", "/admin/imports/", [302], **form).headers["Location"]
        deadline = time.monotonic() + 120
        while self.fetch("owner", f"{path}progress/").json()["working"]:
            assert time.monotonic() < deadline, "an upload that was never checked"
            time.sleep(1)
        turn = re.search(r'name="turn" value="(\d+)"', self.fetch("owner", path).text)[1]
        self.fetch("owner", path, [302], data={"turn": turn, "confirm": ""})
        self.uploaded += numbers


def events_of(response):
    for line in response.iter_lines():
        if line.startswith("data: "):
            yield json.loads(line[6:])
        elif line == ":":
            yield {"type": "heartbeat"}
