from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

from django.utils.translation import gettext as _

from orders.importers.files.cells import place, text_column
from orders.importers.files.fields import PRODUCT_FILE_FIELDS
from orders.importers.files.problems import MAX_PROBLEMS, BadFile, BadValue, quoted
from orders.importers.files.source import Source
from orders.importers.formats import PRODUCT_FORMATS
from orders.importers.products import code_of
from orders.importers.records import ProductRecord
from orders.importers.report import Report
from orders.importers.writer import save_products
from orders.shops.text import fold


class ProductFile(Source):
    noun, formats, fields = "products", PRODUCT_FORMATS, PRODUCT_FILE_FIELDS

    def _check(self) -> None:
        found = self.layout.positions.keys()
        if "product_name" not in found and not ("product_id" in found and len(found) > 1):
            raise self.layout.missing([f"{self.fields['product_name'].label} (product_name)"])
        self.summary.records = sum(1 for _record in self._records(note=True))
        if not self.summary.records:
            raise BadFile(_("The file has column names, but no products."))

    def _save(self, **how: Any) -> Report:
        return save_products(self.actor, self._records(note=False), **how)

    def _records(self, *, note: bool) -> Iterator[ProductRecord]:
        layout = self.layout
        columns = [
            (text_column(name, field), layout.positions.get(name, -1)) for name, field in self.fields.items()
        ]
        finish = layout.format.finisher(layout.keys)
        seen: dict[str, tuple[int, int]] = {}
        problems: list[str] = []
        for row_number, row in layout.rows():
            if len(problems) > MAX_PROBLEMS:
                break
            try:
                record = finish(ProductRecord(*(column[row[at]] for column, at in columns)), row)
            except BadValue as error:
                problems.append(f"{place(layout, row_number, error.field, error.cell)} {error}.")
                continue
            columns[-1][0].clear()  # Descriptions are long, and do not repeat.
            if record is None:
                continue
            key = fold(code_of(record))
            if not (key and (record.name or record.category or record.description)):
                if note:
                    self.summary.left_out.add(_("Rows that describe no product"), str(row_number))
                continue
            content = hash(astuple(record)[1:])
            first_row, first_content = seen.setdefault(key, (row_number, content))
            if first_row == row_number:
                yield record
            elif first_content != content:
                problems.append(
                    _("Rows %(one)d and %(other)d describe product %(product)s differently.")
                    % {"one": first_row, "other": row_number, "product": quoted(code_of(record))}
                )
        if problems:
            raise BadFile(*problems)
