"""Which rows hold which terms."""

import heapq
import math
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from agent.knowledge.synonyms import phrases_of
from agent.knowledge.words import FILLERS, content_words, indexed_terms, stems, words_of

MAX_QUERY_WORDS = 40
MIN_TYPO_LETTERS = 5  # Shorter words are one letter away from too many others.
MIN_PART_LETTERS = 4
TYPO_WEIGHT, COMPOUND_WEIGHT, SYNONYM_WEIGHT = 0.8, 0.9, 0.95
MAX_REWORDINGS = 10  # Each costs a run of the model.


@dataclass(frozen=True)
class Rewording:
    phrase: str  # what was replaced
    text: str
    rows: NDArray[np.float32]  # above 0 for those that hold the other name


class WordIndex:
    """Rows are only ever added. The owner knows which are still alive, and holds a lock around each call."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.postings: dict[str, tuple[array[int], array[float]]] = {}
        self.terms_by_initial: defaultdict[str, list[str]] = defaultdict(list)
        self.compounds_by_edge: defaultdict[str, list[str]] = defaultdict(list)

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
                if _may_be_compound(term):
                    for edge in _edges(term):
                        self.compounds_by_edge[edge].append(term)
            rows, row_weights = self.postings[term]
            rows.append(row)
            row_weights.append(weight * brevity)

    def rewordings(self, query: str, alive: NDArray[np.bool_]) -> list[Rewording]:
        """The query with one phrase at a time under another name that the shop uses, the commonest first."""
        phrases = list(phrases_of(words_of(query)[:MAX_QUERY_WORDS], self.language))
        names = [phrase for phrase, _others in phrases]
        found = (
            Rewording(phrase, " ".join([*names[:place], other, *names[place + 1 :]]), rows)
            for place, (phrase, others) in enumerate(phrases)
            for other in others
            if (rows := self._holding(other, alive)) is not None
        )
        return heapq.nlargest(MAX_REWORDINGS, found, key=lambda rewording: np.count_nonzero(rewording.rows))

    def coverage(
        self, query: str, rewordings: list[Rewording], alive: NDArray[np.bool_]
    ) -> NDArray[np.float32]:
        """For each row, the share of the query's words that it holds, with rare words counting for more."""
        covered = np.zeros(len(alive), np.float32)
        row_count, total = int(np.count_nonzero(alive)), 0.0
        for word, spellings in self._spellings(query).items():
            held = self._held(spellings, alive)
            for rewording in rewordings:
                if word in rewording.phrase.split():
                    np.maximum(held, SYNONYM_WEIGHT * rewording.rows, out=held)
            rarity = math.log(2 + row_count / max(int(np.count_nonzero(held)), 1))
            covered += rarity * held
            total += rarity
        return covered / np.float32(total or 1)

    def _holding(self, phrase: str, alive: NDArray[np.bool_]) -> NDArray[np.float32] | None:
        """For each row, the least weight with which it holds the phrase's words. None if no row has all."""
        forms = [self._forms(term) for term in stems(content_words(phrase), self.language)]
        if not forms or not all(forms):
            return None
        least: NDArray[np.float32] = np.min([self._held(terms, alive) for terms in forms], axis=0)
        return least if least.any() else None

    def _held(self, terms: dict[str, float], alive: NDArray[np.bool_]) -> NDArray[np.float32]:
        """For each row, the weight of the best of these terms that it holds."""
        held = np.zeros(len(alive), np.float32)
        for term, closeness in terms.items():
            rows, weights = map(np.array, self.postings[term])
            held[rows] = np.maximum(held[rows], weights * closeness)
        return held * alive

    def _spellings(self, query: str) -> dict[str, dict[str, float]]:
        """For each word of the query, the known terms that may stand for it."""
        words = words_of(query)[:MAX_QUERY_WORDS]
        found: dict[str, dict[str, float]] = {}
        for word, term in zip(words, stems(words, self.language), strict=True):
            if word not in FILLERS:
                found[word] = ({} if term in self.postings else self._near(word, term)) | self._forms(term)
        for pair in pairwise(words):
            [joined] = stems(["".join(pair)], self.language)
            if joined in self.postings and all(word in found and word.isalpha() for word in pair):
                for word in pair:
                    found[word][joined] = 1.0
        return found

    def _forms(self, term: str) -> dict[str, float]:
        """The term if it is known, and the known terms made with it: "doorsign" for "door" or for "sign"."""
        compounds = {
            whole: COMPOUND_WEIGHT
            for edge in _edges(term)
            for whole in self.compounds_by_edge.get(edge, [])
            if len(whole) >= len(term) + MIN_PART_LETTERS and (whole.startswith(term) or whole.endswith(term))
        }
        return compounds | ({term: 1.0} if term in self.postings else {})

    def _near(self, word: str, term: str) -> dict[str, float]:
        if len(word) < MIN_TYPO_LETTERS or not word.isalpha():
            return {}
        known = self.terms_by_initial.get(term[:1], [])
        matches = process.extract(term, known, scorer=OSA.distance, score_cutoff=1, limit=3)
        return {match: TYPO_WEIGHT for match, _distance, _position in matches}


def _may_be_compound(term: str) -> bool:
    # The stems of "sleeveless" and "sugarfree" say that the thing is absent.
    return len(term) >= 2 * MIN_PART_LETTERS and term.isalpha() and not term.endswith(("less", "fre"))


def _edges(term: str) -> set[str]:
    return {term[:MIN_PART_LETTERS], term[-MIN_PART_LETTERS:]}
