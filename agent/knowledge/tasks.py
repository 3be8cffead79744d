import logging
import time
from contextlib import suppress
from typing import Any

from celery import shared_task
from django.db.models import F

from orders.shops.background import periodic, wake
from orders.shops.models import Shop

logger = logging.getLogger(__name__)

# A large catalogue is embedded in turns, so that payouts do not queue behind it.
TURN_SECONDS = 5
SWEEP_SECONDS = 30
SHOPS_PER_SWEEP = 100

# The imports below are late because every command loads this module, and few of them need numpy.


@shared_task
def update_search(shop_id: int) -> None:
    from agent.knowledge.embeddings import EmbeddingsUnavailable
    from agent.knowledge.vectors import embed_changes, has_changes

    shop = Shop.objects.filter(pk=shop_id).first()
    with suppress(EmbeddingsUnavailable):  # The sweep tries again.
        if shop and has_changes(shop) and embed_changes(shop, seconds=TURN_SECONDS) and has_changes(shop):
            wake(update_search, shop_id)


@periodic(SWEEP_SECONDS)
def sweep_search() -> None:
    """A change wakes its own update, and this finds the ones that were lost. Many shops take turns."""
    turns = Shop.objects.count() // SHOPS_PER_SWEEP + 1
    due = Shop.objects.alias(turn=F("pk") % turns).filter(turn=int(time.time() / SWEEP_SECONDS) % turns)
    for shop_id in due.values_list("pk", flat=True):
        wake(update_search, shop_id)


@periodic(3600)
def sweep_questions() -> None:
    from agent.knowledge.questions import forget_old_questions

    forget_old_questions()


def follow_catalogue(shop: Shop, wait: bool = False, **kwargs: Any) -> None:
    if wait:
        update_search_now(shop)
    else:
        wake(update_search, shop.pk)


def update_search_now(shop: Shop) -> None:
    """For commands, which end with search current. Without a model, it is current by words."""
    from agent.knowledge.embeddings import EmbeddingsUnavailable
    from agent.knowledge.vectors import embed_all_changes

    try:
        embed_all_changes(shop)
    except EmbeddingsUnavailable as error:
        logger.warning("%s Until then, search goes by words alone.", error)
