from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from orders.models import Order


@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        Order.objects.filter(pk=0).exists()
    except DatabaseError:
        return JsonResponse({"detail": "The database is unreachable or not migrated."}, status=503)
    return JsonResponse({"status": "ok"})
