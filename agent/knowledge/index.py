"""Each process's copy of a shop's words and vectors. Every search first catches up with the database.

The copy only proposes ids. Callers read those rows through `visible_to`, so a stale copy cannot leak.
"""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from django.db.models import F, QuerySet
from numpy.typing import NDArray

from agent.knowledge.corpora import CORPORA, Corpus, text_to_embed
from agent.knowledge.embeddings import EmbeddingsUnavailable, Vectors, embed, model_id
from agent.knowledge.models import SearchState
from agent.knowledge.word_index import Rewording, WordIndex
from orders.shops.actor import Actor
from orders.shops.models import Shop

MAX_ROWS_IN_MEMORY = 500_000
MAX_INDEXES = 2_000
SHOPS_LOADED_AT_START = 20
# A search embeds this much itself, so that an edit counts at once. More is left to the worker.
MAX_ROWS_EMBEDDED_IN_SEARCH = 32
IDS_PER_QUERY = 500
SHORTLIST = 300  # rows that are compared with other wordings of the query
GAIN_SHARE = 0.7  # Another name is less sure than the query's own.


@dataclass(frozen=True)
class Candidate:
    id: int
    words: float  # the share of the query's words that it holds
    meaning: float | None  # the cosine, or None without a vector


def find_candidates(
    corpus: Corpus, actor: Actor, query: str, *, limit: int, favoured: Collection[int] = ()
) -> list[Candidate]:
    """The best rows by words and meaning, and beside them the best of the `favoured` ids."""
    try:
        model = model_id()
    except EmbeddingsUnavailable:
        model = ""
    index = _index_for(corpus, actor, model)
    with index.lock:
        index.catch_up(actor)
        count = len(index.ids)
        ids, alive, has_vector = index.ids, index.alive[:count].copy(), index.has_vector[:count].copy()
        matrix, rewordings = index.matrix[:count], index.words.rewordings(query, alive)
        words = index.words.coverage(query, rewordings, alive)
        favoured_rows = np.array([index.row_of[pk] for pk in favoured if pk in index.row_of], np.intp)

    def best_rows(meaning: NDArray[np.float32], limit: int) -> NDArray[np.intp]:
        rough = np.where(has_vector, meaning, words) + words / 4
        rough[~alive] = -np.inf
        return np.union1d(_best(rough, limit), favoured_rows[_best(rough[favoured_rows], limit)])

    meaning = words
    if has_vector.any():
        [vector] = embed([query])
        meaning = matrix @ vector
        shortlist = best_rows(meaning, SHORTLIST)
        meaning[shortlist] += GAIN_SHARE * _gains(vector, rewordings, matrix, shortlist)
    return [
        Candidate(ids[row], float(words[row]), float(meaning[row]) if has_vector[row] else None)
        for row in best_rows(meaning, limit)
        if alive[row]
    ]


def _gains(
    query: Vectors, rewordings: list[Rewording], matrix: Vectors, rows: NDArray[np.intp]
) -> NDArray[np.float32]:
    """How much nearer each row would be, had the query used that row's own names for things."""
    vectors = matrix[rows]
    by_phrase = defaultdict[str, NDArray[np.float32]](lambda: np.zeros(len(rows), np.float32))
    for rewording in rewordings:
        if (uses_name := rewording.rows[rows] > 0).any():
            gain = vectors @ (embed([rewording.text])[0] - query) * uses_name
            np.maximum(by_phrase[rewording.phrase], gain, out=by_phrase[rewording.phrase])
    return sum(by_phrase.values(), np.zeros(len(rows), np.float32))


def _best(scores: NDArray[Any], limit: int) -> NDArray[np.intp]:
    return np.argpartition(scores, -limit)[-limit:] if len(scores) > limit else np.arange(len(scores))


