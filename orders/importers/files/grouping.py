"""Brings together the rows of each order."""

import pickle
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.utils.translation import gettext as _

from orders.importers.files.cells import Column, place
from orders.importers.files.layout import Layout, NumberedRow
from orders.importers.files.problems import BadValue
from orders.importers.files.summary import Summary
from orders.models import bare_number
from orders.shops.text import fold

Group = tuple[str, list[NumberedRow]]
TOTALS_ROW = re.compile(r"\W*((grand |sub)?totals?|sum|summe|gesamt|totaal|totale)\b.*", re.IGNORECASE)


class Scattered(Exception):
    """The rows of an order are not next to each other."""


def runs(layout: Layout[Any], numbers: Column, summary: Summary, problems: list[str]) -> Iterator[Group]:
    """Neighbouring rows with the same order number, under that number's key."""
    at = {name: layout.positions.get(name, -1) for name in layout.fields}
    number_at, date_at = at["order_id"], at["order_date"]
    product_of = itemgetter(at["product_id"], at["product_name"])
    key, last_cell = "", None
    rows: list[NumberedRow] = []
    for numbered in layout.rows():
        row_number, row = numbered
        cell = row[number_at]
        if cell == last_cell and row[date_at]:
            rows.append(numbered)
            continue
        try:
            own_key = fold(bare_number(numbers[cell] or ""))
        except BadValue as error:
            problems.append(f"{place(layout, row_number, 'order_id', cell)} {error}.")
            continue
        if (own_key != key or not own_key) and not any(map(str.isdigit, row[date_at])):
            filled = [text for text in row if text.strip()]
            has_product = any(text.strip() and not TOTALS_ROW.fullmatch(text) for text in product_of(row))
            is_label = TOTALS_ROW.fullmatch(filled[0]) or (
                len(filled) == 1 and not re.fullmatch(r"\S*\d\S*", filled[0].strip())
            )
            is_summary = (is_label and filled[0] is cell) or TOTALS_ROW.fullmatch(row[date_at])
            if is_summary or (not own_key and not has_product):
                summary.left_out.add(_("Rows that hold a total or a note, not an order"), str(row_number))
                continue
            own_key = own_key or key  # Some exports name the order on its first row only.
        if not own_key:
            problems.append(
                f"{place(layout, row_number, 'order_id', '')} {_('the order number is missing.')}"
            )
            continue
        if own_key != key and rows:
            yield key, rows
            rows = []
        key, last_cell = own_key, cell if cell.strip() else None
        rows.append(numbered)
    if rows:
        yield key, rows


def if_whole(groups: Iterable[Group]) -> Iterator[Group]:
    seen = set()
    for group in groups:
        if group[0] in seen:
            raise Scattered
        seen.add(group[0])
        yield group


def gathered(groups: Iterable[Group]) -> Iterator[Group]:
    """For a file that is sorted by something else. The sorting is on disk, as the file may be large."""
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute("CREATE TABLE runs (key, position, rows)")
        scratch.executemany(
            "INSERT INTO runs VALUES (?, ?, ?)",
            ((key, rows[0][0], pickle.dumps(rows)) for key, rows in groups),
        )
        in_order = scratch.execute("SELECT key, rows FROM runs ORDER BY key, position")
        for key, parts in groupby(in_order, itemgetter(0)):
            yield key, [row for _key, rows in parts for row in pickle.loads(rows)]
