"""Refunds through Shopify, to the order's own payments."""

import json
from collections import Counter
from datetime import timedelta
from functools import cached_property

from django.utils.translation import gettext as _

from approvals.gateways.base import Books, NeedsReview, Outcome, Payment, Prepared, Result
from approvals.gateways.store import StoreGateway, check_same_order, is_ours, note_for, reading
from orders.shops.money import format_money, to_text
from orders.stores.base import Json
from orders.stores.http import Denied, StoreError, understanding
from orders.stores.shopify import documents
from orders.stores.shopify.api import ShopifyApi, order_gid
from orders.stores.shopify.records import amount_of, is_disputed, refundable_payments

DEAD = {"FAILURE", "ERROR"}
CREDIT_GATEWAYS = ("gift_card", "shopify_store_credit")


class ShopifyGateway(StoreGateway):
    label = "Shopify"
    secret_names = ("client_id", "client_secret")
    # Keys are said to last a day. An hour is safely inside that, and a person has been told by then.
    resend_window = timedelta(hours=1)

    @cached_property
    def api(self) -> ShopifyApi:
        return ShopifyApi(self.line)

    def next_steps(self) -> str:
        if not self.connection.options.get("recent_orders_only"):
            return super().next_steps()
        return (
            f"{super().next_steps()}\nThe app lacks the read_all_orders scope, so Shopify shows it only the"
            " last 60 days. Import older orders from an export."
        )

    def prepare(self, payment: Payment, books: Books) -> Prepared:
        with reading():
            if not (order := self._order(payment)):
                raise NeedsReview(
                    _("Shopify does not show this order. It may be deleted, or too old for the app to see.")
                )
            check_same_order(payment, [order["name"]], order["presentmentCurrencyCode"])
            refunded = _refunded_minor(order, payment.currency)
            if ours := _ours(order, payment):
                apart = refunded - _live_minor(ours["transactions"]["nodes"], payment.currency)
                return Prepared(existing=_outcome(ours, payment), refunded_minor=max(apart, 0))
            if is_disputed(order):
                raise NeedsReview(_("The payment is disputed with the bank."), disputed=True)
            paid = amount_of(order["totalReceivedSet"], payment.currency)
            if payment.amount_minor > paid - refunded:
                return Prepared(paid_minor=paid, refunded_minor=refunded)  # The balance will not cover it.
            refund = {
                "orderId": order_gid(payment.store_id),
                "currency": payment.currency,
                "note": note_for(payment),
                "notify": False,  # Countersign tells the customer.
                "transactions": _transactions(order, payment),
            }
        # As text: PostgreSQL would reorder an object's keys, and a resend must be the very same request.
        return Prepared({"input": json.dumps(refund)}, paid, refunded)

    def send(self, payment: Payment) -> Outcome:
        try:
            with understanding():
                refund = json.loads(payment.variables["input"])
                made = self.api.send(documents.REFUND, input=refund, key=payment.refund_id)["refundCreate"]
                if made["refund"]:
                    return _outcome(made["refund"], payment)
                said = self.line.quote(made["userErrors"][0]["message"])
        except StoreError as error:
            # What may pass, such as a rate limit, is left open and sent again under the same key.
            is_final = isinstance(error, Denied) and error.never_ran
            return Outcome(Result.REFUSED if is_final else Result.UNKNOWN, message=str(error))
        return Outcome(Result.REFUSED, message=_("Shopify said: %(message)s") % {"message": said})

    def look_up(self, payment: Payment) -> Outcome | None:
        with reading():
            order = self._order(payment)
            ours = order and _ours(order, payment)
            return _outcome(ours, payment) if ours else None

    def _order(self, payment: Payment) -> Json | None:
        order: Json | None = self.api.read(documents.PAYMENTS, id=order_gid(payment.store_id))["order"]
        return order


def _ours(order: Json, payment: Payment) -> Json | None:
    for refund in order["refunds"]:
        if refund["id"] == payment.reference or is_ours(refund["note"], payment):
            return dict(refund)
    return None


def _live_minor(transactions: list[Json], currency: str) -> int:
    """What these have refunded, or still may."""
    live = (each for each in transactions if each["kind"] == "REFUND" and each["status"] not in DEAD)
    return sum(amount_of(each["amountSet"], currency) for each in live)


def _refunded_minor(order: Json, currency: str) -> int:
    """Shopify's own total leaves out the refunds that are pending."""
    return max(amount_of(order["totalRefundedSet"], currency), _live_minor(order["transactions"], currency))


def _transactions(order: Json, payment: Payment) -> list[Json]:
    """Share the amount among the payments. Gift cards come first, so that they are not turned into cash."""
    currency, wanted, shares = payment.currency, payment.amount_minor, []
    taken: Counter[str] = Counter()
    for each in order["transactions"]:
        if each["parentTransaction"]:
            taken[each["parentTransaction"]["id"]] += _live_minor([each], currency)
    for parent in sorted(refundable_payments(order), key=lambda each: each["gateway"] not in CREDIT_GATEWAYS):
        if (share := min(wanted, amount_of(parent["amountSet"], currency) - taken[parent["id"]])) > 0:
            wanted -= share
            shares.append(
                {
                    "orderId": order_gid(payment.store_id),
                    "parentId": parent["id"],
                    "gateway": parent["gateway"],
                    "kind": "REFUND",
                    "amount": to_text(share, currency),
                }
            )
    if wanted:
        raise NeedsReview(
            _("Shopify can send only %(amount)s back to this order's payments. Pay it by hand, or pay less.")
            % {"amount": format_money(payment.amount_minor - wanted, currency)}
        )
    return shares


def _outcome(refund: Json, payment: Payment) -> Outcome:
    """A refund is only a record. Its transactions say whether money moved."""
    transactions = [each for each in refund["transactions"]["nodes"] if each["kind"] == "REFUND"]
    statuses = {each["status"] for each in transactions}
    if statuses and statuses <= DEAD:
        cause = str(transactions[0]["errorCode"] or transactions[0]["status"]).lower().replace("_", " ")
        text = _("The payment provider did not pay Shopify's refund (%(cause)s).") % {"cause": cause}
        return Outcome(Result.FAILED, refund["id"], text)
    if _live_minor(transactions, payment.currency) != payment.amount_minor or "UNKNOWN" in statuses:
        text = _("Shopify has the refund, but does not show all of it as paid.")
        return Outcome(Result.UNKNOWN, refund["id"], text)
    if statuses - DEAD == {"SUCCESS"}:
        return Outcome(Result.PAID, refund["id"])
    return Outcome(Result.WAITING, refund["id"], _("The refund is pending at Shopify."))
