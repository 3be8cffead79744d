"""What a record may change on an order that is already known."""

from collections.abc import Callable, Sequence

from django.utils.translation import gettext as _

from orders.importers.lines import Line, net_value, same_items, with_discounts_shared, with_gaps_filled
from orders.importers.records import OrderRecord
from orders.importers.statuses import DELIVERED, SHIPPED, UNKNOWN, Meaning, meaning_of, progress
from orders.models import Order
from orders.shops.money import decimals, format_money

# `unbooked_minor` and the two pins are not among them.
MERGED_COLUMNS = (
    "customer_id", "date", "status", "currency", "total_minor", "paid_minor", "refunded_minor",
    "is_disputed", "payment_reference", "tracking_number", "tracking_key", "store_id", "store_updated_at",
)  # fmt: skip


def first_amounts(record: OrderRecord, meaning: Meaning, lines: Sequence[Line]) -> tuple[int, int, int]:
    """The total, paid and refunded amounts of a new order."""
    total = net_value(lines, record.discount_minor) if record.total_minor is None else record.total_minor
    paid = record.paid_minor
    if paid is None:
        paid = 0 if meaning.nothing_paid or record.presumed_unpaid else total
    return total, paid, _refunded(record, meaning, paid)


def _refunded(record: OrderRecord, meaning: Meaning, paid: int) -> int:
    return record.refunded_minor or (paid if meaning.all_refunded else 0)


def is_same_order(order: Order, record: OrderRecord) -> bool:
    if order.store_id and record.store_id:
        return order.store_id == record.store_id
    return (order.date, order.total_minor) == (record.date, record.total_minor)


class Merge:
    """Applies a record to an order that the caller has locked, and gives the lines that it should have."""

    def __init__(self, order: Order, record: OrderRecord, conflict: Callable[[str], None]) -> None:
        self.order, self.record, self.conflict = order, record, conflict
        self.meaning = meaning_of(record.status or "")
        said_at, known_at = record.store_updated_at, order.store_updated_at
        # A store's clock settles which is newer. Without one, only the status can.
        self.is_latest = said_at is not None and (known_at is None or said_at > known_at)
        self.is_late = said_at is not None and known_at is not None and said_at < known_at
        self.steps_ahead = 0
        if self.meaning.status != UNKNOWN:
            self.steps_ahead = progress(self.meaning.status) - progress(order.status)

    def apply(self, said: list[Line] | None, known: list[Line]) -> list[Line]:
        if not self._settle_currency():
            return known
        is_behind = self.is_late or (self.steps_ahead < 0 and not self.is_latest)
        self._take_references(overwrite=not is_behind)
        if is_behind:
            lines = known or with_discounts_shared(
                said or [], self.record.discount_minor, self.order.total_minor
            )
        else:
            lines = self._take_the_rest(said, known)
        refunded = _refunded(self.record, self.meaning, self.order.paid_minor)
        self.order.refunded_minor = max(self.order.refunded_minor, refunded)
        return lines

    def _settle_currency(self) -> bool:
        order, record = self.order, self.record
        if record.currency == order.currency:
            return True
        if record.currency_is_assumed and decimals(record.currency) == decimals(order.currency):
            return True
        # An export may be in the shop's currency, while the store knows what the customer paid in.
        restates_refunds = bool(record.refunded_minor) or not order.refunded_minor
        if self.is_latest and restates_refunds and not (order.unbooked_minor or order.paid_is_pinned):
            order.currency, order.refunded_minor = record.currency, 0
            order.total_minor, order.paid_minor, _refunds = first_amounts(record, self.meaning, [])
            return True
        self.conflict(
            _("It is in %(known)s here, not %(said)s, so it was left as it is.")
            % {"known": order.currency, "said": record.currency}
        )
        return False

    def _take_references(self, *, overwrite: bool) -> None:
        # A store's own references are what its gateway pays to; an export's are only labels.
        overwrite_ids = overwrite and (self.record.store_updated_at or not self.order.store_updated_at)
        for name, may_overwrite in (
            ("payment_reference", overwrite_ids),
            ("store_id", overwrite_ids),
            ("tracking_number", overwrite),
        ):
            if (value := getattr(self.record, name)) and (may_overwrite or not getattr(self.order, name)):
                setattr(self.order, name, value)

    def _take_the_rest(self, said: list[Line] | None, known: list[Line]) -> list[Line]:
        order, record = self.order, self.record
        order.date = record.date
        # Many stores never learn of a delivery, and go on saying "shipped".
        if self.meaning.status != UNKNOWN and (order.status, self.meaning.status) != (DELIVERED, SHIPPED):
            order.status = self.meaning.status
        if record.is_disputed is not None:
            order.is_disputed = record.is_disputed
        order.store_updated_at = record.store_updated_at or order.store_updated_at
        if order.store_updated_at and not record.store_updated_at and not self.steps_ahead:
            return known  # The store's own word on the amounts outranks a file that shows nothing new.

        lines = known if said is None else with_gaps_filled(said, known)
        total_before = order.total_minor
        if record.total_minor is not None:
            order.total_minor = record.total_minor
        elif lines and total_before == net_value(known) and not same_items(lines, known):
            order.total_minor = net_value(lines, record.discount_minor)
        if not order.paid_is_pinned:
            self._take_paid(total_before)

        says_discounts = record.discount_minor is not None or any(line[3] for line in said or ())
        if not says_discounts and order.total_minor == total_before and same_items(lines, known):
            return known
        return with_discounts_shared(lines, record.discount_minor, order.total_minor)

    def _take_paid(self, total_before: int) -> None:
        order, paid = self.order, self.record.paid_minor
        if paid is None and self.meaning.nothing_paid:
            paid = 0
        if paid is None:
            if self.meaning.says_paid and not order.paid_minor:
                order.paid_minor = order.total_minor
            elif order.paid_minor == total_before:
                order.paid_minor = min(order.paid_minor, order.total_minor)
            return
        shows_news = self.record.store_updated_at or self.steps_ahead or order.total_minor != total_before
        if paid >= order.paid_minor or shows_news:
            order.paid_minor = paid
            return
        # An export from before the payment looks just like this.
        self.conflict(
            _("It stays paid at %(known)s, not %(said)s. The owner can correct that on the order.")
            % {
                "known": format_money(order.paid_minor, order.currency),
                "said": format_money(paid, order.currency),
            }
        )
