"""Reads what a customer wants refunded, and why, into the draft."""

import re
from decimal import Decimal

from agent.builtin.desk import Line, Order
from agent.builtin.exchange import Exchange
from agent.builtin.figures import to_amount
from agent.builtin.memory import Draft, Question
from agent.builtin.mentions import description_in, named, quantity_of, singular, words_of
from agent.builtin.message import REASONS, Message
from agent.builtin.periods import COUNT, COUNTS, count_of
from agent.builtin.spelling import tidy

OWN_REASONS = (
    r"changed my mind|don't (?:like|want|need)|too (?:small|big|large|tight|long|short)|(?:doesn't|don't) fit"
    r"|by mistake|because"
)
KEPT = (
    r"\b(?:not|except(?: for)?|without|remove|apart from|keep|keeping) (?:the|my) [^,.]+"
    r"|\bthe (?:(?!the )[\w ]){1,30}? (?:is|was|are|were) (?:fine|ok|good)"
)
WHOLE_ORDER = r"\b(?:whole|entire) order|\beverything\b"
CLAUSE_END = (
    r"[.,;!?] | but | and (?=(?:one|two|three|\d+|it|they|both)\b)| and (?=the \w+ (?:is|was|were|has))"
)
SHORT_DELIVERY = (
    rf"\b(?:only (?:got|received|sent(?: me)?)|(?:got|received|sent(?: me)?) only) (?P<got>{COUNT})\b"
    rf"|\bonly (?P<came>{COUNT})\b[\w ]{{0,30}} (?:came|arrived|turned up|in the (?:box|parcel))\b"
    r"(?! (?:broken|damaged|cracked|chipped|smashed|faulty))"
)
COMPLAINT = "|".join([*REASONS.values(), "refund", "return", r"\bback\b"])


def read_reason(exchange: Exchange, draft: Draft) -> None:
    message, topic = exchange.message, exchange.memory.topic
    implied = topic if topic in REASONS and not exchange.continues else None
    is_no_reason = message.is_yes or message.is_question or message.has(rf"^(?:just|only) the|^(?:{COUNT})$")
    is_explained = (exchange.answers(Question.REASON) and not is_no_reason) or message.has(OWN_REASONS)
    draft.reason = message.reason or draft.reason or implied or ("other" if is_explained else None)


def read_amount(exchange: Exchange, draft: Draft) -> None:
    figures = exchange.message.figures
    amounts = set(figures.amounts)
    if not amounts and not exchange.answers(Question.ORDER, Question.QUANTITY):
        amounts = bare_amounts(exchange.message)
    if len(amounts) == 1:
        draft.amount, draft.share, draft.whole = amounts.pop(), None, False
    elif amounts:  # Which of them is meant is not ours to guess.
        draft.amount, draft.share, draft.whole, draft.is_unclear = None, None, False, True
    elif figures.share:
        draft.amount, draft.share = None, figures.share


def bare_amounts(message: Message) -> set[Decimal]:
    """Figures that stand alone. In "2 mugs" and "size 10" the figure belongs to its neighbour."""

    def stands_alone(token: str) -> bool:
        match = re.search(rf"(?:(\w+) )?(?<![\w.]){re.escape(token)}\b(?: ([^\W\d]+))?", message.rest)
        before, after = match.groups("") if match else ("", "")
        is_a_count = before in ("got", "received", "ordered", "bought", "number", "the", "all")
        return (
            not is_a_count
            and after not in ("are", "were", "arrived", "came")
            and not description_in(f"{before} {after}")
        )

    amounts = (to_amount(token) for token in message.figures.loose if stands_alone(token))
    return {amount for amount in amounts if amount is not None}


def read_recount(message: Message, draft: Draft, order: Order) -> bool:
    """Takes "3, actually" or "only one" as a count, where the refund is for some of several units."""
    match = re.fullmatch(
        rf"(?:(?:no|sorry|actually|only|just|it's|it was)\W+)*({COUNT})(?: of them)?(?:\W+(?:actually"
        rf"|sorry))?\W*",
        message.tidied,
    )
    if not match or len(draft.items) != 1:
        return False
    [place] = draft.items
    if not 0 < count_of(match[1]) <= (order.items[place].quantity or 1) > 1:
        return False
    draft.items[place], draft.amount = count_of(match[1]), None
    return True


def read_quantity(message: Message, draft: Draft, order: Order) -> bool:
    """Takes an answer to "How many?", if this is one."""
    place = next((place for place, count in draft.items.items() if count is None), None)
    counts = [word for word in words_of(message.tidied) if word in COUNTS or re.fullmatch(r"\d{1,6}", word)]
    if place is None or message.figures.amounts or not (counts or message.wants_everything):
        return False
    draft.items[place] = (
        order.items[place].quantity if message.wants_everything else count_of(counts[0]) or None
    )
    return True


