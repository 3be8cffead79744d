"""What a message that begins something new is for."""

import re

from agent.builtin.choosing import numbers_in
from agent.builtin.exchange import Exchange
from agent.builtin.intents import Intent
from agent.builtin.mentions import description_in
from agent.builtin.message import Message
from agent.builtin.routing import ABOUT_AN_ORDER, SURE, asks_something

DEMANDS_REFUND = (
    r"^(?:(?:please|just|then|so|ok|now|hi|can you|could you),? )*refund "
    r"(?!status|polic|not|update|still|is\b|has|was|pending|process|time|when|request|date|received|didn"
    r"|done)\w*"
)
DOES_NOT_SUIT = r"(?:my|the) [\w ]+ (?:too (?:small|big|large|tight|loose|long|short)|(?:doesn't|don't) fit)"


def intent_of(exchange: Exchange) -> tuple[Intent, str]:
    """The classifier's guess, unless the message's figures or the conversation say otherwise."""
    memory, message = exchange.memory, exchange.message
    guess = message.guess
    if message.button:
        return guess.intent, guess.topic
    if guess.intent != Intent.REFUND and demands_refund(message):
        return Intent.REFUND, "money_back"
    if settled := settled_by_wording(exchange):
        return settled

    is_vague = guess.intent in (Intent.OTHER, Intent.PRODUCT_QUESTION) or guess.confidence < 0.5
    is_complaint = message.reason in ("damaged", "wrong_item") and message.has(
        "my|arrived|came|got|order|the|it|it's|has|is|are|was|were"
    )
    if is_complaint and "?" not in message.text and (is_vague or guess.intent == Intent.ORDER_STATUS):
        return Intent.REFUND, message.reason or ""
    if narrows_a_list(exchange):
        return Intent.LIST_ORDERS, memory.topic if memory.goal == Intent.LIST_ORDERS else "history"

    if (
        guess.intent == Intent.ORDER_STATUS
        and message.reason == "not_received"
        and not message.has("tracking number|email")
    ):
        return Intent.ORDER_STATUS, "late"

    is_about_an_order = guess.intent in ABOUT_AN_ORDER or guess.intent == Intent.HUMAN
    if is_about_an_order and (asks_something(message) or guess.confidence > SURE):
        return guess.intent, guess.topic
    if (
        guess.intent == Intent.POLICY_QUESTION
        and guess.confidence > SURE
        and not message.has(r"where\S*|when")
    ):
        return guess.intent, guess.topic
    is_lost_follow_up = guess.confidence < 0.6 and message.is_short and message.refers_back
    if is_lost_follow_up and memory.order and memory.goal == Intent.ORDER_STATUS:
        return Intent.ORDER_STATUS, "tracking"
    if (
        (message.points or message.describes_an_order)
        and memory.orders
        and guess.intent != Intent.LIST_ORDERS
    ) or names_an_order(exchange):
        return Intent.ORDER_STATUS, "tracking"
    return guess.intent, guess.topic


def settled_by_wording(exchange: Exchange) -> tuple[Intent, str] | None:
    """Sentences whose frame says what they want, while the product in them misleads the classifier."""
    memory, message = exchange.memory, exchange.message
    guess, goods = message.guess, description_in(message.rest)
    if message.wants_exchange and not message.has("refund|money back|policy"):
        is_theirs = memory.draft or (guess.intent == Intent.REFUND and exchange.is_signed_in)
        if is_theirs:
            return Intent.CANCEL_ORDER, "amend"
    if message.has(
        r"do you (?:guys )?(?:sell|stock|carry) (?!it\b|to\b|in\b|on\b|wholesale|gift (?:card|vou))\w+"
    ):
        return Intent.PRODUCT_QUESTION, "find"
    if not exchange.is_signed_in:
        return None
    if message.has(DOES_NOT_SUIT) and not message.is_question and guess.intent not in ABOUT_AN_ORDER:
        return Intent.REFUND, "send_back"
    if goods and not message.figures.orders and message.has("(?:how much|what) did i pay for"):
        return Intent.LIST_ORDERS, "spending"
    if message.has("(?:did|have) i spen[dt]"):
        return Intent.LIST_ORDERS, "spending"
    if memory.topic == "requested" and goods and message.is_short and message.has("too|also|as well"):
        return Intent.REFUND, "money_back"
    if memory.goal != Intent.LIST_ORDERS or not memory.orders:
        return None
    if message.has(r"in total|altogether|add (?:\w+ )?up|come to") and message.refers_back:
        return Intent.LIST_ORDERS, "spending"
    is_about_one = memory.order and message.has("^(?:is|was|has|did) (?:it|that)") and message.status
    if is_about_one or (goods and message.is_short and message.has(r"^the .+ (?:one|order)\W*$")):
        return Intent.ORDER_STATUS, "tracking"
    return None


def demands_refund(message: Message) -> bool:
    if message.has(r"where\S*|when|status|still|yet|in stock|policy|if"):
        return False
    names_amount = bool(message.figures.amounts or message.figures.share)
    return message.has(rf"{DEMANDS_REFUND}|(?:want|give me) my money") or (
        names_amount and message.has("(?:want|like|give|need|get|have).* (?:back|refund)")
    )


def narrows_a_list(exchange: Exchange) -> bool:
    message = exchange.message
    if not (message.period or message.status or message.figures.bounds) or message.figures.orders:
        return False
    if exchange.memory.goal == Intent.LIST_ORDERS and message.is_short:
        return message.has("^(?:and|what about|how about|only|just)") or not asks_something(message)
    return (
        message.guess.intent == Intent.ORDER_STATUS and message.has("orders") and not message.has(r"where\S*")
    )


def names_an_order(exchange: Exchange) -> bool:
    message = exchange.message
    if exchange.is_signed_in:
        # A long figure amid other words may be a model or a postcode, so it has to be one of their orders.
        return bool(
            numbers_in(exchange, own_only=bool(description_in(re.sub(r"\S*\d\S*", "", message.rest))))
        )
    return bool(message.figures.orders) or re.fullmatch(r"\S*\d{4}\W*", message.tidied) is not None


def split_off_question(message: Message) -> tuple[Message, Message] | None:
    """ "Where is my order, and do you ship to Canada?" is a request, and a question of policy besides."""
    parts = re.split(
        r"[?.,]? +(?:and also|and|also),? +(?=(?:do|can|what|how|is|are)\b)|(?<=\?) +",
        message.text,
        maxsplit=1,
        flags=re.IGNORECASE,
    )
    if message.button or len(parts) < 2 or any(len(part.split()) < 3 for part in parts):
        return None
    first, second = (message.part(text) for text in parts)
    for main, aside in ((first, second), (second, first)):
        is_policy = aside.guess.intent == Intent.POLICY_QUESTION and aside.guess.confidence > SURE
        if (
            is_policy
            and main.guess.topic != aside.guess.topic
            and main.guess.intent != Intent.OTHER
            and main.guess.confidence > SURE
        ):
            return main, aside
    return None
