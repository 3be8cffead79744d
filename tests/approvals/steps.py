"""What the refund tests do again and again."""

from django.utils import timezone

from approvals.connections import connect_gateway
from approvals.decisions import approve_refund
from approvals.inputs import RefundInput
from approvals.models import Payout, RefundRequest
from approvals.requests import submit_refund
from approvals.tasks import sweep_payouts
from orders.shops import audit
from orders.shops.actor import Actor
from tests.factories import as_customer


def submit(order, amount, reason="damaged", *, actor=None, note="", **keys):
    details = RefundInput(order_number=order.number, amount=amount, reason=reason, note=note)
    return submit_refund(actor=actor or as_customer(order.customer), details=details, channel="api", **keys)


def ask(order, amount, reason="damaged", **more):
    return fresh(submit(order, amount, reason, **more)[0])


def approve(refund, actor):
    return fresh(approve_refund(refund=refund, actor=actor, digest=refund.digest))


def fresh(refund):
    return RefundRequest.objects.get(pk=refund.pk)


def change(row, **fields):
    type(row).objects.filter(pk=row.pk).update(**fields)
    row.refresh_from_db()


def sweep():
    """As if every lease and every wait between tries had run out."""
    Payout.objects.exclude(due_at=None).update(due_at=timezone.now())
    sweep_payouts()


def actions(target):
    return [entry.action for entry in audit.history(target, Actor.system(target.shop))]


def connect(shop, fake, **changes):
    arguments = {"kind": fake.kind, "url": fake.url, "secrets": fake.secrets} | changes
    return connect_gateway(actor=Actor.system(shop), **arguments)
