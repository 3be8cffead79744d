"""Questions that no article answered, kept so that staff can see what to write."""

import hashlib
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Max, Min, QuerySet
from django.utils import timezone

from agent.knowledge.models import UnansweredQuestion
from agent.knowledge.words import content_words, stems
from orders.shops import audit
from orders.shops.actor import ALL_STAFF, Actor
from orders.shops.counters import within_rate
from orders.shops.models import Shop

MAX_QUESTION_CHARACTERS = 300
QUESTIONS_PER_HOUR = 20
KEPT_DAYS = 90


def remember_question(actor: Actor, question: str) -> None:
    terms = sorted(set(stems(content_words(question), actor.shop.language)))
    if actor.sees_whole_shop or not terms:
        return
    if not within_rate(f"question:{actor.shop.pk}:{actor.key}", limit=QUESTIONS_PER_HOUR, seconds=3600):
        return
    row = UnansweredQuestion(
        shop=actor.shop,
        customer_id=actor.customer_id,
        asker=actor.key,
        text=question[:MAX_QUESTION_CHARACTERS],
        topic=hashlib.sha256(" ".join(terms).encode()).hexdigest()[:32],
    )
    UnansweredQuestion.objects.bulk_create(
        [row], update_conflicts=True, unique_fields=["shop", "topic", "asker"], update_fields=["asked_at"]
    )


def open_topics(actor: Actor) -> QuerySet[Any, Any]:
    """Those that most people asked about come first."""
    topics = UnansweredQuestion.objects.visible_to(actor).values("topic")
    counted = topics.annotate(question=Min("text"), people=Count("pk"), last_asked_at=Max("asked_at"))
    return counted.order_by("-people", "-last_asked_at", "topic")


def close_topic(*, actor: Actor, topic: str) -> None:
    actor.require_role(ALL_STAFF)
    with transaction.atomic():
        count, _by_model = UnansweredQuestion.objects.visible_to(actor).filter(topic=topic).delete()
        if count:
            audit.record("question.closed", actor=actor, people=count)


def forget_old_questions() -> None:
    """They are pieces of conversations, so they never outlive those."""
    for kept_for in Shop.objects.values_list("conversation_retention_days", flat=True).distinct():
        cutoff = timezone.now() - timedelta(days=min(kept_for or KEPT_DAYS, KEPT_DAYS))
        UnansweredQuestion.objects.filter(
            shop__conversation_retention_days=kept_for, asked_at__lt=cutoff
        ).delete()
