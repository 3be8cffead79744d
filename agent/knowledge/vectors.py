"""Embeds what has changed and stores the vectors, from which every process fills its own index."""

import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from agent.knowledge.corpora import CORPORA, Corpus, text_to_embed
from agent.knowledge.embeddings import embed, model_id, wait_for_model
from agent.knowledge.models import SearchState
from orders.shops.actor import Actor
from orders.shops.models import Shop

BATCH_ROWS = 100


def embed_all_changes(shop: Shop) -> None:
    """Return once search is current, whichever process did the work."""
    if not any(corpus.rows(Actor.system(shop)).exists() for corpus in CORPORA):
        return
    wait_for_model()
    while has_changes(shop):
        if not embed_changes(shop, seconds=60):
            time.sleep(0.2)


def has_changes(shop: Shop) -> bool:
    return any(_unembedded(corpus, shop).exists() for corpus in CORPORA)


def embed_changes(shop: Shop, *, seconds: float) -> bool:
    """Work for about this long at most. False means that someone else is at it."""
    SearchState.objects.get_or_create(shop=shop)
    state = SearchState.objects.filter(shop=shop)
    # The lease only saves double work: storing a vector twice does no harm.
    if not state.filter(Q(leased_until=None) | Q(leased_until__lt=timezone.now())).update(**_lease()):
        return False
    deadline = time.monotonic() + seconds
    try:
        for corpus, ids in _batches(shop):
            _embed_batch(corpus, shop, ids)
            if time.monotonic() > deadline:
                break
    finally:
        state.update(leased_until=None)
    return True


def _lease() -> dict[str, Any]:
    return {"leased_until": timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)}


def _unembedded(corpus: Corpus, shop: Shop) -> QuerySet[Any]:
    rows = corpus.rows(Actor.system(shop))
    if not rows.exists():  # A shop with nothing to search never loads the model.
        return rows.none()
    is_outdated = ~Q(vector__source_updated_at=F("updated_at")) | ~Q(vector__model_id=model_id())
    return rows.filter(Q(vector=None) | is_outdated)


def _batches(shop: Shop) -> Iterator[tuple[Corpus, list[int]]]:
    for corpus in CORPORA:
        ids = list(_unembedded(corpus, shop).values_list("pk", flat=True))
        for start in range(0, len(ids), BATCH_ROWS):
            yield corpus, ids[start : start + BATCH_ROWS]


def _embed_batch(corpus: Corpus, shop: Shop, ids: list[int]) -> None:
    sources = corpus.rows(Actor.system(shop)).filter(pk__in=ids)
    rows = list(corpus.texts(sources))
    model, vectors = model_id(), embed([text_to_embed(fields) for _pk, _updated_at, *fields in rows])
    table: Any = corpus.vectors
    with transaction.atomic():
        # This update locks the state, so revisions commit in order and a reader can ask for "all after N".
        state = SearchState.objects.filter(shop=shop)
        state.update(revision=F("revision") + 1, **_lease())
        shared = {"shop": shop, "revision": state.get().revision, "model_id": model}
        # A row that is locked is being changed or deleted, and the next pass sees how that ended.
        present = set(sources.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True))
        table.objects.bulk_create(
            [
                table(source_id=pk, source_updated_at=at, numbers=vector.astype("<f4").tobytes(), **shared)
                for (pk, at, *_fields), vector in zip(rows, vectors, strict=True)
                if pk in present
            ],
            update_conflicts=True,
            unique_fields=["source"],
            update_fields=["revision", "model_id", "source_updated_at", "numbers"],
        )
