"""The console's pages for orders, customers and products, and the owner's list of wrong column names."""

from typing import Any, ClassVar

from django.contrib import admin, messages
from django.db.models import Count, F, Q, QuerySet, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from unfold.contrib.filters.admin.datetime_filters import RangeDateFilter

from orders.lookup import values_in_use
from orders.models import (
    Customer,
    Order,
    OrderLine,
    Product,
    WrongColumn,
    bare_number,
    email_key,
    status_label,
)
from orders.ownership import set_order_email
from orders.shops.actor import OWNERS, Actor
from orders.shops.console import MenuItem, Section, site
from orders.shops.http import staff_actor
from orders.shops.model_admin import ShopAdmin
from orders.shops.money import format_money
from orders.shops.text import fold, storable

RECENT_ROWS = 20
MAX_SEARCH_WORDS = 10


def having_words(term: str, *fields: str) -> Q:
    """Every word is in one of the fields, in any order: "smith ada" finds Ada Smith."""
    words = fold(term[:200]).split()[:MAX_SEARCH_WORDS]
    return Q(*(Q(*((f"{field}__contains", word) for field in fields), _connector=Q.OR) for word in words))


def customers_matching(term: str) -> Q:
    return having_words(term, "name_key", "email_key", "region_key", "code_key") | Q(
        email_key=email_key(term)
    )


class RecordAdmin(ShopAdmin):
    """A searchable list whose rows open a page to read. Imports are what change them."""

    page_template: ClassVar[str]
    search_fields = ["pk"]  # Shows the search box; `search` does the work.
    show_facets = admin.ShowFacets.NEVER
    sortable_by: ClassVar[list[str]] = []
    ordering = ["-id"]

    def search(self, rows: QuerySet[Any], term: str, actor: Actor) -> QuerySet[Any]:
        raise NotImplementedError

    def page_context(self, record: Any, actor: Actor) -> dict[str, Any]:
        raise NotImplementedError

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        term = search_term.strip()
        return self.search(queryset, term, staff_actor(request)) if term else queryset, False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        return False

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        record = self.get_object(request, object_id)
        if record is None:
            raise Http404
        context = self.page_context(record, staff_actor(request))
        return site.render(request, self.page_template, opts=self.opts, original=record, **context)


class StatusFilter(admin.SimpleListFilter):
    title = _("status")
    parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(word, status_label(word)) for word in values_in_use(staff_actor(request).shop, "status")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Order]) -> QuerySet[Order]:
        return queryset.filter(status=storable(chosen)) if (chosen := self.value()) else queryset


class OrderAdmin(RecordAdmin):
    page_template = "orders/order.html"
    list_display = ["number", "date", "buyer", "state", "total"]
    list_filter = [StatusFilter, ("date", RangeDateFilter)]
    list_filter_submit = True
    list_select_related = ["customer"]
    ordering = ["-date", "-id"]
    sortable_by = ["date"]
    search_help_text = _("Order, name, email or tracking number")

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        return lookup in ("status", "date_from", "date_to", "customer")

    @admin.display(description=_("customer"))
    def buyer(self, order: Order) -> str:
        return str(order.customer or "")

    @admin.display(description=_("status"))
    def state(self, order: Order) -> str:
        return order.status_label

    @admin.display(description=_("total"))
    def total(self, order: Order) -> str:
        return format_money(order.total_minor, order.currency)

    def search(self, rows: QuerySet[Order], term: str, actor: Actor) -> QuerySet[Order]:
        customers, number = Customer.objects.visible_to(actor), fold(bare_number(term))
        for exact in (rows.filter(number_key=number), rows.filter(customer__in=customers.with_email(term))):
            if exact.exists():
                return exact
        by_customer = Q(customer__in=customers.filter(customers_matching(term)))
        return rows.filter(by_customer | Q(number_key__contains=number) | Q(tracking_key=fold(term)))

    def page_context(self, record: Order, actor: Actor) -> dict[str, Any]:
        lines = list(record.lines.select_related("product").order_by("id"))
        return {
            "title": _("Order %(number)s") % {"number": record.number},
            "order": record,
            "lines": lines,
            "has_discounts": any(line.discount_minor for line in lines),
        }


class CustomerAdmin(RecordAdmin):
    page_template = "orders/customer.html"
    list_display = ["known_as", "email", "region", "code"]
    search_help_text = _("Name, email, region or id")

    @admin.display(description=_("name"))
    def known_as(self, customer: Customer) -> str:
        return str(customer)

    def search(self, rows: QuerySet[Customer], term: str, actor: Actor) -> QuerySet[Customer]:
        return rows.filter(customers_matching(term))

    def page_context(self, record: Customer, actor: Actor) -> dict[str, Any]:
        orders = record.orders.order_by("-date", "-id")
        totals = (
            orders.order_by("currency")
            .values("currency")
            .annotate(
                orders=Count("id"),
                paid=Sum("paid_minor"),
                refunded=Sum(F("refunded_minor") + F("unbooked_minor")),
            )
        )
        return {
            "title": str(record),
            "customer": record,
            "orders": orders[:RECENT_ROWS],
            "totals": totals,
        }


class ProductAdmin(RecordAdmin):
    page_template = "orders/product.html"
    list_display = ["name", "category", "code"]
    search_help_text = _("Name, category or id")

    def search(self, rows: QuerySet[Product], term: str, actor: Actor) -> QuerySet[Product]:
        return rows.filter(having_words(term, "name_key", "category_key", "code_key"))

    def page_context(self, record: Product, actor: Actor) -> dict[str, Any]:
        sales = OrderLine.objects.visible_to(actor).filter(product=record).select_related("order__customer")
        return {
            "title": record.name,
            "product": record,
            "sales": sales.order_by("-date", "-order_id")[:RECENT_ROWS],
        }


@site.page("orders/order/<int:order_pk>/email/", "order_set_email")
@require_POST
def set_email(request: HttpRequest, actor: Actor, order_pk: int) -> HttpResponse:
    order = get_object_or_404(Order.objects.visible_to(actor), pk=order_pk)
    owner = set_order_email(actor=actor, order=order, email=request.POST.get("email", ""))
    messages.success(request, _("This order now belongs to %(email)s.") % {"email": owner.email})
    return redirect("admin:orders_order_change", order.pk)


@site.page("wrong-columns/", "wrong_columns", OWNERS)
def wrong_columns(request: HttpRequest, actor: Actor) -> HttpResponse:
    tried = WrongColumn.objects.visible_to(actor).order_by("-times", "name")
    return site.render(request, "orders/wrong_columns.html", title=_("Wrong column names"), tried=tried)


site.register(Order, OrderAdmin)
site.register(Customer, CustomerAdmin)
site.register(Product, ProductAdmin)
site.menu += [
    MenuItem(Section.RECORDS, _("Orders"), "receipt_long", "admin:orders_order_changelist", position=10),
    MenuItem(Section.RECORDS, _("Customers"), "group", "admin:orders_customer_changelist", position=20),
    MenuItem(Section.RECORDS, _("Products"), "inventory_2", "admin:orders_product_changelist", position=30),
    MenuItem(Section.INSIGHT, _("Wrong column names"), "spellcheck", "admin:wrong_columns", OWNERS, 90),
]
