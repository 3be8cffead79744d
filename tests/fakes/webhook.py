"""A shop's own payment service, keeping to the webhook contract in docs/refunds.md."""

import base64
import time
from decimal import Decimal

from standardwebhooks import Webhook, WebhookVerificationError

from tests.fakes.gateway import FakeGateway, Paid


class FakeReceiver(FakeGateway):
    kind = "webhook"
    secrets = {"secret": "whsec_" + base64.b64encode(b"a secret for the fake receiver").decode()}

    def __init__(self):
        super().__init__()
        self.payments, self.seen_at = [], {}

    def add_order(self, number, amount_minor, currency="USD"):
        return {"payment_reference": f"pay-{number}"}

    def ledger(self):
        return [Paid(p["refund_id"], p["order_id"], int(Decimal(p["amount"]) * 100)) for p in self.payments]

    def answer(self, call):
        try:
            payment = Webhook(self.secrets["secret"]).verify(call.body, dict(call.headers))
        except WebhookVerificationError:
            return 401, {}
        key = call.headers["webhook-id"]
        if time.time() - self.seen_at.get(key, 0) > 72 * 3600:
            self.seen_at[key] = time.time()
            self.payments.append(payment)
        return 200, {}
