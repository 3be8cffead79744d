"""Dates as people and spreadsheets write them. Whether day or month comes first is never guessed."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache

from babel.dates import get_day_names, get_month_names
from django.utils.translation import gettext as _

from orders.importers.files.problems import BadValue
from orders.shops.text import fold

DAY_FIRST, MONTH_FIRST = "dmy", "mdy"
MAX_CHARACTERS = 100
YEARS = range(1970, 2101)
LANGUAGES = ("en", "en_GB", "de", "fr", "es", "it", "nl", "pt", "sv", "da", "nb")
SPREADSHEET_EPOCH = date(1899, 12, 30)
_TIME = re.compile(
    r"(?:t|\b)(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d(?:[.,]\d+)?)?\s*(?:(?P<half>[ap])\.?m\.?)?\s*"
    r"(?P<utc>z|utc|gmt)?\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?\b)?(?:\s*\(.*\)|[a-z]{3,4}$)?"
)
_FILLERS = frozenset({"st", "nd", "rd", "th", "er", "of", "at", "de", "um", "à", "uhr", "年", "月", "日"})


def read_date(text: str, zone: tzinfo, told: str, settle: Callable[[str], str]) -> date:
    """The day in the shop's zone. `settle` gives the order when neither `told` nor the text does."""
    try:
        day = _read_iso(text, zone) or _read_spelt(text, zone, told, settle)
    except (ValueError, OverflowError):
        day = None
    if day and day.year in YEARS:
        return day
    if told and order_shown(text) not in (None, told):
        raise BadValue(_("is not a day-first date") if told == DAY_FIRST else _("is not a month-first date"))
    raise BadValue(_("is not a date"))


def order_shown(text: str) -> str | None:
    """The order of day and month that this date proves, if it proves one."""
    figures, words = _parts(_TIME.sub(" ", fold(text[:MAX_CHARACTERS])))
    if len(figures) == 3 and len(figures[0]) <= 2 and not words & _months().keys():
        first, second = int(figures[0]), int(figures[1])
        if min(first, second) <= 12 < max(first, second) <= 31:
            return DAY_FIRST if first > 12 else MONTH_FIRST
    return None


def _read_iso(text: str, zone: tzinfo) -> date | None:
    if text[4:5] != "-":
        return None
    try:
        moment = datetime.fromisoformat(text.replace(" +", "+").replace(" -", "-"))
    except ValueError:
        return None
    return (moment.astimezone(zone) if moment.tzinfo else moment).date()


def _read_spelt(text: str, zone: tzinfo, told: str, settle: Callable[[str], str]) -> date | None:
    if len(text) > MAX_CHARACTERS:
        return None
    plain = fold(text).lstrip("'")
    if bare := re.fullmatch(r"(\d{5,})(?:[.,]\d+)?", plain):
        return _read_count(bare[1], zone)
    plain = re.sub(r"(?<=\d)t(?=\d\d?:)", " ", plain)
    figures, words = _parts(_TIME.sub(" ", plain, count=1))
    # "mar" is March, but in three languages it is Tuesday as well.
    months = {
        _months()[word]
        for word in words
        if word in _months() and (word != "mar" or len(words & _months().keys()) == 1)
    }
    if (
        words - _months().keys() - _weekdays() - _FILLERS
        or len(months) > 1
        or len(figures) + len(months) != 3
    ):
        return None
    if months:
        day, year = figures if len(figures[0]) <= 2 else figures[::-1]
        found = date(_full_year(year), months.pop(), int(day))
    elif len(figures[0]) == 4:
        found = date(*map(int, figures))
    else:
        first, second = int(figures[0]), int(figures[1])
        order = (
            told
            or order_shown(text)
            or (settle(text) if 0 < min(first, second) < max(first, second) <= 12 else DAY_FIRST)
        )
        found = date(_full_year(figures[2]), *((second, first) if order == DAY_FIRST else (first, second)))
    return _in_zone(found, _TIME.search(plain), zone)


def _read_count(digits: str, zone: tzinfo) -> date | None:
    """A spreadsheet's day number, 20260302, or Unix time in seconds or milliseconds."""
    if len(digits) == 5:
        return SPREADSHEET_EPOCH + timedelta(days=int(digits))
    if len(digits) == 8:
        return date.fromisoformat(digits)
    return datetime.fromtimestamp(int(digits[:10]), zone).date() if len(digits) in (10, 13) else None


def _in_zone(day: date, clock: re.Match[str] | None, zone: tzinfo) -> date:
    if not clock or not (clock["utc"] or clock["sign"]):
        return day
    hour = int(clock["hour"]) % 12 + 12 * (clock["half"] == "p") if clock["half"] else int(clock["hour"])
    offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    written_in = timezone(-offset if clock["sign"] == "-" else offset) if offset else UTC
    return datetime.combine(day, time(hour, int(clock["minute"])), written_in).astimezone(zone).date()


def _parts(plain: str) -> tuple[list[str], set[str]]:
    return re.findall(r"\d+", plain), set(re.findall(r"[^\W\d_]+", plain))


def _full_year(digits: str) -> int:
    year = int(digits)
    return year + (2000 if year < 70 else 1900) if len(digits) == 2 else year


@cache
def _months() -> dict[str, int]:
    return {
        fold(name).rstrip("."): number
        for language in LANGUAGES
        for width in ("wide", "abbreviated")
        for number, name in get_month_names(width, locale=language).items()
    }


@cache
def _weekdays() -> frozenset[str]:
    return frozenset(
        word
        for language in LANGUAGES
        for width in ("wide", "abbreviated")
        for name in get_day_names(width, locale=language).values()
        for word in _parts(fold(name))[1]
    )
