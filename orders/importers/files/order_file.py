import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from typing import Any

from django.utils.translation import gettext as _

from orders.importers.customers import usable_email
from orders.importers.files.fields import ORDER_FILE_FIELDS
from orders.importers.files.grouping import Group, Scattered, gathered, if_whole, runs
from orders.importers.files.order_rows import OrderRows
from orders.importers.files.problems import MAX_PROBLEMS, BadFile, quoted
from orders.importers.files.source import Source
from orders.importers.files.spool import Spool
from orders.importers.files.summary import Summary, Sums
from orders.importers.formats import ORDER_FORMATS
from orders.importers.merging import first_amounts
from orders.importers.records import OrderRecord
from orders.importers.report import Report
from orders.importers.statuses import meaning_of
from orders.importers.writer import save_orders


class OrderFile(Source):
    noun, formats, fields = "orders", ORDER_FORMATS, ORDER_FILE_FIELDS

    def _check(self) -> None:
        self._require_columns()
        try:
            self._read(if_whole)
        except Scattered:
            self._read(gathered)
        self._note_columns()

    def _save(self, **how: Any) -> Report:
        return save_orders(self.actor, self.spool, **how)

    def _require_columns(self) -> None:
        layout = self.layout
        found = layout.positions.keys()
        needs = [
            f"{self.fields[name].label} ({name})" for name in ("order_id", "order_date") if name not in found
        ]
        if not (found & {"total", "line_total"} or found >= {"unit_price", "quantity"}):
            needs.append(_("Order total (total), or prices with quantities (unit_price, quantity)"))
        elif layout.format.always_has_total and "total" not in found:
            needs.append(f"{self.fields['total'].label} (total)")
        if needs:
            raise layout.missing(needs)

    def _read(self, group: Callable[[Iterable[Group]], Iterator[Group]]) -> None:
        summary = self.summary = Summary()
        self.spool = Spool(self.scratch)
        reader, no_email = (
            OrderRows(self.layout, self.actor.shop, summary),
            _("Orders with no email, which no customer can sign in to see"),
        )
        problems: list[str] = []
        days: set[date] = set()
        for _key, rows in group(runs(self.layout, reader.cells.column("order_id"), summary, problems)):
            # It goes on to the end all the same: the problems may only be of rows that lie apart.
            if len(problems) > MAX_PROBLEMS:
                continue
            try:
                record = reader.read(rows)
            except BadFile as error:
                problems += error.problems
                continue
            if record:
                self.spool.add(record)
                self._count(record)
                days.add(record.date)
                if not usable_email(record.email):
                    summary.notes.add(no_email, record.number)
        if problems:
            raise BadFile(*problems)
        if not days:
            raise BadFile(_("The file has column names, but no orders."), *summary.left_out.lines())
        summary.first_date, summary.last_date = min(days).isoformat(), max(days).isoformat()

    def _count(self, record: OrderRecord) -> None:
        summary, lines = self.summary, record.lines or ()
        priced = (
            []
            if record.total_minor is not None
            else [(None, line.quantity, line.unit_price_minor, line.discount_minor) for line in lines]
        )
        total, paid, refunded = first_amounts(record, meaning_of(record.status or ""), priced)
        sums = summary.sums.get(record.currency) or summary.sums.setdefault(record.currency, Sums())
        sums.total_minor += total
        sums.paid_minor += paid
        sums.refunded_minor += refunded
        summary.records += 1
        summary.lines += len(lines)
        if "." in record.number and re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+", record.number):
            summary.notes.add(
                _("Order numbers kept with a point that a spreadsheet may have added"), record.number
            )
        if paid > total or refunded > paid:
            summary.notes.add(
                _("Orders with more paid than their total, or more refunded than paid"), record.number
            )

    def _note_columns(self) -> None:
        """An unread column about money could make more refundable than should be."""
        layout = self.layout
        found, read = layout.positions.keys(), set(layout.positions.values())
        telling = [] if "amount_refunded" in found else ["refund"]
        telling += [] if "total" in found else ["discount", "total"]
        telling += [] if found & {"amount_paid", "payment_status"} else ["paid"]
        for position, key in enumerate(layout.keys):
            if position not in read and any(word in key for word in telling):
                sentence = _("Columns that were not read, but may change what can be refunded")
                self.summary.notes.add(sentence, quoted(layout.headers[position]))
