"""What the gateways that are also stores have in common."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from django.conf import settings
from django.utils.translation import gettext as _

from approvals.gateways.base import TIMEOUT_SECONDS, Gateway, NeedsReview, Payment, Unavailable
from orders.models import Order, bare_number
from orders.shops.errors import Invalid
from orders.shops.text import fold
from orders.stores.base import REFUND_MARK, store_for
from orders.stores.http import Line, StoreError, understanding
from orders.stores.sync import webhook_address
from orders.stores.values import is_store_id


class StoreGateway(Gateway):
    needs_url = is_store = True

    @classmethod
    def can_pay(cls, order: Order) -> bool:
        """Cash and bank transfers have no reference, and the store could only book their refunds."""
        return is_store_id(order.store_id) and bool(order.payment_reference)

    @cached_property
    def line(self) -> Line:
        return Line(self.connection, timeout=TIMEOUT_SECONDS)

    def check(self) -> str:
        for name in self.secret_names:
            if not re.fullmatch(r"[!-~]+", self.connection.secrets[name]):
                raise Invalid(f"{name} has a space or another character that no credential has.")
        try:
            with understanding():
                return store_for(self.connection, Line(self.connection, patience=10)).check()
        except StoreError as error:
            raise Invalid(str(error)) from None

    def next_steps(self) -> str:
        steps = [
            "The server reads its orders and products by itself. To read them now, run:"
            f" countersign sync_orders --shop {self.connection.shop.slug}"
        ]
        if not webhook_address(self.connection):
            steps.append(
                f"COUNTERSIGN_URL is not an https address, so the store cannot send webhooks."
                f" Changes are fetched every {settings.SYNC_SECONDS:g} seconds."
            )
        return "\n".join(steps)


@contextmanager
def reading() -> Iterator[None]:
    try:
        with understanding():
            yield
    except StoreError as error:
        raise Unavailable(str(error)) from None


def note_for(payment: Payment) -> str:
    return f"{REFUND_MARK} {payment.refund_id}"


def is_ours(note: str | None, payment: Payment) -> bool:
    return payment.refund_id in (note or "")


def check_same_order(payment: Payment, numbers: list[str], currency: str) -> None:
    """An id from a file, or from the shop's previous store, can be that of someone else's order."""
    if fold(payment.order_number) not in {fold(bare_number(number)) for number in numbers}:
        raise NeedsReview(_("In the store, this order's id belongs to another order. Pay it by hand."))
    if currency != payment.currency:
        raise NeedsReview(
            _("The customer paid in %(currency)s. Reject this request, and make one in that currency.")
            % {"currency": currency[:3]}
        )
