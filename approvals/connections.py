"""Choosing how a shop's refunds are paid."""

from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from approvals import lifecycle, settlement
from approvals.decisions import reissue
from approvals.gateways import MANUAL, SANDBOX, gateway_class, gateway_for
from approvals.models import Payout, RefundRequest, RefundStatus, SandboxEntry
from approvals.policy import lock_policy
from approvals.terms import current_gateway, what_changed
from orders.models import Order
from orders.shops import audit
from orders.shops.actor import OWNERS, Actor, ActorKind
from orders.shops.errors import Conflict, Forbidden, Invalid
from orders.shops.models import Connection, Shop
from orders.stores.schedule import read_everything_again, start_syncing


def use_sandbox(shop: Shop) -> None:
    connect_gateway(actor=Actor.system(shop), kind=SANDBOX)


def connect_gateway(
    *,
    actor: Actor,
    kind: str,
    url: str = "",
    secrets: dict[str, str] | None = None,
    options: dict[str, Any] | None = None,
) -> Connection | None:
    """Check the credentials, and pay through this gateway from now on. `manual` has no connection."""
    with audit.refusals("gateway.refused", actor=actor, kind=kind):
        actor.require_role(OWNERS)
        if (url or secrets) and actor.kind != ActorKind.SYSTEM:
            raise Forbidden(_("Only the operator can connect an outside service, with the connect command."))
        new = None if kind == MANUAL else _checked(actor.shop, kind, url, secrets or {}, options or {})
        with transaction.atomic():
            lock_policy(actor.shop)
            old = current_gateway(actor.shop.pk)
            new = _as_known_account(new) if new else None
            if old and old != new:
                _retire(old, actor)
            if new:
                stores = Connection.objects.filter(shop=actor.shop, is_store=True).exclude(pk=new.pk)
                if new.is_store:
                    stores.update(is_store=False)
                new.save()
                if new.is_store:
                    start_syncing(new)
            audit.record("gateway.connected", actor=actor, target=new, kind=kind)
            if old and old != new:
                _reissue_pending(old, actor)
    return new


def check_address(url: str) -> None:
    try:
        URLValidator(["https", "http"])(url)
        parts = urlsplit(url)
        if len(url) > 500 or parts.port == 0:
            raise ValueError
    except (ValidationError, ValueError):
        raise Invalid("--url must be a full address, such as https://shop.example.") from None
    if parts.username or parts.password:
        raise Invalid("The address must not contain a user name or password.")
    if parts.scheme != "https" and not _is_loopback(parts.hostname or ""):
        raise Invalid("The address must use https. Plain http is for loopback only.")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _checked(shop: Shop, kind: str, url: str, secrets: dict[str, str], options: dict[str, Any]) -> Connection:
    gateway = gateway_class(kind)
    if url or gateway.needs_url:
        check_address(url)
    if missing := [name for name in gateway.secret_names if not secrets.get(name)]:
        raise Invalid(f"The {kind} gateway needs these secrets: {', '.join(missing)}.")
    connection = Connection(
        shop=shop, kind=kind, url=url, options=dict(options), is_gateway=True, is_store=gateway.is_store
    )
    connection.secrets = secrets
    account = gateway_for(connection).check()
    connection.options["account"] = account
    return connection


def _as_known_account(new: Connection) -> Connection:
    """New secrets for an account that we know keep its connection, so its open payouts can finish."""
    for known in Connection.objects.filter(shop=new.shop, kind=new.kind):
        if known.options.get("account") == new.options["account"]:
            known.url, known.sealed_secrets = new.url, new.sealed_secrets
            known.options, known.is_gateway, known.is_store = known.options | new.options, True, new.is_store
            return known
    return new


def _retire(old: Connection, actor: Actor) -> None:
    if count := Payout.objects.unsettled().filter(shop_id=old.shop_id, connection=old).count():
        raise Conflict(
            _("The %(kind)s gateway still has payouts open (%(count)d). Let them finish first.")
            % {"kind": old.kind, "count": count}
        )
    old.is_gateway = False
    old.save(update_fields=["is_gateway"])
    if old.kind == SANDBOX:
        _void_sandbox(actor)


def _void_sandbox(actor: Actor) -> None:
    """No money moved, so each order gets back what the sandbox took from its balance."""
    tried = RefundRequest.objects.filter(
        shop=actor.shop, gateway=SANDBOX, status__in=[RefundStatus.PAID, RefundStatus.FAILED]
    )
    for refund in map(lifecycle.lock_refund, tried.order_by("order_id", "-payout__sent_at")):
        refund.rejection_reason = _("This was a trial, and no money moved.")
        if refund.status == RefundStatus.PAID:
            figure = refund.order.refunded_minor
            settlement.mark_failed(refund, actor, refund.rejection_reason, quietly=True, voided=True)
            if figure > refund.payout.refunded_before_minor + refund.amount_minor:
                # An import has raised it since, and no store ever saw this payment, so all of it is real.
                Order.objects.filter(pk=refund.order_id).update(refunded_minor=figure)
        lifecycle.move(refund, RefundStatus.CLOSED, actor, voided=True)
    SandboxEntry.objects.filter(shop=actor.shop, voided_at=None).update(voided_at=timezone.now())
    # The store's own refunds may have been hidden behind the sandbox's.
    read_everything_again(actor)


def _reissue_pending(old: Connection, actor: Actor) -> None:
    pending = RefundRequest.objects.queue().filter(shop=actor.shop, connection=old)
    for refund in map(lifecycle.lock_refund, pending.order_by("order_id")):
        # If the order has changed as well, a reviewer should see that.
        if not what_changed(refund, refund.order, gateway_too=False):
            reissue(refund, actor)
