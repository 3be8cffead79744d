"""Days and ranges of days in a message. Customers ask about the past, so "March" is the last one."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
COUNTS = {
    "a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8,
    "nine": 9, "ten": 10, "eleven": 11, "twelve": 12,
}  # fmt: skip
COUNT = rf"\d{{1,3}}|{'|'.join(COUNTS)}"
MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
YEAR = r"(?P<year>20\d\d)"
UNIT = r"(?P<unit>day|week|month|year)s?"
AFTER_PREPOSITION = r"(?<=\bin )|(?<=since )|(?<=during )|(?<=before )|(?<=after )"
ONE_DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Period:
    """Both ends are included, and either may be open."""

    first: date | None
    last: date | None


Span = tuple[date, date]


def count_of(word: str) -> int:
    return COUNTS.get(word) or int(word)


def unit_around(day: date, unit: str) -> Span:
    if unit == "week":
        monday = day - timedelta(days=day.weekday())
        return monday, monday + timedelta(days=6)
    if unit == "month":
        return day.replace(day=1), day.replace(day=calendar.monthrange(day.year, day.month)[1])
    if unit == "year":
        return date(day.year, 1, 1), date(day.year, 12, 31)
    return day, day


def earlier_by(day: date, count: int, unit: str) -> date:
    days = count * {"day": 1, "week": 7}.get(unit, 0)
    return day - relativedelta(days=days, months=count * {"month": 1, "year": 12}.get(unit, 0))


class Calendar:
    def __init__(self, today: date, *, month_first: bool) -> None:
        self.today, self.month_first = today, month_first
        self.readers: list[tuple[str, Callable[[re.Match[str]], Span]]] = [
            (rf"{YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?", self.named),
            (r"(\d{1,2})([/.-])(\d{1,2})\2(20\d\d|\d\d)", self.numeric),
            (rf"{DAY} (?:of )?{MONTH}(?:,? {YEAR})?", self.named),
            (rf"{MONTH} (?:the )?{DAY}(?![.,]\d)(?:,? {YEAR})?", self.named),
            (rf"{MONTH},? {YEAR}", self.named),
            (rf"{MONTH} (?:of )?(?P<which>last|this) year", self.named),
            (rf"(?:(?!may)|{AFTER_PREPOSITION}|(?<=from )|(?<=and )|(?<=to )){MONTH}", self.named),
            (rf"(?:{AFTER_PREPOSITION}|(?<=orders from )){YEAR}", self.named),
            (rf"(?:(?:last|past|previous) (?P<count>{COUNT})|past|(?<=in the )last) {UNIT}", self.recent),
            (rf"(?P<count>{COUNT}) {UNIT} (?:ago|back)", self.ago),
            (r"(?P<which>this|last|previous) (?P<unit>week|month|year)", self.calendar_unit),
            (r"today|this morning|(?:the day before )?yesterday|last night", self.near),
            (rf"(?:(?<=on )|(?<=since )|(?<=from )|last )(?P<name>{'|'.join(WEEKDAYS)})", self.weekday),
        ]  # fmt: skip

    def read(self, text: str) -> tuple[Period | None, str]:
        """The period that tidied text names, and the text without it."""
        text = re.sub(  # "between 3 and 9 march" names its month once
            rf"\b(between|from) (\d\d?(?:st|nd|rd|th)?) (and|to) (\d\d?(?:st|nd|rd|th)? (?:of )?{MONTH})",
            r"\1 \2 \g<month> \3 \4",
            text,
        )
        found: list[tuple[int, Span]] = []
        rest = text
        for pattern, reader in self.readers:
            for match in re.finditer(rf"(?<![\w#/-])(?:{pattern})(?![\w/-])", rest):
                try:
                    found.append((match.start(), reader(match)))
                except (ValueError, OverflowError):  # There is no 31 February.
                    continue
                rest = rest[: match.start()] + "~" * len(match[0]) + rest[match.end() :]
        if not found:
            return None, text
        found.sort()
        return self.joined(text[: found[0][0]], [span for _at, span in found]), re.sub("~+", "~", rest)

    def joined(self, before: str, spans: list[Span]) -> Period:
        first, last = spans[0]
        if len(spans) > 1:
            end = spans[-1][1]
            if end < first and re.search(r"\b(?:between|from) (?:the )?$", before):
                return Period(min(earlier_by(first, 1, "year"), end), end)
            return Period(min(first, spans[-1][0]), max(last, end))
        word = re.search(r"\b(since|after|before|until|up to) (?:the )?$", before)
        return {
            "since": Period(first, None),
            "after": Period(last + ONE_DAY, None),
            "before": Period(None, first - ONE_DAY),
            "until": Period(None, last),
            "up to": Period(None, last),
        }.get(word[1] if word else "", Period(first, last))

    def named(self, match: re.Match[str]) -> Span:
        parts = match.groupdict()
        name, day = parts.get("month"), parts.get("day")
        month = 1 if not name else int(name) if name.isdigit() else MONTHS.index(name[:3]) + 1
        if parts.get("year"):
            year = int(parts["year"])
        elif parts.get("which"):
            year = self.today.year - (parts["which"] == "last")
        else:
            year = self.today.year - ((month, int(day or 1)) > (self.today.month, self.today.day))
        return unit_around(date(year, month, int(day or 1)), "day" if day else "month" if name else "year")

    def numeric(self, match: re.Match[str]) -> Span:
        day, month = int(match[1]), int(match[3])
        if month > 12 or (self.month_first and day <= 12):
            day, month = month, day
        return unit_around(date(2000 + int(match[4]) % 100, month, day), "day")

    def recent(self, match: re.Match[str]) -> Span:
        return earlier_by(self.today, count_of(match["count"] or "1"), match["unit"]), self.today

    def ago(self, match: re.Match[str]) -> Span:
        then = earlier_by(self.today, count_of(match["count"]), match["unit"])
        if match["unit"] == "week":  # Nobody means the very day.
            return then - 3 * ONE_DAY, then + 3 * ONE_DAY
        return unit_around(then, match["unit"])

    def calendar_unit(self, match: re.Match[str]) -> Span:
        return unit_around(earlier_by(self.today, match["which"] != "this", match["unit"]), match["unit"])

    def near(self, match: re.Match[str]) -> Span:
        days = 2 if "before" in match[0] else 1 if match[0] in ("yesterday", "last night") else 0
        return unit_around(earlier_by(self.today, days, "day"), "day")

    def weekday(self, match: re.Match[str]) -> Span:
        days = (self.today.weekday() - WEEKDAYS.index(match["name"])) % 7 or 7
        return unit_around(earlier_by(self.today, days, "day"), "day")
