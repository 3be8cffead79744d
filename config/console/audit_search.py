"""Searching the audit log, a page at a time, without ever reading more of it than that page needs."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from django.db import connection
from django.db.models import Q, QuerySet

from orders.models import Customer, Order
from orders.shops.actor import OWNERS, Actor
from orders.shops.models import AuditEntry, Member, Shop

PAGE_SIZE = 50

# Hops along the index from one action to the next. SELECT DISTINCT would read every row.
DISTINCT_ACTIONS = """
    WITH RECURSIVE found(action) AS (
        SELECT MIN(action) FROM shops_auditentry WHERE shop_id = %(shop)s
        UNION ALL
        SELECT (SELECT MIN(action) FROM shops_auditentry WHERE shop_id = %(shop)s AND action > found.action)
        FROM found WHERE found.action IS NOT NULL
    )
    SELECT action FROM found WHERE action IS NOT NULL
"""


@dataclass(frozen=True)
class AuditSearch:
    text: str = ""
    action: str = ""
    member: Member | None = None
    since: date | None = None
    until: date | None = None
    older_than: int | None = None  # the last entry of the page before


def recorded_actions(shop: Shop) -> list[str]:
    with connection.cursor() as cursor:
        cursor.execute(DISTINCT_ACTIONS, {"shop": shop.pk})
        return [action for (action,) in cursor.fetchall()]


def search_audit_log(actor: Actor, search: AuditSearch) -> tuple[list[AuditEntry], bool]:
    """Return one page, newest first, and whether older entries follow."""
    actor.require_role(OWNERS)
    entries = _filtered(actor, search).order_by("-created_at", "-id")
    # One query for each meaning of the text: joined by OR, they could not use their indexes.
    newest = {
        place
        for meaning in (_meanings(actor, search.text) if search.text else [Q()])
        for place in entries.filter(meaning).values_list("created_at", "id")[: PAGE_SIZE + 1]
    }
    ids = [entry_id for _time, entry_id in sorted(newest, reverse=True)[:PAGE_SIZE]]
    found = AuditEntry.objects.select_related("member__user").in_bulk(ids)
    return [found[entry_id] for entry_id in ids], len(newest) > PAGE_SIZE


def about(label: str, pk: object) -> Q:
    return Q(target_type=label, target_id=str(pk))


def _filtered(actor: Actor, search: AuditSearch) -> QuerySet[AuditEntry]:
    entries = AuditEntry.objects.visible_to(actor)
    if search.older_than and (last := entries.filter(pk=search.older_than).first()):
        entries = entries.filter(created_at__lte=last.created_at)
        entries = entries.exclude(created_at=last.created_at, id__gte=last.pk)
    if search.action:
        entries = entries.filter(action=search.action)
    if search.member:
        entries = entries.filter(member=search.member)
    if search.since:
        entries = entries.filter(created_at__gte=datetime.combine(search.since, time(), actor.shop.zone))
    if search.until:
        next_day = search.until + timedelta(days=1)
        entries = entries.filter(created_at__lt=datetime.combine(next_day, time(), actor.shop.zone))
    return entries


def _meanings(actor: Actor, text: str) -> list[Q]:
    meanings = [Q(action=action) for action in recorded_actions(actor.shop) if text.lower() in action]
    if not text.isdigit():  # A number is an order's. Row ids, which are also numbers, are nobody's concern.
        meanings.append(Q(target_id=text.lower()))
    for member in Member.objects.visible_to(actor).filter(user__email=text.lower()):
        meanings += [Q(member=member), about("shops.member", member.pk)]
    for customer in Customer.objects.visible_to(actor).with_email(text):
        meanings += [Q(customer_id=customer.pk), about("orders.customer", customer.pk)]
    for order in Order.objects.visible_to(actor).numbered(text):
        meanings.append(about("orders.order", order.pk))
        meanings += [
            about("approvals.refundrequest", pk) for pk in order.refunds.values_list("pk", flat=True)
        ]
    return meanings
