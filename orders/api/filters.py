from typing import Any

from django.db.models import QuerySet
from django_filters.filters import CharFilter, DateFilter
from django_filters.filterset import FilterSet

from orders.models import Customer, Order
from orders.shops.rest import actor_of
from orders.shops.text import fold

# Up to this many customers, sorting all their orders is quicker than walking the newest to find them.
FEW_CUSTOMERS = 200
ISO_DATE = ["%Y-%m-%d"]


class DatedFilters(FilterSet):
    date_from = DateFilter("date", "gte", input_formats=ISO_DATE, help_text="The first day.")
    date_to = DateFilter("date", "lte", input_formats=ISO_DATE, help_text="The last day.")

    def in_lower_case(self, rows: QuerySet[Any], name: str, word: str) -> QuerySet[Any]:
        return rows.filter(**{name: word.lower()})


class OrderFilters(DatedFilters):
    status = CharFilter(
        method="in_lower_case", help_text="pending, shipped, delivered, cancelled or the store's own word."
    )


class SaleFilters(DatedFilters):
    status = CharFilter("order__status", method="in_lower_case", help_text="The status of the order.")


class RegionFilters(OrderFilters):
    region = CharFilter(method="in_region", required=True, help_text="Letter case is ignored.")

    def in_region(self, orders: QuerySet[Order], name: str, region: str) -> QuerySet[Order]:
        residents = Customer.objects.visible_to(actor_of(self.request)).filter(region_key=fold(region))
        some = list(residents.values_list("pk", flat=True)[: FEW_CUSTOMERS + 1])
        if len(some) <= FEW_CUSTOMERS:
            return orders.filter(customer__in=some)
        return orders.filter(customer__region_key=fold(region))
