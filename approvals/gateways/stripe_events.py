"""Stripe's webhooks. They repeat and come in any order, so each is only a cue to ask Stripe afresh."""

import json
from contextlib import suppress
from typing import Any

import stripe
from django.db import transaction

from approvals import settlement
from approvals.errors import RefundNotFound
from approvals.gateways.stripe import DISPUTE_EVENTS, REFUND_EVENTS, StripeGateway, our_id_on
from approvals.lifecycle import lock_order
from approvals.lookup import find_refund
from approvals.models import GatewayEvent, Payout
from approvals.outcomes import apply_outcome
from approvals.payouts import payment_of
from orders.models import Order
from orders.shops import audit
from orders.shops.actor import Actor
from orders.shops.counters import within_rate
from orders.shops.errors import Invalid, NotFound
from orders.shops.models import Connection

# Anyone can post to the address, and must not be able to fill the audit log.
AUDITED_REFUSALS_PER_HOUR = 60


class BadSignature(Invalid):
    pass


class Replayed(Invalid):
    pass


def receive_event(slug: str, body: bytes, signature: str) -> str:
    """Return what became of it. `Unavailable` means that Stripe should deliver it again."""
    # A replaced connection still hears of its own refunds, which can bounce weeks later.
    connections = list(Connection.objects.filter(shop__slug=slug, kind="stripe").select_related("shop"))
    if not connections:
        raise NotFound("No shop at this address is connected to Stripe.")
    system = Actor.system(connections[0].shop)
    try:
        connection = _signer(connections, body, signature)
        event_id, kind, subject = _parsed(body)
    except Invalid as refusal:
        _audit_refusal(system, type(refusal).__name__)
        raise
    if GatewayEvent.objects.filter(connection=connection, event_id=event_id).exists():
        _audit_refusal(system, "AlreadyHandled")
        return "This event was already handled."
    if kind in REFUND_EVENTS:
        _refresh_refund(connection, system, subject)
    elif kind in DISPUTE_EVENTS:
        _refresh_dispute(connection, system, subject)
    else:
        return "This kind of event is ignored."
    GatewayEvent.objects.get_or_create(connection=connection, event_id=event_id)
    return "Handled."


def _signer(connections: list[Connection], body: bytes, signature: str) -> Connection:
    for connection in connections:
        if _is_signed(connection, body, signature, tolerance=None):
            if not _is_signed(connection, body, signature, tolerance=stripe.Webhook.DEFAULT_TOLERANCE):
                raise Replayed("The signature is more than five minutes old.")
            return connection
    raise BadSignature("The Stripe-Signature header is missing or wrong.")


def _is_signed(connection: Connection, body: bytes, signature: str, tolerance: int | None) -> bool:
    # The SDK raises the last two for a body that is not UTF-8 and a signature that is not ASCII.
    with suppress(stripe.SignatureVerificationError, UnicodeError, TypeError):
        secret = connection.secrets["webhook_secret"]
        stripe.WebhookSignature.verify_header(body, signature, secret, tolerance)
        return True
    return False


def _parsed(body: bytes) -> tuple[str, str, dict[str, Any]]:
    with suppress(ValueError):
        match json.loads(body):
            case {"id": str(event_id), "type": str(kind), "data": {"object": dict(subject)}}:
                return event_id[:255], kind, subject
    raise Invalid("The body is not a Stripe event. The endpoint must be sent snapshot events.")


def _refresh_refund(connection: Connection, system: Actor, subject: dict[str, Any]) -> None:
    try:
        refund = find_refund(system, our_id_on(subject))
    except RefundNotFound:
        return  # Made elsewhere. The check before each payout notices those.
    sent = Payout.objects.filter(refund=refund, connection=connection, sent_at__isnull=False).first()
    if sent:
        refund.payout = sent
        if outcome := StripeGateway(connection).look_up(payment_of(refund)):
            apply_outcome(refund, outcome)


def _refresh_dispute(connection: Connection, system: Actor, subject: dict[str, Any]) -> None:
    references = [subject[name] for name in ("charge", "payment_intent") if subject.get(name)]
    orders = Order.objects.visible_to(system).filter(payment_reference__in=references)
    for order_id in list(orders.values_list("pk", flat=True)):
        disputed = StripeGateway(connection).is_disputed(subject["charge"])
        with transaction.atomic():
            settlement.mark_disputed(lock_order(order_id), system, disputed=disputed)


def _audit_refusal(system: Actor, cause: str) -> None:
    if within_rate(f"webhook-refused:{system.shop.pk}", limit=AUDITED_REFUSALS_PER_HOUR, seconds=3600):
        audit.record("webhook.refused", actor=system, gateway="stripe", refusal=cause)
