"""A refund's audit entries, in words."""

from datetime import datetime
from typing import NamedTuple

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from approvals.models import RefundRequest
from orders.shops import audit
from orders.shops.actor import Actor

MAX_STEPS = 30
STEPS = {
    "refund.requested": _("Requested"),
    "refund.approved": _("Approved"),
    "refund.rejected": _("Rejected"),
    "refund.withdrawn": _("Withdrawn"),
    "refund.replaced": _("Replaced"),
    "refund.held": _("Put on hold"),
    "refund.released": _("Taken off hold"),
    "refund.sent_back": _("Sent back for review"),
    "refund.paid": _("Paid"),
    "refund.failed": _("Payment failed"),
    "refund.closed": _("Closed"),
    "payout.claimed": _("Claimed, to pay by hand"),
    "payout.unclaimed": _("Put back, unpaid"),
    "payout.sent": _("Sent to the gateway"),
    "payout.waiting": _("Waiting for the gateway"),
    "payout.unknown": _("No clear answer from the gateway"),
    "payout.stuck": _("Handed to a person"),
    "payout.paid_late": _("Paid by the gateway after all"),
}


class Step(NamedTuple):
    at: datetime
    what: StrOrPromise
    by: str


def timeline(refund: RefundRequest, actor: Actor) -> list[Step]:
    # A gateway that is down is asked again and again; only the latest steps are worth reading.
    entries = audit.history(refund, actor).filter(action__in=STEPS).reverse()[:MAX_STEPS]
    return [
        Step(entry.created_at, STEPS[entry.action], str(entry.member or entry.get_actor_kind_display()))
        for entry in reversed(list(entries))
    ]
