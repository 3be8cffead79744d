"""A store's word for an order's state: our status, and what the word says about money."""

import re
from functools import lru_cache
from typing import NamedTuple

from orders.importers.records import MAX_STATUS_LENGTH
from orders.models import OrderStatus
from orders.shops.text import fold

PENDING, SHIPPED = OrderStatus.PENDING.value, OrderStatus.SHIPPED.value
DELIVERED, CANCELLED = OrderStatus.DELIVERED.value, OrderStatus.CANCELLED.value
UNKNOWN = OrderStatus.UNKNOWN.value

_WORDS = {
    PENDING: "pending, not sent yet, unfulfilled, unshipped, processing, paid, open, new, confirmed, "
    "in progress, scheduled, partial, partially fulfilled, partially shipped, pending fulfillment, "
    "awaiting fulfillment, awaiting shipment, on hold, unpaid, pending payment, payment pending, "
    "awaiting payment, authorized, authorised",
    SHIPPED: "shipped, fulfilled, completed, complete, dispatched, despatched, sent, in transit, "
    "out for delivery",
    DELIVERED: "delivered",
    CANCELLED: "cancelled, canceled, voided, void, expired, trash",
}
_STATUSES = {word: status for status, words in _WORDS.items() for word in words.split(", ")}
_UNPAID = frozenset(
    "unpaid, not paid, on hold, voided, void, pending payment, payment pending, awaiting payment, "  # noqa: SIM905
    "authorized, authorised, failed, payment failed, declined, expired, draft, auto draft, checkout draft, "
    "trash".split(", ")
)
_PAID = frozenset({"paid", "processing", "completed", "complete"})
_REFUNDED = frozenset({"refunded", "fully refunded"})
_AFTER_DELIVERY = re.compile("return|refund|exchang|disput|chargeback|lost")


class Meaning(NamedTuple):
    status: str
    nothing_paid: bool
    says_paid: bool
    all_refunded: bool


@lru_cache(maxsize=1024)
def plain_words(word: str) -> str:
    return " ".join(re.split(r"[\s_-]+", fold(word).removeprefix("wc-").rstrip("."))).strip()


@lru_cache(maxsize=1024)
def meaning_of(word: str) -> Meaning:
    """A bare "pending" is ours: not sent yet. Pass a store's pending payment as "pending payment"."""
    plain = plain_words(word)
    status = _STATUSES.get(plain) or " ".join(word.lower().removeprefix("wc-").split()) or UNKNOWN
    return Meaning(status[:MAX_STATUS_LENGTH], plain in _UNPAID, plain in _PAID, plain in _REFUNDED)


def our_status(word: str) -> str:
    return meaning_of(word).status


def progress(status: str) -> int:
    """How far along an order is. A source with no clock is taken to be older if it says less."""
    if status == CANCELLED or _AFTER_DELIVERY.search(status):
        return 5
    if status in _UNPAID:
        return 1
    return {UNKNOWN: 0, SHIPPED: 3, DELIVERED: 4}.get(status, 2)
