"""Cursor paging, newest first.

REST framework's own cursor holds one field and counts its way through ties, which fails once a day has more
than a thousand orders. This one holds the last row's whole position.
"""

from datetime import date
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import CharField, IntegerField, Serializer
from rest_framework.utils.urls import replace_query_param

from orders.query.spec import DEFAULT_LIMIT, MAX_LIMIT
from orders.shops.errors import Invalid


class PageParameters(Serializer[Any]):
    cursor = CharField(required=False, max_length=100)
    limit = IntegerField(default=DEFAULT_LIMIT, min_value=1)


class NewestFirst(BasePagination):
    def paginate_queryset(self, queryset: QuerySet[Any], request: Request, view: Any = None) -> list[Any]:
        given = PageParameters(data=request.query_params)
        given.is_valid(raise_exception=True)
        limit, fields = min(given.validated_data["limit"], MAX_LIMIT), ("date", *view.tie_breakers)
        if cursor := given.validated_data.get("cursor"):
            queryset = queryset.filter(_after(cursor, fields))
        rows = list(queryset.order_by(*(f"-{field}" for field in fields))[: limit + 1])
        self.next = None
        if len(rows) > limit:
            position = "_".join(str(getattr(rows[limit - 1], field)) for field in fields)
            self.next = replace_query_param(request.build_absolute_uri(), "cursor", position)
        return rows[:limit]

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.next})

    def get_paginated_response_schema(self, schema: Any) -> dict[str, Any]:
        following = {"type": "string", "nullable": True, "description": "The address of the next page."}
        properties = {"results": schema, "next": following}
        return {"type": "object", "required": list(properties), "properties": properties}

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        limit = {"type": "integer", "minimum": 1, "default": DEFAULT_LIMIT}
        return [
            {"name": "cursor", "in": "query", "description": "From `next`.", "schema": {"type": "string"}},
            {"name": "limit", "in": "query", "description": f"Clamped to {MAX_LIMIT}.", "schema": limit},
        ]


def _after(cursor: str, fields: tuple[str, ...]) -> Q:
    day, *ids = cursor.split("_")
    try:
        position = list(zip(fields, [date.fromisoformat(day), *map(int, ids)], strict=True))
    except ValueError:
        raise Invalid(_("cursor: use the address in “next” as it is.")) from None
    earlier = (Q(*position[:place], (f"{field}__lt", value)) for place, (field, value) in enumerate(position))
    # The first condition follows from the second, and is the one that an index can seek to.
    return Q(date__lte=position[0][1]) & Q(*earlier, _connector=Q.OR)
