from uuid import UUID

from approvals.errors import RefundNotFound
from approvals.models import RefundRequest
from orders.shops.actor import Actor


def find_refund(actor: Actor, refund_id: UUID | str) -> RefundRequest:
    """Someone else's refund looks exactly like one that does not exist."""
    try:
        return RefundRequest.objects.visible_to(actor).get(pk=UUID(str(refund_id)))
    except (ValueError, RefundRequest.DoesNotExist):
        raise RefundNotFound from None
