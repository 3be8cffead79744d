"""Which rows hold which terms."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from agent.knowledge.synonyms import phrases_of
from agent.knowledge.words import FILLERS, content_words, indexed_terms, stems, words_of

MAX_QUERY_WORDS = 40
MIN_TYPO_LETTERS = 5  # Shorter words are one letter away from too many others.
TYPO_WEIGHT, SYNONYM_WEIGHT = 0.8, 0.95


class WordIndex:
    """Rows are only ever added. The owner knows which are still alive, and holds a lock around each call."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.postings: dict[str, tuple[array[int], array[float]]] = {}
        self.terms_by_initial: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, row: int, weighted_fields: Iterable[tuple[float, str]]) -> None:
        weights: dict[str, float] = {}
        for weight, text in sorted(weighted_fields):
            weights.update(dict.fromkeys(indexed_terms(text, self.language), weight))
        # Of two rows with the same words, the one that says less else is the better match.
        brevity = 1 - 0.02 * math.log1p(len(weights))
        for term, weight in weights.items():
            if term not in self.postings:
                self.postings[term] = array("i"), array("f")
                self.terms_by_initial[term[:1]].append(term)
            rows, row_weights = self.postings[term]
            rows.append(row)
            row_weights.append(weight * brevity)

    def coverage(self, query: str, alive: NDArray[np.bool_]) -> NDArray[np.float32]:
        """For each row, the share of the query's words that it holds, with rare words counting for more."""
        covered = np.zeros(len(alive), np.float32)
        row_count, total = int(np.count_nonzero(alive)), 0.0
        for spellings in self._spellings(query):
            held = np.zeros(len(alive), np.float32)
            for term, closeness in spellings.items():
                rows, weights = map(np.array, self.postings[term])
                held[rows] = np.maximum(held[rows], weights * closeness)
            held *= alive
            rarity = math.log(2 + row_count / max(int(np.count_nonzero(held)), 1))
            covered += rarity * held
            total += rarity
        return covered / np.float32(total or 1)

    def reworded(self, query: str) -> str | None:
        """The query in the shop's own names for things, if it has other names for any."""
        words = words_of(query)[:MAX_QUERY_WORDS]
        phrases = [
            max(filter(self._uses, others), key=self._uses, default=phrase)
            for phrase, others in phrases_of(words, self.language)
        ]
        return " ".join(phrases) if " ".join(phrases) != " ".join(words) else None

    def _uses(self, phrase: str) -> int:
        """How many rows hold all of its words."""
        terms = stems(content_words(phrase), self.language)
        if not terms or not all(term in self.postings for term in terms):
            return 0
        terms_held = np.bincount(np.concatenate([self.postings[term][0] for term in terms]))
        return int(np.count_nonzero(terms_held == len(terms)))

    def _spellings(self, query: str) -> list[dict[str, float]]:
        """For each word of the query, the known terms that may stand for it."""
        words = words_of(query)[:MAX_QUERY_WORDS]
        found: dict[str, dict[str, float]] = {}
        for word, term in zip(words, stems(words, self.language), strict=True):
            if word not in FILLERS:
                found[word] = {term: 1.0} if term in self.postings else self._near(word, term)
        for phrase, others in phrases_of(words, self.language):
            for term in stems(others, self.language):
                if phrase in found and term in self.postings:
                    found[phrase].setdefault(term, SYNONYM_WEIGHT)
        for pair in pairwise(words):
            [joined] = stems(["".join(pair)], self.language)
            if joined in self.postings and all(word in found and word.isalpha() for word in pair):
                for word in pair:
                    found[word][joined] = 1.0
        return list(found.values())

    def _near(self, word: str, term: str) -> dict[str, float]:
        if len(word) < MIN_TYPO_LETTERS or not word.isalpha():
            return {}
        known = self.terms_by_initial.get(term[:1], [])
        matches = process.extract(term, known, scorer=OSA.distance, score_cutoff=1, limit=3)
        return {match: TYPO_WEIGHT for match, _distance, _position in matches}
