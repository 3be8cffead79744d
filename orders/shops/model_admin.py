"""The base of every list and form in the console."""

from typing import Any, ClassVar

from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.functional import cached_property
from django.utils.translation import gettext as _
from unfold.admin import ModelAdmin

from orders.shops import audit
from orders.shops.actor import ALL_STAFF, Role
from orders.shops.console import site
from orders.shops.http import staff_actor

MAX_LISTED_ROWS = 2_000


class CappedPaginator(Paginator[Any]):
    """Counting every row would make a list as slow as the shop is large. Search reaches the rest."""

    template_name = "console/pagination.html"

    @property
    def is_capped(self) -> bool:
        return self.count == MAX_LISTED_ROWS

    @cached_property
    def count(self) -> int:
        rows: Any = self.object_list
        return int(rows.order_by().values("pk")[:MAX_LISTED_ROWS].count())


class ShopAdmin(ModelAdmin):
    """Narrows rows, choices and history to the actor. Read-only unless `change_roles` says otherwise."""

    view_roles: ClassVar[frozenset[Role]] = ALL_STAFF
    change_roles: ClassVar[frozenset[Role]] = frozenset()

    actions = None
    list_per_page = 50
    paginator = CappedPaginator
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: Any = super().get_queryset(request)
        narrowed: QuerySet[Any] = rows.visible_to(staff_actor(request))
        return narrowed

    def get_field_queryset(self, db: Any, db_field: Any, request: Any) -> Any:
        return db_field.related_model._default_manager.visible_to(staff_actor(request))

    def get_list_filter(self, request: HttpRequest) -> Any:
        """Django's filters on plain values use `get_queryset`; those on relations list every shop's."""
        filters = super().get_list_filter(request)
        for name in filters:
            if isinstance(name, str) and ("__" in name or self.opts.get_field(name).is_relation):
                raise TypeError(f"Filter on “{name}” with a SimpleListFilter that is narrowed to the actor.")
        return filters

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return staff_actor(request).has_role(self.view_roles)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return staff_actor(request).has_role(self.change_roles)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_change_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request)

    def log_addition(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        audit.record(f"{self.opts.model_name}.added", actor=staff_actor(request), target=obj)

    def log_change(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        audit.record(f"{self.opts.model_name}.changed", actor=staff_actor(request), target=obj)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        for row in queryset:
            audit.record(f"{self.opts.model_name}.deleted", actor=staff_actor(request), target=row)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        target = self.get_object(request, object_id)
        if target is None:
            raise Http404
        entries = audit.history(target, staff_actor(request))
        title = _("History of %(name)s") % {"name": target}
        return site.render(request, "console/history.html", title=title, entries=entries)
