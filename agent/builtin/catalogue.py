"""Questions about products. The answers are the catalogue's own words."""

import re
import textwrap
from collections.abc import Sequence

from django.utils.translation import gettext as _

from agent.builtin import buttons
from agent.builtin.desk import Product, where
from agent.builtin.exchange import Answer, Exchange
from agent.builtin.handover import offer_person
from agent.builtin.memory import Question
from agent.builtin.mentions import description_in, named
from agent.builtin.policies import quoted
from agent.builtin.wording import bold, numbered, order_list, paragraphs, plain

LISTED = 5
# What a question asks of a product, as opposed to which product it means.
ASKING = re.compile(
    r"\b(?:sell|stock|restock|sold|availability|left|cost|costs|prices|rate|sizes?|sizing|chart|guide"
    r"|dimensions"
    r"|measurements|specs|features|recommend|suggest|something|best|good|cheapest|compare|between|better|info"
    r"|information|carry|catalogue|catalog|range|options|kinds?|types?|sort|colou?rs?|material|guys"
    r"|interested)\b"
)


def answer_about_product(exchange: Exchange) -> Answer:
    memory, message = exchange.memory, exchange.message
    question = ASKING.sub("", message.tidied)
    description = description_in(question)
    names = dict(memory.products)
    is_about_it = not description or message.has("it|its|it's|they|them|this one|that one")
    if codes := exchange.picked or ([memory.product] if memory.product in names and is_about_it else []):
        searches = (
            exchange.desk.search_products(name) for name in dict.fromkeys(names[code] for code in codes[:2])
        )
        found = {product.product_id: product for products in searches for product in products}
        if products := [found[code] for code in codes if code in found]:
            return present(exchange, products)
    if description:
        # Search gets the figures too: they tell one model from the next.
        matches = exchange.desk.search_products(description_in(question, keep_figures=True))
        if products := [product for product in matches if product.close_match]:
            return present(exchange, products)
    may_be_policy = memory.topic == "size" or (description and not message.is_short)
    if may_be_policy and (passages := exchange.desk.search_help(message.tidied)):
        return quoted(passages, is_sure=False)
    if not description or (memory.topic != "find" and message.has("it|this|they|these")):
        memory.products = []
        text = _("Which product do you have in mind? Give me its name, or describe it.")
        return Answer(text, [buttons.PERSON], Question.PRODUCT)
    missing = _("I couldn't find “%(words)s” in the catalogue. You could try other words.")
    return offer_person(exchange, missing % {"words": plain(description[:80])})


def present(exchange: Exchange, products: Sequence[Product]) -> Answer:
    memory = exchange.memory
    limits = {
        "stock": _("I can't see stock levels, but the product's page or the shop's team can tell you."),
        "price": _("I can't see today's prices, but the product's page has them."),
        "size": _("That is all I know about it. For sizes, see the product's page or ask the shop's team."),
        "details": _("That is all I know about it. The shop's team can tell you more."),
    }
    if len({product.product_name for product in products}) > 1:
        note = limits[memory.topic] if memory.topic in ("stock", "price") else ""
        if exchange.picked:
            return Answer(paragraphs(*map(summary_of, products), note))
        return ask_which_product(exchange, products, _("I found these. Which one do you mean?"), note)
    product = next((product for product in products if product.bought), products[0])
    is_follow_up, memory.product = memory.product == product.product_id, product.product_id
    if product.product_id not in dict(memory.products):
        memory.products = [(product.product_id, product.product_name)]
    note = limits.get(memory.topic, "")
    text = paragraphs(summary_of(product), note)
    if is_follow_up and memory.topic in ("stock", "price"):
        return Answer(note, [buttons.PERSON])
    if product.bought and exchange.is_signed_in and not is_follow_up:
        query = {"filters": [where("product_id", "in", [p.product_id for p in products])], "limit": 3}
        orders, _more = exchange.desk.find_orders(query)
        memory.orders = [order.number for order in orders]
        memory.order = orders[0].number if len(orders) == 1 else ""
        bought = paragraphs(_("You have ordered it before:"), order_list(orders))
        return Answer(paragraphs(text, bought), [buttons.TRACK.text(order.number) for order in orders])
    return Answer(text, [buttons.PERSON] if note else [])


def summary_of(product: Product) -> str:
    category = f" ({plain(product.category)})" if product.category not in product.product_name else ""
    return f"{bold(product.product_name)}{category}\n{plain(product.description)}".strip()


def ask_which_product(
    exchange: Exchange, products: Sequence[Product], question: str, note: str = ""
) -> Answer:
    names = list(dict.fromkeys(product.product_name for product in products))[:LISTED]
    # Variants share a name. They are one entry, and picking it picks them all.
    exchange.memory.products = [
        (p.product_id, name) for name in names for p in products if p.product_name == name
    ]
    exchange.memory.product = ""

    marks_bought = not all(product.bought for product in products)
    if len({product.product_name for product in products}) > LISTED:
        note = paragraphs(_("There are more like these. A detail would narrow them down."), note)

    def entry(name: str) -> str:
        variants = [product for product in products if product.product_name == name]
        bought = (
            " " + _("(you have bought this)")
            if marks_bought and any(product.bought for product in variants)
            else ""
        )
        description = plain(textwrap.shorten(variants[0].description, 110, placeholder="…"))
        return f"{bold(name)}{bought}" + (f"\n    {description}" if description else "")

    return Answer(paragraphs(question, numbered(map(entry, names)), note), names, Question.PRODUCT)


def products_picked(exchange: Exchange) -> list[str]:
    """The ids that the message picks from the last list of products."""
    message, products = exchange.message, exchange.memory.products
    names = list(dict.fromkeys(name for _code, name in products))
    if message.text in names:
        chosen = [message.text]
    elif message.position is not None:
        chosen = names[message.position :][:1]
    elif message.wants_other:
        chosen = [name for name in names if name != dict(products).get(exchange.memory.product)]
    elif message.is_short and message.has("both|all|either"):
        return [code for code, _name in products]
    else:
        chosen = [names[place] for place in named(message.tidied, names)]
    return [code for code, name in products if [name] == chosen]
