import base64
import binascii
import json
from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from approvals.gateways.base import TIMEOUT_SECONDS, Books, Gateway, Outcome, Payment, Prepared, Result
from orders.shops.errors import Invalid
from orders.shops.money import to_text
from orders.shops.tls import trusted_certificates

REFUSALS = (400, 422)


class WebhookGateway(Gateway):
    """Asks the shop's own service to pay, by a POST signed as Standard Webhooks."""

    label = "Webhook"
    secret_names = ("secret",)
    needs_url = True
    # The receiver remembers an id for 72 hours. An hour is left for clocks that disagree.
    resend_window = timedelta(hours=71)

    def check(self) -> str:
        # Any POST would be an instruction to pay, so only the secret's form can be checked.
        if not self._key():
            raise Invalid("The secret must be base64, with or without “whsec_”. Try: openssl rand -base64 32")
        return super().check()

    def prepare(self, payment: Payment, books: Books) -> Prepared:
        body = {
            "refund_id": payment.refund_id,
            "order_id": payment.order_number,
            "amount": to_text(payment.amount_minor, payment.currency),
            "currency": payment.currency,
            "payment_reference": payment.payment_reference,
        }
        return Prepared({"body": json.dumps(body)})

    def send(self, payment: Payment) -> Outcome:
        import httpx2
        from standardwebhooks import Webhook

        body, now = payment.variables["body"], timezone.now()
        headers = {
            "content-type": "application/json",
            "webhook-id": payment.refund_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(self._key()).sign(payment.refund_id, now, body),
        }
        try:
            # Streamed, so that the status is all that is read.
            with httpx2.stream(
                "POST",
                self.connection.url,
                content=body,
                headers=headers,
                timeout=TIMEOUT_SECONDS,
                verify=trusted_certificates(),
            ) as response:
                status = response.status_code
        except httpx2.HTTPError as error:
            message = _("The webhook gave no answer (%(error)s).") % {"error": type(error).__name__}
            return Outcome(Result.UNKNOWN, message=message)
        if 200 <= status < 300:
            return Outcome(Result.PAID, reference=payment.refund_id)
        message = _("The webhook answered with status %(status)d.") % {"status": status}
        return Outcome(Result.REFUSED if status in REFUSALS else Result.UNKNOWN, message=message)

    def _key(self) -> bytes:
        encoded = self.connection.secrets["secret"].removeprefix("whsec_").rstrip("=")
        try:
            return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        except (binascii.Error, ValueError):
            return b""
