"""Refunds through Stripe's SDK. Only this module's first use imports it."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache, cached_property
from typing import Any

import stripe
from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext as _

from approvals.gateways.base import (
    TIMEOUT_SECONDS,
    Books,
    Gateway,
    NeedsReview,
    Outcome,
    Payment,
    Prepared,
    Result,
    Unavailable,
)
from approvals.gateways.stripe_units import to_stripe_units
from orders.models import Order
from orders.shops.errors import Invalid
from orders.shops.money import format_money

OUR_ID = "countersign_refund_id"
REFUND_EVENTS = ("refund.created", "refund.updated", "refund.failed")
DISPUTE_EVENTS = ("charge.dispute.created", "charge.dispute.closed")
PAYMENT_ID = re.compile(r"(pi|ch|py)_[A-Za-z0-9_]+")
DEAD_REFUNDS = ("failed", "canceled")
ENDED_DISPUTES = ("won", "warning_closed", "prevented")
DISPUTE_CODES = ("charge_disputed", "refund_disputed_payment", "charge_for_pending_refund_disputed")


class StripeGateway(Gateway):
    label = "Stripe"
    secret_names = ("api_key", "webhook_secret")
    flags = {"booked": "Refunds made in Stripe also appear in the store's own refunded figure."}
    # Stripe may forget a key after 24 hours, and would then pay again.
    resend_window = timedelta(hours=23)

    @classmethod
    def can_pay(cls, order: Order) -> bool:
        return PAYMENT_ID.fullmatch(order.payment_reference) is not None

    @property
    def is_booked(self) -> bool:
        return bool(self.connection.options.get("booked"))

    def check(self) -> str:
        key = self.connection.secrets["api_key"]
        if not re.fullmatch(r"(sk|rk)_\w+", key, re.ASCII):
            raise Invalid("api_key must be a secret or restricted key, which begins with sk_ or rk_.")
        if not self.connection.secrets["webhook_secret"].startswith("whsec_"):
            raise Invalid("webhook_secret must be the endpoint's signing secret, which begins with whsec_.")
        for name in ("refunds", "charges", "payment_intents", "disputes"):
            try:
                getattr(self.api, name).list({"limit": 1})
            except stripe.PermissionError:
                raise Invalid(f"The API key may not read {name.replace('_', ' ')}.") from None
            except stripe.StripeError as error:
                raise Invalid(_describe(error)) from None
        try:
            account = self.api.accounts.retrieve_current().id
        except stripe.PermissionError:
            account = hashlib.sha256(key.encode()).hexdigest()[:16]
        except stripe.StripeError as error:
            raise Invalid(_describe(error)) from None
        return f"{account} ({'live' if '_live_' in key else 'test'})"

    def next_steps(self) -> str:
        address = settings.SITE_URL + reverse("stripe-webhook", args=[self.connection.shop.slug])
        return f"Stripe must send these events to {address}: {', '.join(REFUND_EVENTS + DISPUTE_EVENTS)}."

    def prepare(self, payment: Payment, books: Books) -> Prepared:
        with _reading():
            if not (charge := self._charge(payment.payment_reference)):
                raise NeedsReview(_("Stripe has no completed payment with this order's reference."))
            refunds = self._refunds(payment)
            if ours := _ours(refunds, payment):
                return Prepared(existing=ours)
            if charge["disputed"] and self.is_disputed(charge["id"]):
                raise NeedsReview(_("The payment is disputed with the bank."), disputed=True)
        _compare(charge, refunds, payment, books)
        if (amount := to_stripe_units(payment.amount_minor, payment.currency)) is None:
            raise NeedsReview(_("Stripe cannot pay so fine an amount in this currency."))
        # Any other reason, such as `fraudulent`, would put the customer on a block list.
        variables = {
            "amount": amount,
            "reason": "requested_by_customer",
            "metadata": {OUR_ID: payment.refund_id},
        }
        return Prepared(_target(payment) | variables)

    def send(self, payment: Payment) -> Outcome:
        variables: Any = payment.variables
        try:
            refund = self.api.refunds.create(variables, {"idempotency_key": payment.refund_id})
        except (
            stripe.InvalidRequestError,
            stripe.CardError,
            stripe.AuthenticationError,
            stripe.PermissionError,
        ) as error:
            result = Result.UNKNOWN if error.code == "idempotency_key_in_use" else Result.REFUSED
            return Outcome(result, message=_describe(error), disputed=error.code in DISPUTE_CODES)
        except stripe.StripeError as error:
            return Outcome(Result.UNKNOWN, message=_describe(error))
        return _outcome(refund.to_dict())

    def look_up(self, payment: Payment) -> Outcome | None:
        with _reading():
            return _ours(self._refunds(payment), payment)

    def is_disputed(self, charge_id: str) -> bool:
        """A charge's own `disputed` stays set after the shop has won."""
        with _reading():
            disputes = self.api.disputes.list({"charge": charge_id, "limit": 100}).auto_paging_iter()
            return any(dispute.status not in ENDED_DISPUTES for dispute in disputes)

    @cached_property
    def api(self) -> "stripe._v1_services.V1Services":
        return stripe.StripeClient(
            self.connection.secrets["api_key"],
            base_addresses={"api": self.connection.url.rstrip("/") or stripe.DEFAULT_API_BASE},
            max_network_retries=0,
            http_client=_http_client(),
        ).v1

    def _charge(self, reference: str) -> dict[str, Any] | None:
        try:
            if not reference.startswith("pi_"):
                return self.api.charges.retrieve(reference).to_dict()
            intent = self.api.payment_intents.retrieve(reference, {"expand": ["latest_charge"]})
        except stripe.InvalidRequestError as error:
            if error.code == "resource_missing":
                return None
            raise
        return intent.to_dict().get("latest_charge")

    def _refunds(self, payment: Payment) -> list[dict[str, Any]]:
        query: Any = _target(payment) | {"limit": 100}
        return [refund.to_dict() for refund in self.api.refunds.list(query).auto_paging_iter()]


