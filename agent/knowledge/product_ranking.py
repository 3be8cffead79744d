"""Orders candidate products by what neither words nor embeddings see alone."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from agent.knowledge.embeddings import Vectors, embed, model_id
from agent.knowledge.index import Candidate
from agent.knowledge.synonyms import phrases_of
from agent.knowledge.words import head_words, opposites, stems, words_of
from orders.models import Product

# Scores are on the scale of a cosine. `python -m benchmarks.search` shows what a change here does.
FLOOR = 0.4
LISTED_SHARE, RUNNER_UP_SHARE = 0.55, 0.7  # of the best score
WORDS_WEIGHT = 0.4
KIND_BONUS = 0.1
WORDS_ALONE_FLOOR = 0.35  # of the query's words
# Shares of its score that a product loses.
OTHER_KIND_LOSS = 0.5
OPPOSITE_LOSS = 0.35
REPEAT_LOSS = 0.2
# The cosines between which two words go from merely related to naming the same kind of thing.
RELATED, ALIKE = 0.5, 0.7
KINDS_EMBEDDED = 5  # Each new word costs a run of the model, so the other candidates go by spelling.

VARIANT = re.compile(r"\s*\(|\s[-–/]\s")


@dataclass(frozen=True)
class Match:
    product: Product
    score: float


def rank(query: str, candidates: list[tuple[Product, Candidate]], language: str) -> list[Match]:
    """Best first, without those below the floor."""
    head = "".join(head_words(query))
    heads = {head, *(name for _phrase, others in phrases_of([head], language) for name in others)}
    head_terms, query_words = set(stems(list(heads), language)), set(words_of(query))
    scored = []
    nearest_first = sorted(candidates, key=lambda pair: (-(pair[1].meaning or 0), pair[0].pk))
    for place, (product, candidate) in enumerate(nearest_first):
        kinds = _kinds(product)
        kind = 1.0 if head_terms.intersection(stems(kinds, language)) else 0.0
        if candidate.meaning is None:
            score, fits = candidate.words, candidate.words >= WORDS_ALONE_FLOOR
        else:
            if not kind and place < KINDS_EMBEDDED:
                kind = _likeness(head, kinds)
            # Cubed: holding every word is strong evidence, and holding a few adds little to the cosine.
            score = candidate.meaning + WORDS_WEIGHT * candidate.words**3
            fits = score + KIND_BONUS * kind * bool(product.category or product.description) >= FLOOR
        scored.append((product, score * (1 - OPPOSITE_LOSS * _is_opposite(product, query_words)), kind, fits))

    # When the best only just clears the floor, one that only just misses it is as likely to be meant.
    best_score = max((score for _product, score, _kind, fits in scored if fits), default=math.inf)
    fitting = [
        (product, score, kind)
        for product, score, kind, fits in scored
        if fits or score >= RUNNER_UP_SHARE * best_score
    ]
    # An accessory shares most of its words with the thing itself, so it yields when the shop has that thing.
    # A bare name does not say surely enough what kind of thing it is.
    best_kind = max((kind for _product, _score, kind in fitting), default=0)
    matches = [
        Match(product, score * (1 - OTHER_KIND_LOSS * bool(product.description) * (best_kind - kind)))
        for product, score, kind in fitting
        if score >= LISTED_SHARE * best_score or (kind == best_kind > 0 and product.description)
    ]
    return sorted(matches, key=lambda match: (-match.score, match.product.pk))


def varied(matches: list[Match]) -> list[Match]:
    """Lets a different product in ahead of yet another size or colour of the same one."""
    seen: Counter[str] = Counter()

    def score_after_repeats(match: Match) -> float:
        family = VARIANT.split(match.product.name_key, maxsplit=1)[0]
        seen[family] += 1
        return match.score * (1 - REPEAT_LOSS * min(seen[family] - 1, 2))

    scores = {match: score_after_repeats(match) for match in matches}
    return sorted(matches, key=lambda match: -scores[match])


def _kinds(product: Product) -> list[str]:
    kinds = head_words(product.name) + head_words(product.category, 3) + head_words(product.description, 2)
    return kinds if product.category or product.description else words_of(product.name)[:8]


def _is_opposite(product: Product, query_words: set[str]) -> bool:
    own_words = set(words_of(f"{product.name} {product.category} {product.description[:300]}"))
    return any(opposites(word) & own_words for word in query_words - own_words)


def _likeness(word: str, others: list[str]) -> float:
    model = model_id()
    cosines = (float(_word_vector(word, model) @ _word_vector(other, model)) for other in others if word)
    return min(max((max(cosines, default=0) - RELATED) / (ALIKE - RELATED), 0), 1)


@lru_cache(maxsize=10_000)
def _word_vector(word: str, model: str) -> Vectors:
    vector: Vectors = embed([word])[0]
    return vector
