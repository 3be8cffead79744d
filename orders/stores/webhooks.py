"""An event only names an order to read afresh, so one that comes late, twice or never does no harm."""

import json
from contextlib import suppress
from uuid import UUID

from django.db import transaction
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from orders.shops import audit
from orders.shops.actor import Actor
from orders.shops.background import wake
from orders.shops.counters import within_rate
from orders.shops.errors import Invalid, NotFound, NotSignedIn, Refusal
from orders.stores.base import store_for
from orders.stores.models import Cue, Sync
from orders.stores.schedule import live_syncs
from orders.stores.tasks import sync_store
from orders.stores.values import is_store_id

# Anyone can post here, and the audit log cannot be trimmed.
AUDITED_REFUSALS_PER_HOUR = 20


@csrf_exempt
@require_POST
def store_webhook(request: HttpRequest, connection_id: UUID) -> JsonResponse:
    try:
        return JsonResponse({"detail": _receive(request, connection_id)})
    except Refusal as refusal:
        return JsonResponse({"detail": str(refusal)}, status=refusal.status)


def _receive(request: HttpRequest, connection_id: UUID) -> str:
    if not (sync := live_syncs().filter(pk=connection_id).first()):
        raise NotFound("No store is connected at this address.")
    store, shop = store_for(sync.connection), sync.connection.shop
    if store.is_ping(request.body):
        return "Ready."
    if not store.has_signed(request.body, request.headers.get(store.signature_header, "")):
        if within_rate(f"webhook-refused:{shop.pk}", limit=AUDITED_REFUSALS_PER_HOUR, seconds=3600):
            audit.record("webhook.refused", actor=Actor.system(shop), gateway=str(sync), refusal="signature")
        raise NotSignedIn("The signature is missing or wrong.")
    store_id = _order_named_in(request.body)
    with transaction.atomic():
        Sync.objects.filter(pk=sync.pk).update(last_event_at=timezone.now())
        Cue.objects.create(sync=sync, store_id=store_id)
        wake(sync_store, str(sync.pk))
    return "The order will be read."


def _order_named_in(body: bytes) -> str:
    with suppress(ValueError, RecursionError):
        match json.loads(body):
            case {"id": int(number) | str(number)} if is_store_id(str(number)):
                return str(number)
    raise Invalid("The body must be a JSON object with an order's id.")
