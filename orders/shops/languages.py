"""The languages that a shop can choose. Each one also decides how money and dates are written."""

from functools import cache
from pathlib import Path

import django.conf.locale
from babel import Locale, localedata
from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import to_language

from orders.shops.errors import Invalid


def languages() -> dict[str, str]:
    """Codes such as en-gb, with their own names: those with date formats, and those with a catalogue."""
    with_formats = Path(django.conf.locale.__path__[0]).glob("*/formats.py")
    catalogues = (file for folder in settings.LOCALE_PATHS for file in Path(folder).glob("*/*/django.mo"))
    locales = {file.parent.name for file in with_formats} | {file.parent.parent.name for file in catalogues}
    named = {to_language(locale): _own_name(locale) for locale in locales}
    return dict(sorted(named.items(), key=lambda item: item[1].casefold()))


def check_language(code: str) -> str:
    if (language := to_language(code)) not in languages():
        raise Invalid(_("“%(code)s” is not a language such as en, en-GB or de.") % {"code": code[:20]})
    return language


@cache
def _own_name(locale: str) -> str:
    if locale == "en":
        return "English (United States)"
    name = Locale.parse(locale).get_display_name() if localedata.exists(locale) else None
    return name or locale