def our_id_on(refund: dict[str, Any]) -> str:
    return str((refund.get("metadata") or {}).get(OUR_ID, ""))


def _compare(charge: dict[str, Any], refunds: list[dict[str, Any]], payment: Payment, books: Books) -> None:
    currency = payment.currency
    expected = {to_stripe_units(minor, currency) for minor in (books.paid_minor, books.total_minor)}
    if charge["currency"].upper() != currency or charge["amount_captured"] not in expected:
        raise NeedsReview(
            _("The payment in Stripe is not this order's %(paid)s. Check the order's payment reference.")
            % {"paid": format_money(books.paid_minor, currency)}
        )
    others = [
        refund
        for refund in refunds
        if refund["status"] not in DEAD_REFUNDS and our_id_on(refund) not in books.own_refund_ids
    ]
    if sum(refund["amount"] for refund in others) > (
        to_stripe_units(books.refunded_elsewhere_minor, currency) or 0
    ):
        raise NeedsReview(
            _(
                "Stripe has refunds of this payment that the order does not show (%(ids)s)."
                " Import the order again, or have the owner correct its refunded figure."
            )
            % {"ids": ", ".join(refund["id"] for refund in others[:5])}
        )


def _target(payment: Payment) -> dict[str, Any]:
    reference = payment.payment_reference
    return {"payment_intent" if reference.startswith("pi_") else "charge": reference}


def _ours(refunds: list[dict[str, Any]], payment: Payment) -> Outcome | None:
    return next((_outcome(refund) for refund in refunds if our_id_on(refund) == payment.refund_id), None)


def _outcome(refund: dict[str, Any]) -> Outcome:
    if refund["status"] == "succeeded":
        return Outcome(Result.PAID, refund["id"])
    cause = refund.get("failure_reason") or refund.get("pending_reason")
    message = _("Stripe reports: %(status)s.") % {
        "status": ", ".join(filter(None, [refund["status"], cause]))
    }
    result = Result.FAILED if refund["status"] in DEAD_REFUNDS else Result.WAITING
    return Outcome(result, refund["id"], message.replace("_", " "), disputed=cause in DISPUTE_CODES)


def _describe(error: stripe.StripeError) -> str:
    # Stripe's words for the first two quote part of the key.
    if isinstance(error, stripe.AuthenticationError):
        return _("Stripe does not accept the API key.")
    if isinstance(error, stripe.PermissionError):
        return _("The Stripe API key lacks a permission.")
    if isinstance(error, stripe.APIConnectionError):
        return _("Stripe gave no answer.")
    return _("Stripe answered: %(message)s") % {"message": (error.user_message or "")[:300]}


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except stripe.StripeError as error:
        raise Unavailable(_describe(error)) from None


@cache
def _http_client() -> stripe.HTTPClient:
    return stripe.RequestsClient(timeout=TIMEOUT_SECONDS)
