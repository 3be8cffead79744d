"""Counts the column names that queries tried in vain, for the owner to see."""

import logging
import re

from django.db.models import F
from django.utils import timezone

from orders.models import WrongColumn
from orders.shops.models import Shop

logger = logging.getLogger(__name__)

MAX_NAMES = 500
# Stands for names past that number, and for text that is no name and might be about a person.
OTHER = "…"


def record_wrong_column(shop: Shop, name: str, suggestion: str) -> None:
    counts = WrongColumn.objects.filter(shop=shop)
    is_name = re.fullmatch(r"[\w.*()-]{1,60}", name)
    if not is_name or (counts.count() >= MAX_NAMES and not counts.filter(name=name).exists()):
        name, suggestion = OTHER, ""
    logger.info("A query in shop %s asked for the unknown column %s", shop.slug, name)
    row, is_new = WrongColumn.objects.get_or_create(shop=shop, name=name, defaults={"suggestion": suggestion})
    if not is_new:
        counts.filter(pk=row.pk).update(times=F("times") + 1, last_tried_at=timezone.now())
