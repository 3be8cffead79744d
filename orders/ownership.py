"""Staff say whose an order is. The email decides who can see it in the chat and ask for its refund."""

import secrets
from contextlib import suppress

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import IntegrityError, transaction
from django.db.models import ProtectedError, Q
from django.utils.translation import gettext as _

from orders.models import Customer, ErasedIdentity, Order, email_key
from orders.shops import audit
from orders.shops.actor import ALL_STAFF, Actor
from orders.shops.errors import Conflict, Invalid


class ChangedMeanwhile(Conflict):
    def __init__(self) -> None:
        super().__init__(_("The order or its customer changed meanwhile. Look at it again."))


def set_order_email(*, actor: Actor, order: Order, email: str) -> Customer:
    """Give this order, and no other, to the customer with this email. Later imports keep it."""
    with audit.refusals("order.email_refused", actor=actor, target=order):
        actor.require_role(ALL_STAFF)
        try:
            validate_email(email := email.strip())
            with transaction.atomic():
                return _hand_over(actor, order, email)
        except ValidationError:
            raise Invalid(_("That is not an email address.")) from None
        except IntegrityError:  # An import added this email at the same moment.
            raise ChangedMeanwhile from None


def _hand_over(actor: Actor, order: Order, email: str) -> Customer:
    # Customers before the order, as refunds and imports lock them.
    either = Q(pk=order.customer_id or 0) | Q(email_key=email_key(email))
    locked = list(
        Customer.objects.visible_to(actor).filter(either).select_for_update(no_key=True).order_by("pk")
    )
    same_order = Order.objects.visible_to(actor).filter(pk=order.pk, customer=order.customer_id)
    if not same_order.select_for_update(no_key=True).values("pk"):
        raise ChangedMeanwhile
    former = next((one for one in locked if one.pk == order.customer_id), None)
    owner = next((one for one in locked if one.email_key == email_key(email)), None)
    erasures = ErasedIdentity.objects.visible_to(actor).filter(digest=ErasedIdentity.digest_of(email=email))
    if (former and former.erased_at) or (not owner and erasures.exists()):
        raise Conflict(_("This customer's details were erased at their request, and cannot be put back."))

    # Someone known only from this order, and by no email, is the person whom the email names.
    unreachable = former if former and not former.email_key else None
    only_here = unreachable if unreachable and not unreachable.orders.exclude(pk=order.pk).exists() else None
    if owner is None:
        owner = only_here or Customer(shop=actor.shop, code=f"buyer-{secrets.token_hex(6)}")
        if unreachable:
            owner.name, owner.region = unreachable.name, unreachable.region
        owner.email = email
        owner.with_keys().save()
    same_order.update(customer=owner, customer_is_pinned=True)
    audit.record("order.email_set", actor=actor, target=order, was=order.customer_id, now=owner.pk)
    if only_here and only_here != owner:
        with suppress(ProtectedError):  # A name left behind would outlive its bearer's erasure.
            only_here.delete()
    return owner
