from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from orders.models import OrderView


@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        OrderView.objects.filter(order_pk=0).exists()  # The view is installed last, after all migrations.
    except DatabaseError:
        return JsonResponse({"detail": "The database is unreachable or not migrated."}, status=503)
    return JsonResponse({"status": "ok"})
