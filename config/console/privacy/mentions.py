"""Recognising a customer in text that is not filed under them, such as a staff chat with the analyst."""

import re
from collections.abc import Callable

from orders.models import Customer
from orders.shops.text import fold

JSON_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])?")
# Stores also put words such as "pending" in that column.
TRACKING_NUMBER = re.compile(r"(?=.*\d).{8,}")


def mention_test(customer: Customer) -> Callable[[object], bool]:
    tracking = customer.orders.values_list("tracking_key", flat=True).distinct()
    exact = [fold(customer.email), *filter(TRACKING_NUMBER.fullmatch, tracking)]
    patterns = [re.escape(text) for text in exact if text]
    words = re.findall(r"\w+", fold(customer.name))
    if len(words) > 1:
        patterns.append(r"\W+".join(words))
    elif words:
        # One word, such as May, is only a name where a query's answer says that it is.
        patterns.append(rf'customer_name": ?"\W*{words[0]}\W*"')
    if not patterns:
        return lambda text: False
    found = re.compile(rf"(?<![a-z0-9])(?:{'|'.join(patterns)})(?![a-z0-9])").search
    return lambda text: bool(found(fold(JSON_ESCAPE.sub(_unescape, str(text)))))


def _unescape(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else " " * (escape[0][-1] != "\\")
