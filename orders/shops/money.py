"""Money is an integer of minor units with a currency. These are the only conversions."""

from decimal import Decimal
from functools import cache

from babel import Locale, UnknownLocaleError, numbers
from django.utils.translation import get_language, to_locale
from django.utils.translation import gettext as _

from orders.shops.errors import Invalid

# Far above any order, and low enough that sums fit a 64-bit column.
MAX_AMOUNT = Decimal(10) ** 12


@cache
def decimals(currency: str) -> int:
    return numbers.get_currency_precision(currency)


def check_currency(code: str) -> str:
    if not numbers.is_currency(code.upper()):
        raise Invalid(_("“%(code)s” is not a currency code such as GBP, EUR or USD.") % {"code": code[:20]})
    return code.upper()


def to_minor(amount: Decimal, currency: str) -> int:
    """Never rounds: an amount finer than the currency is refused."""
    if not amount.is_finite() or amount.copy_abs() >= MAX_AMOUNT:
        raise Invalid(_("The amount is too large or not a number."))
    exact = amount.quantize(Decimal(1).scaleb(-decimals(currency)))
    if exact != amount:
        raise Invalid(
            _("The amount has too many decimals: %(currency)s has %(decimals)d.")
            % {"currency": currency, "decimals": decimals(currency)}
        )
    return int(exact.scaleb(decimals(currency)))


def to_decimal(minor: int, currency: str) -> Decimal:
    return Decimal(minor).scaleb(-decimals(currency))


def to_text(minor: int, currency: str) -> str:
    """The form for JSON and files, such as 12.50."""
    return f"{to_decimal(minor, currency):f}"


def format_money(minor: int, currency: str) -> str:
    """The form for people, in the active language, such as £12.50."""
    return numbers.format_currency(to_decimal(minor, currency), currency, locale=active_locale())


def active_locale() -> Locale:
    return _locale(get_language() or "en")


@cache
def _locale(language: str) -> Locale:
    try:
        return Locale.parse(to_locale(language))
    except (UnknownLocaleError, ValueError):
        return Locale("en")
