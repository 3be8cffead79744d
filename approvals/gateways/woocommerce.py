"""Refunds through WooCommerce, which has no idempotency key: each is sent once, and then only looked for."""

from functools import cached_property

from django.utils.translation import gettext as _

from approvals.gateways.base import Books, NeedsReview, Outcome, Payment, Prepared, Result
from approvals.gateways.store import StoreGateway, check_same_order, is_ours, note_for, reading
from orders.importers.merging import first_amounts
from orders.importers.statuses import meaning_of
from orders.shops.money import to_text
from orders.stores.base import Json
from orders.stores.http import StoreError
from orders.stores.woocommerce.api import Rejected
from orders.stores.woocommerce.records import order_record
from orders.stores.woocommerce.store import WooCommerceStore

NOT_CREATED = "woocommerce_rest_cannot_create_order_refund"


class WooCommerceGateway(StoreGateway):
    label = "WooCommerce"
    secret_names = ("key", "secret")
    flags = {"keys_in_url": "Send the key in the address, for a host that removes the Authorization header."}

    @cached_property
    def store(self) -> WooCommerceStore:
        return WooCommerceStore(self.connection, self.line)

    def prepare(self, payment: Payment, books: Books) -> Prepared:
        with reading():
            if not (order := self.store.order(payment.store_id)):
                raise NeedsReview(_("WooCommerce no longer has this order."))
            # Until a plug-in numbers an order, its id is its number.
            check_same_order(payment, [str(order["number"]), payment.store_id], order["currency"])
            record = order_record(order, self.connection.shop.zone)
            # The status can say "refunded" with no refund listed.
            _total, paid, refunded = first_amounts(record, meaning_of(record.status or ""), [])
            if any(is_ours(refund["reason"], payment) for refund in order["refunds"]):
                apart = max(refunded - payment.amount_minor, 0)
                return Prepared(
                    existing=self.look_up(payment) or Outcome(Result.UNKNOWN), refunded_minor=apart
                )
        if record.payment_reference != payment.payment_reference:
            raise NeedsReview(
                _("In WooCommerce, this order has another payment. Sync the store, and reissue the request.")
            )
        refund = {
            "amount": to_text(payment.amount_minor, payment.currency),
            # Saved before the gateway is called, unlike `meta_data`.
            "reason": note_for(payment),
            "api_refund": True,
            "api_restock": False,
        }
        return Prepared(refund, paid, refunded)

    def send(self, payment: Payment) -> Outcome:
        try:
            answer = self.store.api.post(f"orders/{payment.store_id}/refunds", payment.variables)
        except StoreError as error:
            return _failure(error)
        # This answer leaves out `refunded_payment`, but is given only once the gateway has agreed.
        match answer.status, answer.json:
            case 201, {"id": int(reference)} if answer.json.get("refunded_payment", True):
                return Outcome(Result.PAID, str(reference))
        return Outcome(Result.UNKNOWN, message=str(answer.unexpected()))

    def look_up(self, payment: Payment) -> Outcome | None:
        with reading():
            refunds = self.store.api.refunds(payment.store_id)
            return next((_outcome(refund) for refund in refunds if is_ours(refund["reason"], payment)), None)


def _failure(error: StoreError) -> Outcome:
    if isinstance(error, Rejected) and error.code == NOT_CREATED:
        # It says the same when the provider declined and when the provider did not answer.
        advice = _("Before trying again, check with the payment provider that nothing was paid.")
        return Outcome(Result.REFUSED, message=f"{error} {advice}")
    return Outcome(Result.REFUSED if error.never_ran else Result.UNKNOWN, message=str(error))


def _outcome(refund: Json) -> Outcome:
    if refund["refunded_payment"]:
        return Outcome(Result.PAID, str(refund["id"]))
    text = _(
        "WooCommerce lists the refund, but not as paid. Only the payment provider can say whether it was."
    )
    return Outcome(Result.UNKNOWN, str(refund["id"]), text)
