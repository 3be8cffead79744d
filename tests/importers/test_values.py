from datetime import date
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from babel.numbers import format_currency
from hypothesis import given
from hypothesis import strategies as st

from orders.importers.files.dates import read_date
from orders.importers.files.numbers import read_number
from orders.importers.files.problems import BadValue

NEW_YORK = ZoneInfo("America/New_York")


def never_asked(text):
    raise AssertionError(f"{text} is not ambiguous")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,234.50", "1234.5"), ("1.234,50", "1234.5"), ("1 234,5", "1234.5"), ("1'234.50", "1234.5"),
        ("1,23,456.00", "123456"), ("1,234,567", "1234567"), ("0,125", "0.125"), ("1234.567", "1234.567"),
        ("£12", "12"), ("12,50 €", "12.5"), ("USD 5.00", "5"), ("$5.00 CAD", "5"), ("Rs. 500", "500"),
        ("kr 49,-", "49"), (".5", "0.5"), ("$.50", "0.5"), ("１２．５", "12.5"), ("1.2E+03", "1200"),
        ("3 pcs", "3"), ("(12.50)", "-12.5"), ("12.50-", "-12.5"), ("−$12.50", "-12.5"),
        ("'-28.99", "-28.99"),
    ],
)  # fmt: skip
def test_numbers_are_read_as_they_are_meant(text, value):
    assert read_number(text, "", never_asked)[0] == Decimal(value)


@pytest.mark.parametrize(
    "text", ["NaN", "inf", "about 5", "5%", "1,2,3", "12 34", "1.2.3,4", "5-6", "--5", ".", "5k"]
)
def test_what_is_not_a_number_is_refused(text):
    with pytest.raises(BadValue):
        read_number(text, "", never_asked)


@given(
    st.integers(-(10**11), 10**11),
    st.sampled_from(["en_US", "de_DE", "fr_FR", "de_CH", "en_IN", "nl_NL", "sv_SE"]),
)
def test_an_amount_in_any_locale_reads_back(cents, locale):
    amount = Decimal(cents).scaleb(-2)

    assert read_number(format_currency(amount, "EUR", locale=locale), "", never_asked)[0] == amount


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-17", "2026/03/17 11:23", "17/03/2026", "3/17/26 9:05 PM", "17.03.2026", "17-Mar-26",
        "20260317", "March 17th, 2026 at 4:10 pm", "Tue, 17 Mar 2026 10:00:00 +0000", "17. März 2026",
        "mar. 17 mars 2026", "2026年3月17日", "46098", "46098.75", "1773760000", "1773760000000",
        "2026-03-17 23:59:00", "2026-03-18 02:00:00 +0100", "2026-03-18T03:59:00Z",
        "18/03/2026 1:00 am UTC", "2026-03-16 22:00 -0800",
    ],
)  # fmt: skip
def test_dates_are_read_in_the_shops_time_zone(text):
    assert read_date(text, NEW_YORK, "", never_asked) == date(2026, 3, 17)


@pytest.mark.parametrize(
    "text", ["2026-02-30", "March 2026", "13/13/2026", "17/03", "0001-01-01T00:00+09:00", "soon", "7"]
)
def test_what_is_not_a_date_is_refused(text):
    with pytest.raises(BadValue):
        read_date(text, NEW_YORK, "", never_asked)
