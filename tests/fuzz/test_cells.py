"""A cell is read rightly or refused by name. It never crashes an import, and is never read in part."""

import csv
import io
from contextlib import suppress
from datetime import date
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from babel.dates import format_date
from babel.numbers import format_currency
from django.db import transaction
from hypothesis import given
from hypothesis import strategies as st

from orders.importers.files.dates import LANGUAGES, YEARS, order_shown, read_date
from orders.importers.files.layout import Options
from orders.importers.files.numbers import read_number
from orders.importers.files.order_file import OrderFile
from orders.importers.files.problems import BadValue
from orders.models import Order
from orders.shops.errors import Refusal
from tests.fuzz.inputs import damaged, fuzzing, soup

ZONE = ZoneInfo("Pacific/Auckland")
MONEY = soup([*".,'’ -+()$£€¥e", "E+", ",-", ".00", ",000", "USD", "kr.", "pcs", "NaN", "−"], [""])
DAYS = damaged(
    ["2026-03-02T09:15:00+01:00", "17/03/2026 9:15 pm GMT", "Tue, 3 March 2026", "46083", "1772442900", ""],
    soup([*"-/.:TZ+ ", "mar", "0001", "9999-12-31", "24:00", "+99:99", "am"], [""], most=3),
)
ROW = {
    "order_id": "1001", "order_date": "2026-03-02", "status": "shipped", "currency": "USD", "total": "24.50",
    "amount_paid": "24.50", "amount_refunded": "0", "email": "ada@example.com", "customer_name": "Ada",
    "customer_id": "7", "region": "Leeds", "product_id": "P1", "product_name": "Mug", "unit_price": "12.25",
    "quantity": "2", "tracking_number": "T1", "payment_reference": "pi_1",
}  # fmt: skip
CELLS = (
    MONEY
    | DAYS
    | soup(["", "#", '="', '"', "'", "@", "=", "JPY", "KWD", "XXX", "refunded", "1E+11"], [""], 3)
)


@fuzzing(60)
@given(MONEY, st.sampled_from(["", ".", ","]), st.sampled_from(".,"))
def test_any_text_is_a_finite_number_or_refused(text, told, settled):
    with suppress(BadValue):
        assert read_number(text, told, lambda text: settled)[0].is_finite()


@fuzzing(60)
@given(DAYS, st.sampled_from(["", "dmy", "mdy"]))
def test_any_text_is_a_likely_date_or_refused(text, told):
    assert order_shown(text) in (None, "dmy", "mdy")
    with suppress(BadValue):
        assert read_date(text, ZONE, told, lambda text: "dmy").year in YEARS


@fuzzing(40)
@given(
    st.integers(-(10**11), 10**11),
    st.sampled_from(["EUR", "GBP", "USD", "CHF"]),
    st.sampled_from([*LANGUAGES, "de_CH", "en_IN", "pl", "pt_BR", "he"]),
    st.sampled_from(["standard", "accounting"]),
)
def test_an_amount_as_any_country_prints_it_is_never_misread(minor, currency, locale, style):
    amount = Decimal(minor) / 100
    text = format_currency(amount, currency, locale=locale, format_type=style)

    with suppress(BadValue):
        assert read_number(text, "", pytest.fail)[0] == amount


@fuzzing(40)
@given(
    st.dates(date(1970, 1, 1), date(2069, 12, 31)),
    st.sampled_from([*LANGUAGES, "ja", "pl"]),
    st.sampled_from(["short", "medium", "long", "full"]),
)
def test_a_date_as_any_country_prints_it_is_never_misread(day, locale, length):
    text = format_date(day, length, locale=locale)

    with suppress(BadValue):
        assert read_date(text, ZONE, "", lambda text: "mdy" if locale == "en" else "dmy") == day


@pytest.mark.parametrize("ending", ["500", "not really"])
def test_a_long_cell_is_not_read_by_its_beginning(ending):
    with pytest.raises(BadValue):
        read_number("12" + " " * 100 + ending, "", str)
    with pytest.raises(BadValue):
        read_date("2 March 2026" + " " * 100 + ending, ZONE, "", str)


@fuzzing(30)
@given(st.lists(st.dictionaries(st.sampled_from(list(ROW)), CELLS, max_size=3), min_size=1, max_size=2))
def test_a_file_with_odd_cells_is_imported_or_refused_before_it_changes_anything(owner, changes):
    text = io.StringIO()
    csv.writer(text).writerows([ROW, *((ROW | changed).values() for changed in changes)])

    with transaction.atomic():
        try:
            with OrderFile(owner, io.BytesIO(text.getvalue().encode()), Options(), lambda row: None) as file:
                summary = file.check()
                assert file.save(dry_run=False).added == summary.records == Order.objects.count()
        except Refusal:
            assert not Order.objects.exists()
        transaction.set_rollback(True)
