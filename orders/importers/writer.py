"""The one place that adds or updates orders, customers, products and lines."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from django.db import transaction
from django.utils import timezone

from orders.importers import bulk
from orders.importers.batches import Turns
from orders.importers.checks import check_order
from orders.importers.order_batch import Draft, OrderBatch, draft_of
from orders.importers.products import Catalogue
from orders.importers.records import OrderRecord, ProductRecord
from orders.importers.report import Report
from orders.models import Customer, Order, OrderLine, Product, bare_number
from orders.shops import audit
from orders.shops.actor import Actor, Scope
from orders.shops.models import Shop
from orders.shops.text import fold
from orders.signals import catalogue_changed

# Orders and their lines together: a fraction of a second. Each commit rewrites much the same index pages,
# so smaller batches cost far more in all.
BATCH_ROWS = 30_000
BATCH_PRODUCTS = 500
ANALYZE_AFTER = 1_000
TABLES = (Customer, Product, Order, OrderLine)

Progress = Callable[[Report], None]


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
    analyzed_at = 0
    for records_by_key in _batches(records):
        batch, before = (
            OrderBatch(actor.shop, _drafts(records_by_key, catalogue, turns), report),
            replace(report),
        )
        with turns.transaction():
            batch.write(dry_run=dry_run)
            _audit(
                "orders.saved",
                actor,
                before,
                report,
                batch.changed_order if len(records_by_key) == 1 else None,
            )
        # The import's own look-ups would otherwise be planned for the tables as they were.
        if not dry_run and report.added >= max(ANALYZE_AFTER, analyzed_at * 8):
            bulk.refresh_statistics(*TABLES)
            analyzed_at = report.added
        if progress:
            progress(report)
    if not dry_run:
        if marks_fresh:
            mark_fresh(actor.shop)
        if report.added + report.updated >= analyzed_at + ANALYZE_AFTER:
            bulk.refresh_statistics(*TABLES)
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


def _drafts(records: dict[str, OrderRecord], catalogue: Catalogue, turns: Turns) -> dict[str, Draft]:
    products = {id(line.product): line.product for record in records.values() for line in record.lines or ()}
    if unknown := catalogue.unknown_among(products.values()):
        with turns.transaction():
            catalogue.learn(unknown)
    ids = {key: catalogue.id_of(product) for key, product in products.items()}
    return {
        key: draft_of(
            record,
            [
                (ids[id(line.product)], line.quantity, line.unit_price_minor, line.discount_minor)
                for line in record.lines or ()
            ],
        )
        for key, record in records.items()
    }
