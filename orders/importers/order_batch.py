"""One transaction's worth of orders. All that needs no lock is worked out before it begins."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from django.db import connection

from orders.importers import bulk
from orders.importers.customers import People, Person, identity_of
from orders.importers.lines import LINE_COLUMNS, Line, line_rows, with_discounts_shared
from orders.importers.merging import MERGED_COLUMNS, Merge, first_amounts, is_same_order
from orders.importers.records import OrderRecord
from orders.importers.report import Report
from orders.importers.statuses import meaning_of
from orders.models import Order, OrderLine
from orders.shops.models import Shop
from orders.shops.text import fold

# What a record says of an order, in the order of `Draft.values`.
SAID_COLUMNS = (
    "date", "status", "currency", "total_minor", "paid_minor", "refunded_minor", "is_disputed",
    "payment_reference", "store_id", "store_updated_at", "tracking_number", "tracking_key",
)  # fmt: skip
NEW_COLUMNS = (
    "id", "shop_id", "customer_id", "number", "number_key", "customer_is_pinned", "paid_is_pinned",
    "unbooked_minor", *SAID_COLUMNS,
)  # fmt: skip

_merged_values = attrgetter(*MERGED_COLUMNS)


class Draft(NamedTuple):
    """A record, and the order that it would make if it were new."""

    record: OrderRecord
    identity: tuple[str, str]
    said_lines: list[Line]
    values: tuple[Any, ...]
    lines: list[Line]


def draft_of(record: OrderRecord, said_lines: list[Line]) -> Draft:
    meaning = meaning_of(record.status or "")
    total, paid, refunded = first_amounts(record, meaning, said_lines)
    tracking, updated_at = record.tracking_number or "", record.store_updated_at
    values = (
        record.date.isoformat(), meaning.status, record.currency, total, paid, refunded,
        1 if record.is_disputed else 0, record.payment_reference or "", record.store_id or "",
        updated_at and connection.ops.adapt_datetimefield_value(updated_at),
        tracking, tracking and fold(tracking),
    )  # fmt: skip
    lines = with_discounts_shared(said_lines, record.discount_minor, total)
    return Draft(record, identity_of(record), said_lines, values, lines)


class OrderBatch:
    def __init__(self, shop: Shop, drafts: dict[str, Draft], report: Report) -> None:
        self.shop, self.drafts, self.report = shop, drafts, report
        self.changed_order: Order | None = None

    def write(self, *, dry_run: bool) -> None:
        drafts, report = self.drafts, self.report
        orders = Order.objects.filter(shop=self.shop, number_key__in=bulk.among(drafts))
        owner_ids = dict(orders.values_list("id", "customer_id"))
        people = People(
            self.shop, [draft.identity for draft in drafts.values()], filter(None, owner_ids.values())
        )
        # Under this lock no payout can raise the refunded figure between our reading and writing it.
        locked = (
            Order.objects.select_for_update(no_key=True).filter(pk__in=bulk.among(owner_ids)).order_by("pk")
        )
        columns = ("number_key", "id", "customer_id", "customer_is_pinned", *SAID_COLUMNS)
        known: dict[str, Any] = {row[0]: row for row in locked.values_list(*columns, named=True)}
        people.load_ids({row.customer_id for row in known.values() if row.customer_id})
        owners = {
            key: people.owner_of(draft.record, key, draft.identity, known.get(key), report)
            for key, draft in drafts.items()
        }
        people.save()
        self._update(known, owners, people)
        new_keys = [key for key in drafts if key not in known]
        report.added += len(new_keys)
        if not dry_run:
            self._insert(new_keys, owners)
            people.remove_replaced_guests()

    def _insert(self, keys: list[str], owners: dict[str, Person | None]) -> None:
        orders, all_lines, shop_id = [], [], self.shop.pk
        for key, pk in zip(keys, bulk.reserve_ids(Order, len(keys)), strict=True):
            record, _identity, _said, values, lines = self.drafts[key]
            owner = owners[key]
            if owner and owner.erased_at:  # A tracking number leads to an address.
                values = (*values[:-2], "", "")
            orders.append((pk, shop_id, owner and owner.id, record.number, key, 0, 0, 0, *values))
            all_lines += line_rows(pk, values[0], lines)
        bulk.insert(Order, NEW_COLUMNS, orders)
        bulk.insert(OrderLine, LINE_COLUMNS, all_lines)

    def _update(self, known: dict[str, Any], owners: dict[str, Person | None], people: People) -> None:
        stored_lines = _stored_lines([row.id for row in known.values()])
        updated, differing = set(), []
        for key, row in known.items():
            draft, owner = self.drafts[key], owners[key]
            if people.was_changed_by(draft.record, owner):
                updated.add(key)
            # Most orders in a new export are just as they were in the last.
            is_same = (row.date.isoformat(), *row[5:]) == draft.values and stored_lines[row.id] == draft.lines
            if not (is_same and row.customer_id == (owner and owner.id)):
                differing.append(row.id)
        changed, new_lines = [], {}
        for order in Order.objects.filter(pk__in=bulk.among(differing)):
            key, before, old_lines = order.number_key, _merged_values(order), stored_lines[order.pk]
            # Perhaps another's order under the same number, whose items this customer must not see.
            if key in people.contested and not is_same_order(order, self.drafts[key].record):
                continue
            lines = self._merge(order, owners[key], old_lines)
            if lines is not old_lines and Counter(lines) != Counter(old_lines):
                new_lines[order.pk] = line_rows(order.pk, order.date.isoformat(), lines)
            if is_changed := _merged_values(order) != before:
                changed.append(order.with_keys())
            if is_changed or order.pk in new_lines:
                updated.add(key)
                self.changed_order = order
        self.report.updated += len(updated)
        self.report.unchanged += len(known) - len(updated)
        bulk.update(Order, MERGED_COLUMNS, changed)
        OrderLine.objects.filter(order_id__in=bulk.among(new_lines)).delete()
        bulk.insert(OrderLine, LINE_COLUMNS, [row for rows in new_lines.values() for row in rows])

    def _merge(self, order: Order, owner: Person | None, old_lines: list[Line]) -> list[Line]:
        draft = self.drafts[order.number_key]
        record = replace(draft.record, tracking_number=None) if owner and owner.erased_at else draft.record
        order.customer_id = owner.id if owner else None
        merge = Merge(order, record, partial(self.report.add_conflict, order.number))
        return merge.apply(None if record.lines is None else draft.said_lines, old_lines)


def _stored_lines(order_ids: list[int]) -> dict[int, list[Line]]:
    lines: dict[int, list[Line]] = defaultdict(list)
    rows = OrderLine.objects.filter(order_id__in=bulk.among(order_ids)).order_by("id")
    for row in rows.values_list("order_id", "product_id", "quantity", "unit_price_minor", "discount_minor"):
        lines[row[0]].append(row[1:])
    return lines
