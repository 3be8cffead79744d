from datetime import timedelta

from approvals.gateways.base import Gateway, Outcome, Payment, Result
from approvals.models import SandboxEntry


class SandboxGateway(Gateway):
    """Pays into a table, for trying things."""

    label = "Sandbox"
    resend_window = timedelta.max

    def next_steps(self) -> str:
        return "No real money will move. Connect another gateway to go live, which voids these payments."

    def send(self, payment: Payment) -> Outcome:
        entry, _created = SandboxEntry.objects.get_or_create(
            refund_id=payment.refund_id,
            defaults={
                "shop_id": self.connection.shop_id,
                "order_number": payment.order_number,
                "amount_minor": payment.amount_minor,
                "currency": payment.currency,
            },
        )
        return Outcome(Result.PAID, reference=str(entry))
