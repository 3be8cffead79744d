"""Pieces of replies, as Markdown."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal

from babel.dates import format_date
from django.utils.translation import gettext as _

from agent.builtin.desk import Order
from agent.builtin.periods import Period
from orders.models import OrderStatus
from orders.shops.money import active_locale, format_money, to_minor

NAMED_ITEMS = 3


def plain(text: str) -> str:
    """Shop or customer text that stays text, on one line."""
    escaped = re.sub(r"([\\`*_\[\]<>~|]|&(?=#?\w+;))", r"\\\1", " ".join(text.split()))
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[#+=-]))", r"\1\\", escaped)


def bold(text: str) -> str:
    return f"**{plain(text)}**"


def money(amount: Decimal, currency: str) -> str:
    return format_money(to_minor(amount, currency), currency)


def day(value: date, form: str = "long") -> str:
    return format_date(value, form, locale=active_locale())


def during(period: Period) -> str:
    days = {"first": period.first and day(period.first), "last": period.last and day(period.last)}
    if period.first is None:
        return _("up to %(last)s") % days
    if period.last is None:
        return _("since %(first)s") % days
    return (_("on %(first)s") if period.first == period.last else _("from %(first)s to %(last)s")) % days


def status_label(status: str) -> str:
    return str(OrderStatus(status).label) if status in OrderStatus.values else plain(status.capitalize())


def some_of(names: Sequence[str], most: int = NAMED_ITEMS) -> str:
    names = list(dict.fromkeys(map(plain, filter(None, names))))
    if len(names) <= most + 1:
        return ", ".join(names)
    return _("%(names)s and more") % {"names": ", ".join(names[:most])}


def numbered(entries: Iterable[str]) -> str:
    return "\n".join(f"{place}. {entry}" for place, entry in enumerate(entries, 1))


def bulleted(entries: Iterable[str]) -> str:
    return "\n".join(f"- {entry}" for entry in entries if entry)


def counted(name: str, count: int | None) -> str:
    return f"{count} × {name}" if name and (count or 1) > 1 else name


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def order_list(orders: Sequence[Order], *, tracking: bool = False) -> str:
    def entry(order: Order) -> str:
        facts = [bold(order.number), day(order.placed, "medium"), money(order.total, order.currency)]
        if order.status != OrderStatus.UNKNOWN:
            facts.append(status_label(order.status))
        if tracking and order.tracking_number:
            facts.append(_("tracking number %(number)s") % {"number": plain(order.tracking_number)})
        items = some_of([line.name for line in order.items])
        return " · ".join(facts) + (f"\n    {items}" if items else "")

    return numbered(map(entry, orders))
