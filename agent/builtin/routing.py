"""Decides whether a message answers our question or begins something new, and what."""

import re

from agent.builtin.catalogue import products_picked
from agent.builtin.choosing import numbers_in
from agent.builtin.exchange import Exchange
from agent.builtin.intents import Intent
from agent.builtin.memory import Question
from agent.builtin.mentions import description_in
from agent.builtin.message import Message

ABOUT_AN_ORDER = {
    Intent.ORDER_STATUS,
    Intent.REFUND,
    Intent.REFUND_STATUS,
    Intent.CANCEL_ORDER,
    Intent.CHANGE_ADDRESS,
}
REFUND_QUESTIONS = {Question.ITEM, Question.QUANTITY, Question.REASON, Question.CONFIRM_REFUND}
SURE = 0.75
REQUEST_WORDS = (
    r"where\S*|when|track\w*|status|refund\w*|money|back|return\w*|cancel\w*|address|change|show|list|person"
    r"|human|policy|how|why|can|do|does|what(?! about)\S*|arrived?|damaged|broken?"
)
DEMANDS_REFUND = (
    r"^(?:(?:please|just|then|so|ok|now|hi|can you|could you),? )*refund "
    r"(?!status|polic|not|update|still|is\b|has|was|pending|process|time|when|request|date|received|didn"
    r"|done)\w*"
)
ABOUT_THIS_REFUND = r"my options|how much (?:will|would|do|can) i get|(?:send|post|ship) (?:it|them) back"
TAKES_BACK = r"(?:cancel|withdraw|undo|take back) (?:the|my|that|this) (?:refund|request)"
DOES_NOT_SUIT = r"(?:my|the) [\w ]+ (?:too (?:small|big|large|tight|loose|long|short)|(?:doesn't|don't) fit)"


def asks_something(message: Message) -> bool:
    """As opposed to merely pointing at an order or an item."""
    return message.has(REQUEST_WORDS) or message.reason is not None


def takes_back_a_request(exchange: Exchange) -> bool:
    """Second thoughts about a refund that has been requested already. "All right" would be untrue."""
    memory, message = exchange.memory, exchange.message
    if memory.draft or not exchange.is_signed_in or message.declines:
        return False
    was_just_made = memory.goal == Intent.REFUND and memory.topic == "requested"
    return message.has(TAKES_BACK) or (
        was_just_made and message.has("changed my mind|cancel (?:it|that)|withdraw|undo|never ?mind")
    )


def carries_on(exchange: Exchange) -> bool:
    memory, message = exchange.memory, exchange.message
    if memory.goal == Intent.LIST_ORDERS and message.wants_more:
        return True
    if message.button:
        if message.button.answer and memory.draft and memory.asked != Question.ORDER:
            memory.resume_draft()
        return bool(message.button.answer) and (memory.draft is not None or memory.asked == Question.ORDER)
    if picks_a_product(exchange):
        return True
    if memory.asked == Question.PRODUCT:
        return not memory.products and not changes_subject(exchange)
    if memory.asked == Question.ORDER or memory.asked in REFUND_QUESTIONS:
        return not changes_subject(exchange)
    if memory.goal == Intent.POLICY_QUESTION and is_bare_question(message):
        return True
    if memory.draft and returns_to_draft(message) and not message.wants_exchange:
        memory.resume_draft()
        return True
    # "No, the other order" keeps whatever we were doing with this one.
    is_a_correction = (message.points or bool(message.figures.orders)) and not asks_something(message)
    if message.describes_an_order and not asks_something(message) and memory.goal in ABOUT_AN_ORDER:
        return memory.goal != Intent.REFUND or memory.draft is not None
    if is_a_correction and memory.topic == "late" and not message.points:
        memory.topic = "tracking"
    return is_a_correction and message.is_short and memory.goal in ABOUT_AN_ORDER - {Intent.REFUND}


def is_bare_question(message: Message) -> bool:
    return (
        re.fullmatch(
            r"(?:and |ok,? )?how (?:much|long)(?: (?:is|does|will|would) (?:it|that)(?: \w+)?)?\W*",
            message.tidied,
        )
        is not None
    )


def returns_to_draft(message: Message) -> bool:
    figures = message.figures
    is_about_it = message.guess.intent == Intent.REFUND or figures.amounts or figures.share
    return bool(is_about_it) and message.is_short and not figures.orders


def picks_a_product(exchange: Exchange) -> bool:
    memory, message = exchange.memory, exchange.message
    is_browsing = memory.goal == Intent.PRODUCT_QUESTION and message.points and not message.has("order")
    if not (memory.asked == Question.PRODUCT or (is_browsing and len(memory.products) > 1)):
        return False
    guess = message.guess
    if guess.intent not in (memory.goal, Intent.PRODUCT_QUESTION, Intent.OTHER) and asks_something(message):
        return False
    exchange.picked = products_picked(exchange)
    if exchange.picked:
        memory.more = None
        if guess.intent == memory.goal == Intent.PRODUCT_QUESTION and asks_something(message):
            memory.topic = guess.topic
    return bool(exchange.picked)


def changes_subject(exchange: Exchange) -> bool:
    """Short answers such as "the lamp" classify as anything, so it takes a clear request to leave."""
    memory, message = exchange.memory, exchange.message
    guess, figures = message.guess, message.figures
    if memory.goal == Intent.REFUND and message.wants_exchange:
        return True
    if guess.intent == memory.goal:
        return False
    if guess.intent == Intent.HUMAN and guess.topic == "person" and guess.confidence > SURE:
        return True
    if memory.goal == Intent.REFUND and (adds_to_refund(message) or message.has(ABOUT_THIS_REFUND)):
        return False
    if memory.asked == Question.REASON:
        return "?" in message.text or message.has(r"^(?:where|how|what|show|cancel)\S*")
    if guess.intent == Intent.OTHER:
        may_answer = message.points or figures.loose or message.period or message.wants_everything
        return (
            guess.confidence > SURE
            and not may_answer
            and (guess.topic != "unrelated" or not message.is_short)
        )
    if guess.intent == Intent.POLICY_QUESTION and guess.confidence > 0.9:
        return True
    if guess.intent == Intent.PRODUCT_QUESTION and not description_in(message.rest):
        return False  # "How much would I get?"
    return asks_something(message) and guess.confidence > 0.5


def adds_to_refund(message: Message) -> bool:
    gives_reason = message.reason and not message.has(r"where\S*|what if|what happens")
    return bool(message.figures.amounts or message.figures.share or gives_reason)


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
    return message.has(DEMANDS_REFUND) or (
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
