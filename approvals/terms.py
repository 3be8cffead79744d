"""Where a refund's money goes, and whether that is still so."""

from typing import Any

from django.utils.translation import gettext as _

from approvals.balance import check_covered
from approvals.errors import PaymentChanged
from approvals.gateways import MANUAL, gateway_class
from approvals.models import RefundRequest
from orders.models import Order
from orders.shops.models import Connection


def current_gateway(shop_id: int) -> Connection | None:
    """None when staff pay by hand."""
    return next(iter(Connection.objects.filter(shop_id=shop_id, is_gateway=True)), None)


def draft_refund(order: Order, amount_minor: int, *, manually: bool = False, **fields: Any) -> RefundRequest:
    """An unsaved request, on the terms that the order and the shop have now."""
    connection = None if manually else current_gateway(order.shop_id)
    if connection and not gateway_class(connection.kind).can_pay(order):
        connection = None
    refund = RefundRequest(
        shop_id=order.shop_id,
        order=order,
        order_number=order.number,
        amount_minor=amount_minor,
        currency=order.currency,
        customer_id=order.customer_id,
        connection=connection,
        gateway=connection.kind if connection else MANUAL,
        payment_reference=order.payment_reference,
        store_id=order.store_id,
        **fields,
    )
    refund.digest = refund.digest_of_terms()
    return refund


def what_changed(refund: RefundRequest, order: Order, *, gateway_too: bool = True) -> str:
    """Why the request must be reissued before it can be paid, or nothing."""
    if order.customer_id != refund.customer_id:
        return _("The order now belongs to another customer.")
    if order.currency != refund.currency:
        return _("The order is now in another currency.")
    # A reference that arrives later adds to what is known. One that differs names another payment.
    references = (refund.payment_reference, order.payment_reference), (refund.store_id, order.store_id)
    if any(stored and stored != now for stored, now in references):
        return _("The order's payment reference has changed.")
    in_use = Connection.objects.filter(is_gateway=True)
    if gateway_too and refund.connection_id and not in_use.filter(pk=refund.connection_id).exists():
        return _("The shop now pays refunds through another gateway.")
    return ""


def check_payable(refund: RefundRequest, order: Order, amount_minor: int | None = None) -> None:
    """The payment is the same, and the balance without this request covers it. The order must be locked."""
    if change := what_changed(refund, order):
        raise PaymentChanged(f"{change} {_('Reissue the request to review it afresh, or reject it.')}")
    check_covered(order, amount_minor or refund.amount_minor, excluding=refund)
