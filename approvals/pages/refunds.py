"""Every refund, newest first."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from approvals.models import RefundRequest
from approvals.pages.review import refund_page
from approvals.pages.worklists import matching
from approvals.templatetags.refunds import status_badge
from orders.shops.console import MenuItem, Section, site
from orders.shops.http import staff_actor
from orders.shops.model_admin import ShopAdmin
from orders.shops.money import format_money
from orders.shops.text import storable

site.menu.append(
    MenuItem(
        Section.RECORDS,
        _("Refunds"),
        "currency_exchange",
        "admin:approvals_refundrequest_changelist",
        position=5,
    )
)


@admin.register(RefundRequest, site=site)
class RefundAdmin(ShopAdmin):
    list_display = ["order_number", "amount", "customer", "reason", "state", "decider", "created_at"]
    list_display_links = ["order_number", "amount"]
    list_filter = ["status", "reason", "is_automatic", "channel", "created_at"]
    list_select_related = ["customer", "decided_by__user"]
    ordering = ["-created_at", "-id"]
    sortable_by = ["created_at"]
    search_fields = ["order_number"]
    search_help_text = _("Order, customer or refund id")

    @admin.display(description=_("amount"))
    def amount(self, refund: RefundRequest) -> str:
        return format_money(refund.amount_minor, refund.currency)

    @admin.display(description=_("status"))
    def state(self, refund: RefundRequest) -> str:
        return status_badge(refund)

    @admin.display(description=_("decided by"))
    def decider(self, refund: RefundRequest) -> str:
        return str(_("Automatic") if refund.is_automatic else refund.decided_by or "")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[RefundRequest], search_term: str
    ) -> tuple[QuerySet[RefundRequest], bool]:
        text = storable(search_term).strip()[:254]
        with suppress(ValueError):
            return queryset.filter(pk=UUID(text)), False
        return (matching(queryset, staff_actor(request), text) if text else queryset), False

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        return refund_page(request, staff_actor(request), object_id)