def read_items(exchange: Exchange, draft: Draft, order: Order, *, is_new_order: bool) -> None:
    message = exchange.message
    if not is_new_order and exchange.answers(Question.QUANTITY) and read_quantity(message, draft, order):
        return
    if exchange.answers(Question.CONFIRM_REFUND, Question.REASON) and read_recount(message, draft, order):
        return
    kept = named(" . ".join(re.findall(KEPT, message.rest)), [line.name for line in order.items])
    if kept and (draft.whole or re.search(WHOLE_ORDER, message.rest)):  # "Everything except the lamp"
        draft.whole, draft.amount = False, None
        draft.items = {
            place: line.quantity or 1 for place, line in enumerate(order.items) if place not in kept
        }
        return
    if draft.items.keys() & kept:
        draft.items, draft.amount = {p: count for p, count in draft.items.items() if p not in kept}, None
    # What was said before the order was known counts too: "the mug broke", then "order 1001".
    earlier = [tidy(said) for said in exchange.memory.said] if is_new_order else []
    text = about_the_complaint(re.sub(KEPT, "", " . ".join([*earlier, message.rest])), order)
    places = places_meant(exchange, draft, order, text, is_new_order=is_new_order)
    names_an_amount = draft.amount is not None and (
        is_new_order or bool(message.figures.amounts or message.figures.loose)
    )

    if re.search(WHOLE_ORDER, text) or (message.wants_everything and not places and not draft.items):
        if not names_an_amount:
            draft.whole, draft.items, draft.amount = True, {}, None
    elif message.button and message.wants_everything:
        draft.whole, draft.items, draft.amount = True, {}, None
    elif places:
        if not message.has("too|also|as well|^and"):
            draft.items = {}
        draft.items |= {place: count_meant(text, order.items[place]) for place in places}
        draft.whole = False
        if not names_an_amount and message.has("just|only|too|also|as well"):
            draft.amount = None
    elif message.wants_everything and not names_an_amount:
        draft.amount = draft.share = None
        if message.has("them|both"):
            draft.items = {place: order.items[place].quantity for place in draft.items}


def about_the_complaint(text: str, order: Order) -> str:
    """In "I ordered a lamp and mugs, and two mugs were smashed", the lamp is only background."""
    names = [line.name for line in order.items]
    clauses = re.split(CLAUSE_END, text)
    is_background = [
        bool(re.search(r"\bi (?:ordered|bought)\b", c)) and not re.search(COMPLAINT, c) for c in clauses
    ]
    rest = " , ".join(clause for clause, skip in zip(clauses, is_background, strict=True) if not skip)
    return rest if any(is_background) and named(rest, names) else text


def places_meant(
    exchange: Exchange, draft: Draft, order: Order, text: str, *, is_new_order: bool
) -> list[int]:
    """The lines that the text picks out. None of them, if it might mean either of two."""
    message, memory = exchange.message, exchange.memory
    names = [line.name for line in order.items]
    if (
        not is_new_order
        and exchange.answers(Question.ITEM)
        and message.position is not None
        and not message.tidied.isdigit()
    ):
        return (draft.rivals or list(range(len(names))))[message.position :][:1]
    if not is_new_order and message.wants_other and len(names) == 2:
        return [place for place in (0, 1) if place not in draft.items]

    places = named(text, names)
    places = [place for place in places if place in draft.rivals] or places
    if not places and len(names) > 1 and not (draft.items or draft.whole or draft.amount or message.button):
        if description := description_in(text):
            meant = {p.product_name for p in exchange.desk.search_products(description) if p.close_match}
        else:  # "It's broken", of the product that we were talking about.
            meant = {dict(memory.products).get(memory.product, "")} if message.refers_back else set()
        places = [place for place, name in enumerate(names) if name and name in meant]

    if re.search(r"\b(?:both|all)\b", text):
        return places
    kinds = {(names[place], order.items[place].paid_per_unit): place for place in reversed(places)}
    # Several lines are meant only if each has a word of its own: "the mug and the lamp", but not "the lamp".
    own_words = [{word for word in words_of(text) if named(word, [name])} for name, _price in kinds]
    is_ambiguous = any(words and own_words.count(words) > 1 for words in own_words) or (
        len(kinds) > 1 and not all(own_words)
    )
    draft.rivals = places if is_ambiguous else []
    return [] if is_ambiguous else sorted(kinds.values())


def count_meant(text: str, line: Line) -> int | None:
    bought = line.quantity or 1
    if came := re.search(SHORT_DELIVERY, text):  # The refund is for the others.
        missing = bought - count_of(came["got"] or came["came"])
        return missing if missing > 0 else None
    if bought == 1 or re.search(r"\b(?:all|both)\b", text):
        return bought
    is_plural = any(word != singular(word) and named(word, [line.name]) for word in words_of(text))
    is_just_its_name = text == tidy(line.name)
    return quantity_of(text, line.name) or (None if is_plural or is_just_its_name else 1)
