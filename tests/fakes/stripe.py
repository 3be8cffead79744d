"""Stripe's refunds, after https://docs.stripe.com/api/refunds and https://docs.stripe.com/api/idempotent_requests

A key replays its first answer, a 500 included, for 24 hours, and is then forgotten. Other parameters under a
known key are an error. Amounts are in Stripe's own units.
"""

import copy
import hashlib
import hmac
import json
import time
from itertools import count
from urllib.parse import parse_qsl, urlsplit

from tests.fakes.gateway import FakeGateway, Paid

KEY_LIFETIME = 24 * 3600


def error(status, message, code=None, type="invalid_request_error"):
    return status, {"error": {"type": type, "code": code, "message": message}}


class FakeStripe(FakeGateway):
    kind = "stripe"
    secrets = {"api_key": "sk_test_fake", "webhook_secret": "whsec_fake"}

    def __init__(self):
        super().__init__()
        self.serial, self.charges, self.refunds, self.disputes, self.keys = count(1), {}, [], [], {}
        self.accounts = {self.secrets["api_key"]: "acct_1"}
        self.forbidden_paths = set()
        # What a new refund becomes. With `crashes`, the next one is made, but its key stores a 500.
        self.new_status, self.crashes, self.page_size = "succeeded", False, 100

    def add_order(self, number, amount_minor, currency="USD"):
        n = next(self.serial)
        self.charges[f"ch_{n}"] = self.charges[f"pi_{n}"] = {
            "id": f"ch_{n}",
            "object": "charge",
            "payment_intent": f"pi_{n}",
            "amount_captured": amount_minor,
            "currency": currency.lower(),
            "disputed": False,
            "description": number,
        }
        return {"payment_reference": f"pi_{n}" if n % 2 else f"ch_{n}"}

    def ledger(self):
        return [
            Paid(
                r["metadata"].get("countersign_refund_id"),
                self.charges[r["charge"]]["description"],
                r["amount"],
            )
            for r in self.refunds
            if r["status"] == "succeeded"
        ]

    def add_refund(self, reference, amount, metadata=None):
        charge = self.charges[reference]
        self.refunds.append(
            {
                "id": f"re_{next(self.serial)}",
                "object": "refund",
                "charge": charge["id"],
                "payment_intent": charge["payment_intent"],
                "amount": amount,
                "currency": charge["currency"],
                "metadata": metadata or {},
                "status": self.new_status,
            }
        )
        return self.refunds[-1]

    def add_dispute(self, reference):
        charge = self.charges[reference]
        charge["disputed"] = True
        links = {"charge": charge["id"], "payment_intent": charge["payment_intent"]}
        self.disputes.append(
            {"id": f"dp_{next(self.serial)}", "object": "dispute", "status": "needs_response", **links}
        )
        return self.disputes[-1]

    def event(self, type, subject):
        return json.dumps(
            {"id": f"evt_{next(self.serial)}", "object": "event", "type": type, "data": {"object": subject}}
        )

    def signature(self, body, age=0):
        sent = int(time.time()) - age
        mac = hmac.new(self.secrets["webhook_secret"].encode(), f"{sent}.{body}".encode(), hashlib.sha256)
        return f"t={sent},v1={mac.hexdigest()}"

    def answer(self, call):
        url, key = urlsplit(call.path), call.headers.get("Authorization", "").removeprefix("Bearer ")
        if key not in self.accounts:
            return error(401, f"Invalid API Key provided: {key}")
        if url.path in self.forbidden_paths:
            return error(403, f"The provided key '{key}' does not have the required permissions.")
        query = dict(parse_qsl(url.query))
        match call.method, url.path.split("/")[2:]:
            case "POST", ["refunds"]:
                return self.once(call.headers.get("Idempotency-Key"), dict(parse_qsl(call.body.decode())))
            case "GET", ["account"]:
                return 200, {"id": self.accounts[key], "object": "account"}
            case "GET", ["refunds" | "disputes" as name]:
                return 200, self.page(url.path, getattr(self, name), query)
            case "GET", ["charges" | "payment_intents"]:
                return 200, self.page(url.path, [], query)
            case "GET", ["charges", id] if id.startswith("ch_") and id in self.charges:
                return 200, self.charges[id]
            case "GET", ["payment_intents", id] if id.startswith("pi_") and id in self.charges:
                charge = self.charges[id] if "latest_charge" in query.values() else self.charges[id]["id"]
                return 200, {"id": id, "object": "payment_intent", "latest_charge": charge}
        return error(404, "No such object.", "resource_missing")

    def page(self, path, rows, query):
        filters = {name: query[name] for name in ("charge", "payment_intent") if name in query}
        rows = [row for row in reversed(rows) if filters.items() <= row.items()]
        if "starting_after" in query:
            rows = rows[[row["id"] for row in rows].index(query["starting_after"]) + 1 :]
        size = min(int(query.get("limit", 10)), self.page_size)
        return {
            "object": "list",
            "url": path,
            "data": copy.deepcopy(rows[:size]),
            "has_more": len(rows) > size,
        }

    def once(self, key, form):
        if key in self.keys and time.time() - self.keys[key][0] < KEY_LIFETIME:
            _, first_form, answer = self.keys[key]
            return answer if form == first_form else error(400, "Other parameters.", type="idempotency_error")
        answer = self.create_refund(form)
        if self.crashes:
            self.crashes, answer = False, error(500, "Something went wrong.", type="api_error")
        if key:
            self.keys[key] = time.time(), form, answer
        return answer

    def create_refund(self, form):
        reference = form.get("charge") or form.get("payment_intent")
        if not (charge := self.charges.get(reference)):
            return error(404, "No such payment.", "resource_missing")
        if any(d["charge"] == charge["id"] and d["status"] != "won" for d in self.disputes):
            return error(400, "The charge has been charged back.", "charge_disputed")
        live = [
            r
            for r in self.refunds
            if r["charge"] == charge["id"] and r["status"] not in ("failed", "canceled")
        ]
        left = charge["amount_captured"] - sum(r["amount"] for r in live)
        if not left:
            return error(400, "The charge has already been refunded.", "charge_already_refunded")
        if (amount := int(form.get("amount", left))) > left:
            return error(400, "The amount is greater than the unrefunded amount on the charge.")
        metadata = {name[9:-1]: value for name, value in form.items() if name.startswith("metadata[")}
        return 200, copy.deepcopy(self.add_refund(reference, amount, metadata))
