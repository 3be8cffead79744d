"""The one place that adds or updates orders, customers, products and lines."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from operator import attrgetter

from django.db import connection, transaction
from django.utils import timezone

from orders.importers import bulk
from orders.importers.batches import Turns
from orders.importers.checks import check_order
from orders.importers.customers import People, Person, identity_of
from orders.importers.lines import LINE_COLUMNS, Line, line_rows, with_discounts_shared
from orders.importers.merging import MERGED_COLUMNS, Merge, first_amounts, is_same_order
from orders.importers.products import Catalogue
from orders.importers.records import OrderRecord, ProductRecord
from orders.importers.report import Report
from orders.importers.statuses import meaning_of
from orders.models import Customer, Order, OrderLine, Product, bare_number
from orders.shops import audit
from orders.shops.actor import Actor, Scope
from orders.shops.models import Shop
from orders.shops.text import fold
from orders.signals import catalogue_changed

BATCH_ROWS = 4_000  # orders and their lines together
BATCH_PRODUCTS = 500
ANALYZE_AFTER = 1_000
NEW_ORDER_COLUMNS = (
    "id", "shop_id", "customer_id", "number", "number_key", "date", "status", "currency",
    "total_minor", "paid_minor", "refunded_minor", "is_disputed", "payment_reference", "tracking_number",
    "tracking_key", "store_id", "store_updated_at", "customer_is_pinned", "paid_is_pinned", "unbooked_minor",
)  # fmt: skip

Progress = Callable[[Report], None]
_merged_values = attrgetter(*MERGED_COLUMNS)
_mention = attrgetter("product.code", "product.name", "product.category")


def save_orders(
    actor: Actor,
    records: Iterable[OrderRecord],
    *,
    marks_fresh: bool = True,
    wait: bool = False,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Commit whole orders in short batches. Saving the same records again changes nothing.

    `marks_fresh=False` is for re-reading a few orders, which says nothing about the rest of the shop.
    With `wait`, product search is current on return. `progress` is called between batches.
    """
    actor.require_scope(Scope.IMPORT)
    report, catalogue, turns = Report(), Catalogue(actor.shop), Turns(actor.shop, dry_run=dry_run)
    for records_by_key in _batches(records):
        batch = _Batch(actor, records_by_key, catalogue, report)
        with turns.transaction():
            batch.write(dry_run=dry_run)
        if dry_run:
            catalogue.ids.clear()  # Those that it added were rolled back.
        if progress:
            progress(report)
    if not dry_run:
        if marks_fresh:
            mark_fresh(actor.shop)
        if report.added + report.updated >= ANALYZE_AFTER:
            bulk.refresh_statistics(Customer, Product, Order, OrderLine)
        _announce(catalogue, wait=wait)
    return report


