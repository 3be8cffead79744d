from django import template

from orders.shops.models import AuditEntry
from orders.shops.money import format_money

register = template.Library()


@register.filter
def readable_details(entry: AuditEntry) -> list[tuple[str, str]]:
    """Names and values to show, with minor units as money where the entry names a currency."""
    currency, shown = entry.details.get("currency"), []
    for name, value in entry.details.items():
        if currency and name.endswith("_minor") and isinstance(value, int):
            name, value = name.removesuffix("_minor"), format_money(value, currency)
        elif isinstance(value, list):
            value = ", ".join(map(str, value))
        if value not in (None, "") and name != "currency":
            shown.append((name.replace("_", " "), str(value)))
    return shown
