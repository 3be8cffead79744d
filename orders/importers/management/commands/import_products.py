from django.utils.translation import gettext as _

from orders.importers.files.product_file import ProductFile
from orders.importers.files.summary import Summary
from orders.importers.management.base import ImportCommand


class Command(ImportCommand):
    help = "Add or update a shop's products from a CSV or xlsx file. It returns once search is current."
    source = ProductFile

    def figures(self, summary: Summary) -> list[str]:
        return [_("%(count)s products") % {"count": f"{summary.records:,}"}]
