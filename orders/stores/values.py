"""A store's texts, amounts and times, as the order book holds them."""

from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal

from orders.importers.records import MAX_TEXT_LENGTH
from orders.shops.money import decimals, to_minor
from orders.shops.text import storable


def text_of(value: object, limit: int = MAX_TEXT_LENGTH) -> str | None:
    """A store cannot be asked to mend a name, so what is too long is cut."""
    return storable(str(value or "")).strip()[:limit] or None


def minor_of(amount: str | int | Decimal, currency: str, rounding: str = ROUND_HALF_UP) -> int:
    """Stores keep more decimals than the currency has, above all for prices without their tax."""
    return to_minor(Decimal(amount).quantize(Decimal(1).scaleb(-decimals(currency)), rounding), currency)


def moment_of(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def utc_text(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S}"


def joined(numbers: list[object]) -> str | None:
    return text_of(", ".join(dict.fromkeys(str(number) for number in numbers if number)))


def is_store_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= 20
