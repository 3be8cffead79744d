"""Hands a store's page to the importer's writer, once it is clear which order each record is."""

from dataclasses import dataclass, field

from django.db import transaction
from django.utils.translation import gettext as _

from orders.importers.merging import is_same_order
from orders.importers.records import OrderRecord
from orders.importers.writer import save_orders, save_products
from orders.models import Order
from orders.shops import audit
from orders.shops.actor import Actor
from orders.shops.text import fold
from orders.stores.base import Page

MAX_REMARKS = 100


@dataclass(slots=True)
class Tally:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    products: int = 0
    remarks: dict[str, str] = field(default_factory=dict)


def save_page(actor: Actor, page: Page, tally: Tally, earlier_remarks: dict[str, str]) -> dict[str, str]:
    """Returns the remarks that now stand."""
    remarks = dict(page.unreadable)
    if page.products:
        tally.products += save_products(actor, page.products).count
    if page.orders:
        report = save_orders(actor, _matched(actor, page.orders, remarks), marks_fresh=False)
        tally.added += report.added
        tally.updated += report.updated
        tally.unchanged += report.unchanged
        remarks |= {conflict.number: conflict.message for conflict in report.conflicts}
    tally.remarks |= remarks
    read = {record.number for record in page.orders}
    standing = {number: text for number, text in earlier_remarks.items() if number not in read} | remarks
    return dict(list(standing.items())[-MAX_REMARKS:])


def _matched(actor: Actor, records: list[OrderRecord], remarks: dict[str, str]) -> list[OrderRecord]:
    keys = {fold(name) for record in records for name in (record.number, record.store_id) if name}
    orders = Order.objects.visible_to(actor).filter(number_key__in=keys)
    known = {order.number_key: order for order in orders}
    ids = {key: order.store_id for key, order in known.items() if order.store_updated_at}
    matched = []
    for record in records:
        key, store_id = fold(record.number), record.store_id or ""
        # Stores do not keep numbers unique. Merged, one order's refund could go to the other's payment.
        if ids.setdefault(key, store_id) != store_id:
            remarks[record.number] = _("Another order here has this number, so the store's was left out.")
            continue
        if key not in known and store_id in known and is_same_order(known[store_id], record):
            _renumber(actor, known[store_id], record.number)
        matched.append(record)
    return matched


@transaction.atomic
def _renumber(actor: Actor, order: Order, number: str) -> None:
    """It came under the store's id: from an export of ids, or before a plug-in had given it a number."""
    Order.objects.filter(pk=order.pk).update(number=number, number_key=fold(number))
    audit.record("order.renumbered", actor=actor, target=order, old=order.number, new=number)
