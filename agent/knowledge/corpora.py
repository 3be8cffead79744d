"""The two kinds of text that can be searched."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from agent.knowledge.models import Passage, PassageVector, ProductVector
from orders.models import Product
from orders.shops.actor import Actor


@dataclass(frozen=True, eq=False)
class Corpus:
    source: type[Product] | type[Passage]
    vectors: type[ProductVector] | type[PassageVector]
    # How much a word counts in each field. The fields are embedded in this order.
    weights: dict[str, float]
    has_staff_only_rows: bool = False

    def rows(self, actor: Actor) -> QuerySet[Any]:
        return self.source.objects.visible_to(actor)

    def texts(self, rows: QuerySet[Any]) -> QuerySet[Any, Any]:
        return rows.values_list("pk", "updated_at", *self.weights)


def text_to_embed(fields: Sequence[str]) -> str:
    return ". ".join(filter(None, fields))


PRODUCTS = Corpus(Product, ProductVector, {"name": 1.0, "category": 1.0, "description": 0.8})
PASSAGES = Corpus(
    Passage, PassageVector, {"title": 0.9, "heading": 1.0, "text": 0.85}, has_staff_only_rows=True
)
CORPORA = (PRODUCTS, PASSAGES)