class Index:
    """A changed source gets a new row and its old one dies, so no change means starting again."""

    def __init__(self, corpus: Corpus, language: str, model: str) -> None:
        self.corpus, self.language, self.model = corpus, language, model
        self.lock = threading.Lock()
        self._empty()

    def _empty(self) -> None:
        self.ids: list[int] = []
        self.updated_at: list[datetime] = []
        self.row_of: dict[int, int] = {}
        self.words = WordIndex(self.language)
        self.alive, self.has_vector = np.zeros(0, np.bool_), np.zeros(0, np.bool_)
        self.matrix: Vectors = np.zeros((0, embed([]).shape[1] if self.model else 0), np.float32)
        self.newest: datetime | None = None
        self.revision = 0

    def catch_up(self, actor: Actor) -> None:
        sources = self.corpus.rows(actor)
        states = SearchState.objects.filter(shop=actor.shop)
        revision = states.values_list("revision", flat=True).first() or 0
        was_restored, is_mostly_dead = revision < self.revision, len(self.ids) > 2 * len(self.row_of) + 1000
        if was_restored or is_mostly_dead:
            self._empty()
        self._follow_texts(sources)
        if self.model:
            if revision != self.revision:
                self._follow_vectors(actor, sources)
                self.revision = revision
            self._embed_stragglers(sources)

    def _follow_texts(self, sources: QuerySet[Any]) -> None:
        count = sources.count()
        self._reserve(count)
        self._read(sources.filter(updated_at__gt=self.newest) if self.newest else sources)
        if count != len(self.row_of):
            present = set(sources.values_list("pk", flat=True))
            for gone in self.row_of.keys() - present:
                self.alive[self.row_of.pop(gone)] = False
            for batch in _with_ids(sources, list(present - self.row_of.keys())):
                self._read(batch)

    def _follow_vectors(self, actor: Actor, sources: QuerySet[Any]) -> None:
        stored = self.corpus.vectors._default_manager.filter(
            shop=actor.shop, revision__gt=self.revision, model_id=self.model
        ).values_list("pk", "source_updated_at", "numbers")
        # A change that commits late can bear an older time than we have seen. Its vector gives it away.
        missed = [vector for vector in stored.iterator() if not self._take_vector(*vector)]
        for batch in _with_ids(sources, [pk for pk, _updated_at, _numbers in missed]):
            self._read(batch)
        for vector in missed:
            self._take_vector(*vector)

    def _take_vector(self, pk: int, updated_at: datetime, numbers: bytes | memoryview) -> bool:
        row = self.row_of.get(pk)
        if row is None or self.updated_at[row] != updated_at:
            return False
        self.matrix[row], self.has_vector[row] = np.frombuffer(numbers, "<f4"), True
        return True

    def _embed_stragglers(self, sources: QuerySet[Any]) -> None:
        rows = np.flatnonzero(self.alive & ~self.has_vector)
        if 0 < len(rows) <= MAX_ROWS_EMBEDDED_IN_SEARCH:
            for pk, updated_at, *fields in self.corpus.texts(
                sources.filter(pk__in=[self.ids[r] for r in rows])
            ):
                self._take_vector(pk, updated_at, embed([text_to_embed(fields)]).astype("<f4").tobytes())

    def _read(self, sources: QuerySet[Any]) -> None:
        newest = self.newest
        for pk, updated_at, *fields in self.corpus.texts(sources).iterator():
            if (old_row := self.row_of.get(pk)) is not None:
                if self.updated_at[old_row] == updated_at:
                    continue
                self.alive[old_row] = False
            row = self.row_of[pk] = len(self.ids)
            self._reserve(row + 1)
            self.ids.append(pk)
            self.updated_at.append(updated_at)
            self.alive[row] = True
            self.words.add(row, zip(self.corpus.weights.values(), fields, strict=True))
            newest = max(newest or updated_at, updated_at)
        # Only now, so that a read which broke off is made again.
        self.newest = newest

    def _reserve(self, row_count: int) -> None:
        if row_count > len(self.alive):
            more = row_count + row_count // 8 + 16 - len(self.alive)
            self.alive, self.has_vector = np.pad(self.alive, (0, more)), np.pad(self.has_vector, (0, more))
            self.matrix = np.pad(self.matrix, ((0, more), (0, 0)))


def _with_ids(sources: QuerySet[Any], ids: Sequence[int]) -> Iterator[QuerySet[Any]]:
    for start in range(0, len(ids), IDS_PER_QUERY):
        yield sources.filter(pk__in=ids[start : start + IDS_PER_QUERY])


_indexes: OrderedDict[tuple[object, ...], Index] = OrderedDict()
_indexes_lock = threading.Lock()


def _index_for(corpus: Corpus, actor: Actor, model: str) -> Index:
    shop = actor.shop
    # Customers have a copy of their own, so that staff-only text cannot even sway their ranking.
    key = (corpus, shop.pk, shop.created_at, corpus.has_staff_only_rows and actor.sees_whole_shop)
    with _indexes_lock:
        index = _indexes.pop(key, None)
        if index is None or (index.language, index.model) != (shop.language, model):
            index = Index(corpus, shop.language, model)
        rows = sum(len(kept.ids) for kept in (index, *_indexes.values()))
        while _indexes and (rows > MAX_ROWS_IN_MEMORY or len(_indexes) >= MAX_INDEXES):
            rows -= len(_indexes.popitem(last=False)[1].ids)
        _indexes[key] = index
    return index


def load_indexes() -> None:
    """For a server that is starting, so that no customer waits while a large shop is read."""
    lately_active = Shop.objects.order_by(F("orders_updated_at").desc(nulls_last=True), "pk")
    for shop in lately_active[:SHOPS_LOADED_AT_START]:
        for corpus in CORPORA:
            if sum(len(index.ids) for index in list(_indexes.values())) < MAX_ROWS_IN_MEMORY // 2:
                find_candidates(corpus, Actor.for_visitor(shop, 0), "", limit=1)


def forget_indexes() -> None:
    with _indexes_lock:
        _indexes.clear()
