from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from approvals.gateways.base import Unavailable
from orders.shops.errors import Refusal


@csrf_exempt
@require_POST
def stripe_webhook(request: HttpRequest, slug: str) -> JsonResponse:
    from approvals.gateways.stripe_events import receive_event  # Stripe's SDK is slow to import.

    try:
        return JsonResponse(
            {"detail": receive_event(slug, request.body, request.headers.get("Stripe-Signature", ""))}
        )
    except Refusal as refusal:
        return JsonResponse({"detail": str(refusal)}, status=refusal.status)
    except Unavailable as outage:
        return JsonResponse({"detail": str(outage)}, status=503)
