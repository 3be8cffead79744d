"""Finds products from the way that people describe them."""

from typing import Any

from django.utils.translation import gettext as _

from agent.knowledge.corpora import PRODUCTS
from agent.knowledge.index import find_candidates
from agent.knowledge.product_ranking import Match, rank, varied
from agent.knowledge.words import FILLERS, checked_query, words_of
from orders.models import OrderLine, Product
from orders.shops.actor import Actor
from orders.shops.text import fold

MAX_PRODUCTS = 8
CANDIDATES = 40
DESCRIPTION_CHARACTERS = 200

CLOSE_SHARE = 0.8  # of the best score
SURE_SCORE = 0.55

# What surrounds a description, as in "show me orders for … that I bought".
FRAMING = FILLERS | {"bought", "buy", "find", "order", "ordered", "orders", "purchased", "sell", "search"}


def search_products(actor: Actor, query: str) -> dict[str, Any]:
    query = checked_query(query)
    bought = _bought_ids(actor)
    matches = _by_code(actor, query) or _by_description(actor, _without_framing(query), bought)
    if not matches:
        return {"products": [], "note": _("No product in the catalogue fits that description.")}

    best = matches[0].score
    close = {match.product.pk for match in matches if match.score >= CLOSE_SHARE * best}
    fitting = [match.product for match in varied(matches)]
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
    if best < SURE_SCORE:
        output["note"] = _("These fit only loosely, and the shop may not sell it. Ask before relying on one.")
    elif close - {product.pk for product in listed}:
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
    products = Product.objects.visible_to(actor).filter(pk__in=found)
    return rank(query, [(product, found[product.pk]) for product in products], actor.shop.language)
