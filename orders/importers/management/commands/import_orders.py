from argparse import ArgumentParser

from django.utils.translation import gettext as _

from orders.importers.files.order_file import OrderFile
from orders.importers.files.summary import Summary
from orders.importers.management.base import ImportCommand
from orders.shops.money import format_money


class Command(ImportCommand):
    help = "Add or update a shop's orders from a CSV or xlsx file. A bad file changes nothing."
    source = OrderFile

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--date-order", choices=["dmy", "mdy"], help="how to read a date such as 01/02/2026"
        )
        parser.add_argument("--decimal", choices=[".", ","], metavar=".|,", help="the file's decimal mark")

    def figures(self, summary: Summary) -> list[str]:
        counts = _("%(orders)s orders, %(lines)s lines, from %(first)s to %(last)s") % {
            "orders": f"{summary.records:,}",
            "lines": f"{summary.lines:,}",
            "first": summary.first_date,
            "last": summary.last_date,
        }
        return [counts] + [
            _("%(currency)s: total %(total)s, paid %(paid)s, refunded %(refunded)s")
            % {
                "currency": currency,
                "total": format_money(sums.total_minor, currency),
                "paid": format_money(sums.paid_minor, currency),
                "refunded": format_money(sums.refunded_minor, currency),
            }
            for currency, sums in sorted(summary.sums.items())
        ]
