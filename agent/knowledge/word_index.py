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

from agent.knowledge.words import FILLERS, indexed_terms, stems, words_of

MAX_QUERY_WORDS = 40
MIN_TYPO_LETTERS = 5  # Shorter words are one letter away from too many others.
TYPO_WEIGHT = 0.8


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
            rarity = math.log(2 + row_count / max(np.count_nonzero(held), 1))
            covered += rarity * held
            total += rarity
        return covered / np.float32(total or 1)

    def _spellings(self, query: str) -> list[dict[str, float]]:
        """For each word of the query, the known terms that may stand for it."""
        words = words_of(query)[:MAX_QUERY_WORDS]
        found: dict[str, dict[str, float]] = {}
        for word, term in zip(words, stems(words, self.language), strict=True):
            if word not in FILLERS:
                found[word] = {term: 1.0} if term in self.postings else self._near(word, term)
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
