"""Decides whether a message answers our question or begins something new."""

import re

from agent.builtin.catalogue import products_picked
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
ABOUT_THIS_REFUND = r"my options|how much (?:will|would|do|can) i get|(?:send|post|ship) (?:it|them) back"
WHERE_IS_IT = r"^where(?:'s| is) (?:order )?\S*\d{3}\S*"
TAKES_BACK = r"(?:cancel|withdraw|undo|take back) (?:the|my|that|this) (?:refund|request)"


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
    if memory.goal == Intent.POLICY_QUESTION and (is_bare_question(message) or is_afterthought(message)):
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


def is_afterthought(message: Message) -> bool:
    """Such as "and next day?", which means nothing without the question before it."""
    is_unclear = message.guess.intent == Intent.OTHER or message.guess.confidence < 0.5
    return message.is_short and message.has("^(?:and|what about|how about)") and is_unclear


def returns_to_draft(message: Message) -> bool:
    figures = message.figures
    is_about_it = message.guess.intent == Intent.REFUND or figures.amounts or figures.share
    return (
        bool(is_about_it or message.has("(?:and|about|to) the refund"))
        and message.is_short
        and not figures.orders
    )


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
    if memory.goal == Intent.REFUND and (message.wants_exchange or message.has(WHERE_IS_IT)):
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
