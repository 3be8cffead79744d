"""Finds products from the way that people describe them."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.utils.translation import gettext as _

from agent.knowledge.corpora import PRODUCTS
from agent.knowledge.embeddings import Vectors, embed, model_id
from agent.knowledge.index import Candidate, find_candidates
from agent.knowledge.words import FILLERS, checked_query, head_word, stems, words_of
from orders.models import OrderLine, Product
from orders.shops.actor import Actor
from orders.shops.text import fold

MAX_PRODUCTS = 8
CANDIDATES = 24
DESCRIPTION_CHARACTERS = 200

MEANING_WEIGHT, WORDS_WEIGHT, KIND_WEIGHT = 0.55, 0.25, 0.2
FLOOR = 0.25
# Without a vector, a product must hold about half of the query's words.
WORDS_ALONE_WEIGHT, WORDS_ALONE_FLOOR = 0.6, 0.33
# Shares of the best score.
CLOSE_SHARE, LISTED_SHARE = 0.85, 0.6

# What surrounds a description, as in "show me orders for … that I bought".
FRAMING = FILLERS | {"bought", "buy", "find", "order", "ordered", "orders", "purchased", "sell", "search"}


@dataclass(frozen=True)
class Match:
    product: Product
    score: float


def search_products(actor: Actor, query: str) -> dict[str, Any]:
    query = checked_query(query)
    bought = _bought_ids(actor)
    matches = _by_code(actor, query) or _by_description(actor, _without_framing(query), bought)
    if not matches:
        return {"products": [], "note": _("No product in the catalogue fits that description.")}

    best = matches[0].score
    close = {match.product.pk for match in matches if match.score >= CLOSE_SHARE * best}
    fitting = [match.product for match in matches if match.score >= LISTED_SHARE * best]
    # What the customer bought is most likely what they mean, so a long list never pushes it out.
    kept = sorted(fitting, key=lambda product: product != fitting[0] and product.pk not in bought)
    listed = [product for product in fitting if product in kept[:MAX_PRODUCTS]]
    output: dict[str, Any] = {
        "products": [
            {
                "product_id": product.code,
                "product_name": product.name,
                "category": product.category,
                "description": _shortened(product.description),
                "bought": product.pk in bought,
                "close_match": product.pk in close,
            }
            for product in listed
        ]
    }
    if close - {product.pk for product in listed}:
        output["note"] = _("More products fit about as well. A detail would narrow them down.")
    return output


def _shortened(description: str) -> str:
    if len(description) <= DESCRIPTION_CHARACTERS:
        return description
    return description[:DESCRIPTION_CHARACTERS].rsplit(maxsplit=1)[0] + "…"


def _bought_ids(actor: Actor) -> set[int]:
    if actor.customer_id is None:
        return set()
    return set(OrderLine.objects.visible_to(actor).exclude(product=None).values_list("product_id", flat=True))


def _by_code(actor: Actor, query: str) -> list[Match]:
    # A code of letters alone may be an ordinary word, such as LAMP in a shop with ten lamps.
    if query.isalpha():
        return []
    return [Match(product, 1) for product in Product.objects.visible_to(actor).filter(code_key=fold(query))]


def _without_framing(query: str) -> str:
    pieces = query.split()
    telling = [place for place, piece in enumerate(pieces) if not FRAMING.issuperset(words_of(piece))]
    return " ".join(pieces[telling[0] : telling[-1] + 1]) if telling else ""


def _by_description(actor: Actor, query: str, bought: set[int]) -> list[Match]:
    if not query:
        return []
    found = {c.id: c for c in find_candidates(PRODUCTS, actor, query, limit=CANDIDATES, favoured=bought)}
    head = head_word(query)
    matches = [
        Match(product, score)
        for product in Product.objects.visible_to(actor).filter(pk__in=found)
        if (score := _score(found[product.pk], product, head, actor.shop.language))
    ]
    return sorted(matches, key=lambda match: (-match.score, match.product.pk))


def _score(candidate: Candidate, product: Product, head: str, language: str) -> float:
    """Zero below the floor. "Kind" tells a thing from its accessories, which share most of its words."""
    kinds = list(filter(None, map(head_word, (product.name, product.category, product.description))))
    same_kind = stems([head], language)[0] in stems(kinds, language)
    if candidate.meaning is None:
        score = WORDS_ALONE_WEIGHT * candidate.words + KIND_WEIGHT * same_kind
        return score if candidate.words >= WORDS_ALONE_FLOOR else 0
    kind = 1 if same_kind else max((_likeness(head, kind) for kind in kinds if head), default=0)
    score = MEANING_WEIGHT * candidate.meaning + WORDS_WEIGHT * candidate.words + KIND_WEIGHT * kind
    return score if score >= FLOOR else 0


def _likeness(word: str, other: str) -> float:
    model = model_id()
    return float(_word_vector(word, model) @ _word_vector(other, model))


@lru_cache(maxsize=10_000)
def _word_vector(word: str, model: str) -> Vectors:
    vector: Vectors = embed([word])[0]
    return vector
