"""What is filed under one customer."""

from django.db.models import Q
from django.utils.translation import gettext as _

from approvals.models import RefundRequest
from approvals.models.refunds import RefundQuerySet
from orders.models import Customer
from orders.shops.actor import OWNERS, Actor
from orders.shops.errors import NotFound


def customer_for_owner(actor: Actor, customer_id: int) -> Customer:
    actor.require_role(OWNERS)
    for customer in Customer.objects.visible_to(actor).filter(pk=customer_id):
        return customer
    raise NotFound(_("There is no such customer."))


def refunds_concerning(customer: Customer) -> RefundQuerySet:
    """Their own, and those made on their orders before the order was theirs."""
    return RefundRequest.objects.filter(Q(customer=customer) | Q(order__in=customer.orders.all()))