def save_products(
    actor: Actor,
    records: Iterable[ProductRecord],
    *,
    wait: bool = False,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Report:
    actor.require_scope(Scope.IMPORT)
    report, catalogue, turns = Report(), Catalogue(actor.shop), Turns(actor.shop, dry_run=dry_run)
    remaining = iter(records)
    while batch := list(islice(remaining, BATCH_PRODUCTS)):
        before = replace(report)
        with turns.transaction():
            catalogue.save(batch, report, overwrite=True)
            _audit("products.saved", actor, before, report)
        if progress:
            progress(report)
    if not dry_run:
        if report.added >= ANALYZE_AFTER:
            bulk.refresh_statistics(Product)
        _announce(catalogue, wait=wait)
    return report


def mark_fresh(shop: Shop) -> None:
    shop.orders_updated_at = timezone.now()
    Shop.objects.filter(pk=shop.pk).update(orders_updated_at=shop.orders_updated_at)


def _announce(catalogue: Catalogue, *, wait: bool) -> None:
    # Whoever waits may be finishing a killed import, whose products are saved but not yet searchable.
    if catalogue.changed or wait:
        send = partial(catalogue_changed.send, Product, shop=catalogue.shop, wait=wait)
        transaction.on_commit(lambda: send(), robust=not wait)


def _audit(action: str, actor: Actor, before: Report, after: Report, target: Order | None = None) -> None:
    added, updated = after.added - before.added, after.updated - before.updated
    if added or updated:
        audit.record(action, actor=actor, target=target, added=added, updated=updated)


def _batches(records: Iterable[OrderRecord]) -> Iterator[dict[str, OrderRecord]]:
    batch: dict[str, OrderRecord] = {}
    rows = 0
    for record in records:
        record.number = bare_number(record.number)
        check_order(record)
        key = fold(record.number)
        if rows >= BATCH_ROWS or key in batch:
            yield batch
            batch, rows = {}, 0
        batch[key] = record
        rows += 1 + len(record.lines or ())
    if batch:
        yield batch


class _Batch:
    """All that needs no lock is done on creation, before the transaction."""

    def __init__(
        self, actor: Actor, records: dict[str, OrderRecord], catalogue: Catalogue, report: Report
    ) -> None:
        self.actor, self.records, self.catalogue, self.report = actor, records, catalogue, report
        self.identities = {key: identity_of(record) for key, record in records.items()}
        self.mentions = dict.fromkeys(
            _mention(line) for record in records.values() for line in record.lines or ()
        )

    def write(self, *, dry_run: bool) -> None:
        shop, before = self.actor.shop, replace(self.report)
        self.catalogue.learn(self.mentions)
        owner_ids = dict(
            Order.objects.filter(shop=shop, number_key__in=self.records).values_list("id", "customer_id")
        )
        people = People(shop, list(self.identities.values()), filter(None, owner_ids.values()))
        # Under this lock no payout can raise the refunded figure between our reading and writing it.
        locked = Order.objects.select_for_update(no_key=True).filter(pk__in=owner_ids).order_by("pk")
        known = {order.number_key: order for order in locked}
        people.load_ids({order.customer_id for order in known.values() if order.customer_id})
        owners = {
            key: people.owner_of(record, key, self.identities[key], known.get(key), self.report)
            for key, record in self.records.items()
        }
        people.save()
        self._update(known, owners, people)
        new_keys = [key for key in self.records if key not in known]
        self.report.added += len(new_keys)
        if not dry_run:
            self._insert(new_keys, owners)
            people.remove_replaced_guests()
            only = next(iter(known.values())) if known and len(self.records) == 1 else None
            _audit("orders.saved", self.actor, before, self.report, only)

    def _lines_of(self, record: OrderRecord) -> list[Line]:
        ids = self.catalogue.ids
        return [
            (ids[_mention(line)], line.quantity, line.unit_price_minor, line.discount_minor)
            for line in record.lines or ()
        ]

    def _insert(self, keys: list[str], owners: dict[str, Person | None]) -> None:
        orders, all_lines, shop_id = [], [], self.actor.shop.pk
        adapt_time = connection.ops.adapt_datetimefield_value
        for key, pk in zip(keys, bulk.reserve_ids(Order, len(keys)), strict=True):
            record, owner = self.records[key], owners[key]
            meaning, lines, day = (
                meaning_of(record.status or ""),
                self._lines_of(record),
                record.date.isoformat(),
            )
            total, paid, refunded = first_amounts(record, meaning, lines)
            tracking = "" if owner and owner.erased_at else record.tracking_number or ""
            orders.append((
                pk, shop_id, owner and owner.id, record.number, key, day, meaning.status,
                record.currency, total, paid, refunded, bool(record.is_disputed),
                record.payment_reference or "", tracking, tracking and fold(tracking), record.store_id or "",
                record.store_updated_at and adapt_time(record.store_updated_at), False, False, 0,
            ))  # fmt: skip
            all_lines += line_rows(pk, day, with_discounts_shared(lines, record.discount_minor, total))
        bulk.insert(Order, NEW_ORDER_COLUMNS, orders)
        bulk.insert(OrderLine, LINE_COLUMNS, all_lines)

    def _update(self, known: dict[str, Order], owners: dict[str, Person | None], people: People) -> None:
        stored_lines = _stored_lines([order.pk for order in known.values()])
        changed, new_lines = [], {}
        for key, order in known.items():
            record, owner, before = self.records[key], owners[key], _merged_values(order)
            if key in people.contested and not is_same_order(order, record):
                # Perhaps another's order under the same number, whose items this customer must not see.
                self.report.unchanged += 1
                continue
            if owner and owner.erased_at:  # A tracking number leads to an address.
                record = replace(record, tracking_number=None)
            merge = Merge(order, record, partial(self.report.add_conflict, order.number))
            lines = merge.apply(
                None if record.lines is None else self._lines_of(record), stored_lines[order.pk]
            )
            order.customer_id = owner.id if owner else None
            if lines is not stored_lines[order.pk] and Counter(lines) != Counter(stored_lines[order.pk]):
                new_lines[order.pk] = line_rows(order.pk, order.date.isoformat(), lines)
            if is_changed := _merged_values(order) != before:
                changed.append(order.with_keys())
            if is_changed or order.pk in new_lines or people.was_changed_by(self.records[key], owner):
                self.report.updated += 1
            else:
                self.report.unchanged += 1
        bulk.update(Order, MERGED_COLUMNS, changed)
        if new_lines:
            OrderLine.objects.filter(order_id__in=new_lines).delete()
            bulk.insert(
                OrderLine,
                LINE_COLUMNS,
                [row for rows in new_lines.values() for row in rows],
            )


def _stored_lines(order_ids: list[int]) -> dict[int, list[Line]]:
    lines: dict[int, list[Line]] = defaultdict(list)
    rows = OrderLine.objects.filter(order_id__in=order_ids).order_by("id")
    for row in rows.values_list("order_id", "product_id", "quantity", "unit_price_minor", "discount_minor"):
        lines[row[0]].append(row[1:])
    return lines
