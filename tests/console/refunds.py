from approvals.inputs import RefundInput
from approvals.requests import submit_refund
from tests.factories import as_customer


def ask_refund(order, amount, note=""):
    details = RefundInput(order_number=order.number, amount=amount, reason="damaged", note=note)
    return submit_refund(actor=as_customer(order.customer), details=details, channel="chat")[0]
