from django.db.models import Q

from approvals.models import RefundRequest
from approvals.models.refunds import PERSONAL_TEXT
from orders.models import Customer


def erase_refund_text(customer: Customer) -> int:
    """Blank what was written about a customer, and keep the money records."""
    theirs = RefundRequest.objects.filter(Q(customer=customer) | Q(order__customer=customer))
    return theirs.update(**dict.fromkeys(PERSONAL_TEXT, ""))
