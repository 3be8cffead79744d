"""Finds the passages of a shop's articles that answer a question."""

from typing import Any

from django.conf import settings
from django.utils.encoding import iri_to_uri
from django.utils.translation import gettext as _

from agent.knowledge.corpora import PASSAGES
from agent.knowledge.index import Candidate, find_candidates
from agent.knowledge.models import Article, Passage
from agent.knowledge.questions import remember_question
from agent.knowledge.words import checked_query, words_of
from orders.shops.actor import Actor

MAX_PASSAGES = 3
CANDIDATES = 12

MEANING_WEIGHT, WORDS_WEIGHT = 0.75, 0.25
FLOOR, SURE_SCORE = 0.3, 0.47
WORDS_ALONE_WEIGHT = 0.75
LISTED_SHARE = 0.75  # of the best score


def search_help(actor: Actor, query: str, *, remember: bool = True) -> dict[str, Any]:
    """With `remember`, a customer's question that finds nothing is listed for staff."""
    query = checked_query(query)
    candidates = find_candidates(PASSAGES, actor, query, limit=CANDIDATES) if words_of(query) else []
    scores = {candidate.id: score for candidate in candidates if (score := _score(candidate)) >= FLOOR}
    passages = sorted(_readable(actor, list(scores)), key=lambda passage: (-scores[passage.pk], passage.pk))
    if not passages:
        if remember:
            remember_question(actor, query)
        note = _("No help article covers this. Say so and offer a person; do not guess the shop's policy.")
        return {"passages": [], "note": note}
    best = scores[passages[0].pk]
    output: dict[str, Any] = {
        "passages": [
            {"title": str(passage), "text": passage.text, "url": _url(passage)}
            for passage in passages[:MAX_PASSAGES]
            if scores[passage.pk] >= LISTED_SHARE * best
        ]
    }
    if best < SURE_SCORE:
        output["note"] = _("This is the nearest help. If it does not answer the question, offer a person.")
    return output


def _readable(actor: Actor, ids: list[int]) -> list[Passage]:
    # Narrowed through the articles: given both the shop and ids, SQLite walks all of the shop's passages.
    passages = list(Passage.objects.filter(pk__in=ids))
    visible = Article.objects.visible_to(actor).select_related("shop").defer("body")
    articles = visible.in_bulk({passage.article_id for passage in passages})
    readable = [passage for passage in passages if passage.article_id in articles]
    for passage in readable:
        passage.article = articles[passage.article_id]
    return readable


def _score(candidate: Candidate) -> float:
    if candidate.meaning is None:
        return WORDS_ALONE_WEIGHT * candidate.words
    return MEANING_WEIGHT * candidate.meaning + WORDS_WEIGHT * candidate.words


def _url(passage: Passage) -> str:
    return f"{settings.SITE_URL}{passage.article.get_absolute_url()}#{iri_to_uri(passage.anchor)}"
