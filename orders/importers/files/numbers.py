"""Numbers as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from babel import numbers
from django.utils.translation import gettext as _

from orders.importers.files.problems import BadValue
from orders.importers.files.tables import StoredNumber

MAX_CHARACTERS = 100
# Signs that name one currency, and signs that several share. All are in lower case.
OWN_SIGNS = {
    "£": "GBP", "€": "EUR", "₹": "INR", "₩": "KRW", "₪": "ILS", "₫": "VND", "₺": "TRY", "₽": "RUB",
    "฿": "THB", "₴": "UAH", "₦": "NGN", "₱": "PHP", "৳": "BDT", "zł": "PLN", "kč": "CZK", "ft": "HUF",
    "lei": "RON", "r$": "BRL", "us$": "USD", "ca$": "CAD", "c$": "CAD", "a$": "AUD", "au$": "AUD",
    "nz$": "NZD", "hk$": "HKD", "s$": "SGD", "mx$": "MXN", "fr": "CHF", "r": "ZAR", "rm": "MYR",
    "rp": "IDR", "円": "JPY",
}  # fmt: skip
SHARED_SIGNS = {
    "$": "USD CAD AUD NZD MXN SGD HKD TWD ARS CLP COP UYU DOP JMD TTD BRL XCD FJD BBD BSD BZD NAD",
    "¥": "JPY CNY",
    "kr": "SEK NOK DKK ISK",
    "rs": "INR PKR LKR NPR MUR",
}
_SHAPE = re.compile(r"([^\d.,]*(?:(?<=[a-z])\.)?[^\d.,]*)([\d.,](?:[\d.,' ’]*\d)?)([^\d]*)")
_GROUPED = re.compile(r"\d*|[1-9]\d{0,2}(?:_\d{3})+|[1-9]\d?(?:_\d\d)+_\d{3}")  # The last is India's way.
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_EXPONENT = re.compile(r"-?\d([.,]\d+)?[eE][-+]?\d\d?")
_COUNTING_WORDS = {"x", "×", "pc", "pcs", "ea", "unit", "units", "item", "items"}


class Written(NamedTuple):
    digits: str  # with their separators
    is_negative: bool
    mark: str  # the sign or word beside them


def is_currency_mark(mark: str) -> bool:
    return mark in SHARED_SIGNS or currency_named(mark) is not None


@cache
def _codes() -> frozenset[str]:
    return frozenset(numbers.list_currencies())


def currency_named(mark: str) -> str | None:
    return OWN_SIGNS.get(mark) or (mark.upper() if mark.upper() in _codes() else None)


def mark_fits(mark: str, currency: str) -> bool:
    return currency in SHARED_SIGNS.get(mark, "").split() or currency_named(mark) == currency


def take_apart(text: str) -> Written | None:
    """Splits "(£1,234.50)", "1 234,50- €" and the like."""
    if len(text) > MAX_CHARACTERS:
        return None
    plain = unicodedata.normalize("NFKC", text).lower().replace("−", "-").replace("–", "-")
    match = _SHAPE.fullmatch(plain.strip().lstrip("'").removesuffix(",-").removesuffix(".-"))
    if not match or not any(map(str.isdigit, match[2])):
        return None
    before, digits, after = match.groups()
    around = before + " " + after
    marks = re.sub(r"[-+().\u200b-\u200f]", " ", around).split()
    if len(marks) == 2 and mark_fits(marks[0], marks[1].upper()):  # "$5.00 CAD"
        marks = marks[1:]
    mark = " ".join(marks)
    if around.count("-") > 1 or (mark and mark not in _COUNTING_WORDS and not is_currency_mark(mark)):
        return None
    return Written(digits, "-" in around or ("(" in before and ")" in after), mark)


def decimal_mark_shown(digits: str) -> str | None:
    """The decimal mark that these digits prove their writer to use, if they prove one."""
    marks = [mark for mark in digits if mark in ".,"]
    if not marks or _EITHER_WAY.fullmatch(digits):
        return None
    if len(marks) > 1 and len(set(marks)) == 1:
        return "." if marks[0] == "," else ","
    return marks[-1]


def read_number(text: str, told: str, settle: Callable[[str], str]) -> tuple[Decimal, str]:
    """The value and its sign or word. `settle` gives the decimal mark if `told` and the text do not."""
    if type(text) is StoredNumber and re.fullmatch(r"-?\d+(\.\d+)?", text):
        return Decimal(text), ""
    if _EXPONENT.fullmatch(text):
        return Decimal(text.replace(",", ".")), ""
    written = take_apart(text)
    if written is None:
        raise BadValue(_("is not a number"))
    digits = written.digits
    point = told or (settle(text) if _EITHER_WAY.fullmatch(digits) else decimal_mark_shown(digits) or ".")
    whole, _point, fraction = digits.partition(point)
    whole = re.sub(r"[.,' ’]", "_", whole)
    if not _GROUPED.fullmatch(whole) or (fraction and not fraction.isdecimal()):
        if told:
            raise BadValue(_("is not a number whose decimal mark is “%(mark)s”") % {"mark": told})
        raise BadValue(_("is not a number"))
    value = Decimal(f"{whole.replace('_', '') or 0}.{fraction or 0}")
    return -value if written.is_negative else value, written.mark
