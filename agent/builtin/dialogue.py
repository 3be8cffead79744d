"""The built-in assistant: decides whether a message answers our question or begins something new."""

from collections.abc import Callable

from django.utils.translation import gettext as _

from agent.builtin import buttons
from agent.builtin.catalogue import answer_about_policy, answer_about_product, products_picked
from agent.builtin.desk import Desk, Pending, ToolRefused
from agent.builtin.exchange import Answer, Exchange
from agent.builtin.handover import change_order, fetch_person, hand_off, handed_off
from agent.builtin.history import list_orders
from agent.builtin.intents import Intent
from agent.builtin.memory import Question, recall
from agent.builtin.mentions import description_in
from agent.builtin.message import Message
from agent.builtin.refunds import discuss_refund, refund_outcome, request_refund
from agent.builtin.smalltalk import anything_else, chat, last_resort, menu
from agent.builtin.tracking import track_order, track_refund
from agent.builtin.wording import plain
from agent.llm.base import Reply, Turn

HANDLERS: dict[Intent, Callable[[Exchange], Answer]] = {
    Intent.ORDER_STATUS: track_order,
    Intent.LIST_ORDERS: list_orders,
    Intent.REFUND: discuss_refund,
    Intent.REFUND_STATUS: track_refund,
    Intent.CANCEL_ORDER: change_order,
    Intent.CHANGE_ADDRESS: change_order,
    Intent.PRODUCT_QUESTION: answer_about_product,
    Intent.POLICY_QUESTION: answer_about_policy,
    Intent.HUMAN: fetch_person,
    Intent.OTHER: chat,
}
NEED_SIGN_IN = {Intent.ORDER_STATUS, Intent.LIST_ORDERS, Intent.REFUND, Intent.REFUND_STATUS}
ABOUT_AN_ORDER = {*NEED_SIGN_IN - {Intent.LIST_ORDERS}, Intent.CANCEL_ORDER, Intent.CHANGE_ADDRESS}
REFUND_QUESTIONS = {Question.ITEM, Question.QUANTITY, Question.REASON, Question.CONFIRM_REFUND}
SURE, UNSURE = 0.75, 0.35
REMEMBERED_MESSAGES = 6


def respond(turn: Turn) -> Reply:
    """The next tool calls, or else the answer."""
    if turn.actor.sees_whole_shop:
        return Reply(
            _(
                "No language model is available, so I can't answer questions about the order book. The query form answers them without one."
            )
        )
    shop = turn.actor.shop
    text = " . ".join(item["content"] for item in turn.current if item["role"] == "user")
    message = Message(text, shop.today(), month_first=shop.currency == "USD")
    memory = recall(turn.earlier)
    exchange = Exchange(shop, Desk(turn), message, memory, misses_before=memory.misses)
    memory.misses = 0
    try:
        answer = finish_anothers_turn(exchange) or answer_to(exchange)
    except Pending as pending:
        return Reply(calls=pending.calls)
    except ToolRefused as refusal:
        answer = Answer(f"{_('Sorry, that did not work.')} {plain(str(refusal))}", [buttons.PERSON])
    memory.asked = answer.asks
    if not (message.is_yes or message.is_no):
        memory.said = [*memory.said, message.text[:400]][-REMEMBERED_MESSAGES:]
    suggestions = [entry if isinstance(entry, str) else entry.text() for entry in answer.suggestions]
    return Reply(
        answer.text, extras=memory.model_dump(mode="json", exclude_defaults=True), suggestions=suggestions
    )


def finish_anothers_turn(exchange: Exchange) -> Answer | None:
    """If a language model wrote something before it failed, the customer is told, and nothing is redone."""
    written = [done for done in exchange.desk.done if done.ok and done.name in ("request_refund", "hand_off")]
    if not written or not exchange.desk.was_begun_by_another:
        return None
    exchange.memory.draft = None
    texts = [
        (
            handed_off()
            if done.name == "hand_off"
            else refund_outcome(done, str(done.arguments.get("amount")))
        ).text
        for done in written
    ]
    return Answer("\n\n".join(dict.fromkeys(texts)))


def answer_to(exchange: Exchange) -> Answer:
    memory, message = exchange.memory, exchange.message
    exchange.continues = True
    if message.is_yes:
        return after_yes(exchange)
    if message.is_no or (memory.asked == Question.CONFIRM_REFUND and message.tidied.strip(".!") == "cancel"):
        was_refund, memory.draft = memory.draft is not None, None
        return anything_else(
            exchange, _("All right, I haven't requested a refund.") if was_refund else _("All right.")
        )
    if memory.asked == Question.CONFIRM_PERSON and gives_details(exchange):
        return hand_off(exchange)
    if memory.goal and carries_on(exchange):
        return HANDLERS[memory.goal](exchange)

    exchange.continues = False
    intent, topic = intent_of(exchange)
    if intent != Intent.OTHER:
        exchange.begin(intent, topic)
    if intent in NEED_SIGN_IN and not exchange.is_signed_in:
        memory.goal = None
        text = _(
            "Please sign in with the email address that you ordered with, and I can help with your orders and refunds."
        )
        return Answer(text, [buttons.PERSON])
    if message.guess.confidence < UNSURE and intent == message.guess.intent and not message.figures.orders:
        return last_resort(exchange)
    return HANDLERS[intent](exchange)


def after_yes(exchange: Exchange) -> Answer:
    memory = exchange.memory
    if memory.asked == Question.CONFIRM_REFUND and memory.draft and memory.draft.shown:
        return request_refund(exchange, memory.draft)
    if memory.asked == Question.CONFIRM_PERSON:
        return hand_off(exchange)
    if memory.asked == Question.ORDER and memory.goal and len(memory.orders) == 1:
        exchange.message.figures.orders = list(memory.orders)
        return HANDLERS[memory.goal](exchange)
    if memory.draft and (
        memory.asked in REFUND_QUESTIONS or not exchange.message.has("ok|okay|alright|fine")
    ):
        memory.goal = Intent.REFUND
        return discuss_refund(exchange)
    if memory.asked == Question.ORDER:
        return Answer(_("Which one?"), [buttons.ORDER.text(number) for number in memory.orders], memory.asked)
    if memory.asked == Question.PRODUCT:
        return Answer(
            _("Which one?"), list(dict.fromkeys(name for _code, name in memory.products)), memory.asked
        )
    return Answer(_("What can I help you with?"), menu(exchange))


def gives_details(exchange: Exchange) -> bool:
    """A new address, or "yes, and tell them…", in reply to the offer of a person."""
    message = exchange.message
    if message.has(r"^(?:yes|yeah|yep|sure)\b(?!.*\b(?:but|wait|first)\b).*"):
        return True
    is_address = (
        exchange.memory.goal == Intent.CHANGE_ADDRESS and not message.button and not message.figures.orders
    )
    return is_address and "?" not in message.text and message.has(r"\w*\d\w*|\S+@\S+|street|road|lane|avenue")


def carries_on(exchange: Exchange) -> bool:
    memory, message = exchange.memory, exchange.message
    figures = message.figures
    if (
        memory.more
        and memory.goal == Intent.LIST_ORDERS
        and (
            message.button is buttons.MORE
            or (message.is_short and message.has("more|next|older ones|the rest") and not figures.bounds)
        )
    ):
        return True
    if message.button:
        return bool(message.button.answer) and (memory.draft is not None or memory.asked == Question.ORDER)
    is_pointing = message.position is not None or message.wants_other
    if (
        memory.goal in (Intent.PRODUCT_QUESTION, Intent.LIST_ORDERS)
        and memory.products
        and (
            memory.asked == Question.PRODUCT
            or (
                is_pointing
                and memory.goal == Intent.PRODUCT_QUESTION
                and len(memory.products) > 1
                and not message.has("order")
            )
        )
    ):
        picked = products_picked(exchange)
        if picked and (
            message.guess.intent in (memory.goal, Intent.PRODUCT_QUESTION, Intent.OTHER)
            or not has_verb(message)
        ):
            exchange.picked, memory.more = picked, None
            if (
                message.guess.intent == Intent.PRODUCT_QUESTION
                and message.guess.topic != "find"
                and not message.is_short
            ):
                memory.topic = message.guess.topic
            return True
    if memory.asked == Question.PRODUCT:
        return not memory.products and not changes_subject(exchange)
    if memory.asked == Question.ORDER or memory.asked in REFUND_QUESTIONS:
        return not changes_subject(exchange)
    if memory.draft and message.guess.intent == Intent.REFUND and not figures.orders and message.is_short:
        memory.goal = Intent.REFUND
        return True
    # "No, the other order" keeps whatever we were doing with this one.
    is_a_correction = (is_pointing or bool(figures.orders)) and not has_verb(message)
    return is_a_correction and memory.goal in ABOUT_AN_ORDER - {Intent.REFUND} and memory.goal is not None


def has_verb(message: Message) -> bool:
    """It asks for something, and does not merely point at an order or item."""
    return message.has(
        r"where\S*|when|track\w*|status|refund\w*|money|back|return\w*|cancel\w*|address|change|show|list|person|human"
        r"|policy|how|why|can|do|does|what(?! about)\S*|arrived?|damaged|broken?"
    )


def changes_subject(exchange: Exchange) -> bool:
    memory, message = exchange.memory, exchange.message
    guess, figures = message.guess, message.figures
    if guess.intent == memory.goal:
        return False
    if guess.intent == Intent.HUMAN and guess.topic == "person" and guess.confidence > SURE:
        return True
    if memory.goal == Intent.REFUND and (
        figures.amounts or figures.share or (message.reason and not message.has(r"where\S*"))
    ):
        return False
    if guess.intent == Intent.OTHER:
        is_pointing = (
            message.position is not None or figures.loose or message.period or message.wants_everything
        )
        return (
            guess.confidence > SURE
            and not is_pointing
            and memory.asked != Question.REASON
            and (guess.topic != "unrelated" or not message.is_short)
        )
    if guess.intent == Intent.POLICY_QUESTION and guess.confidence > 0.9 and memory.asked != Question.REASON:
        return True
    is_question = has_verb(message) and (
        memory.asked != Question.REASON
        or "?" in message.text
        or message.has(r"^(?:where|how|what|show|cancel)\S*")
    )
    return is_question and guess.confidence > 0.5


def intent_of(exchange: Exchange) -> tuple[Intent, str]:
    """The classifier's guess, unless the message's figures or the conversation say otherwise."""
    memory, message = exchange.memory, exchange.message
    guess, figures = message.guess, message.figures
    if message.button:
        return guess.intent, guess.topic
    if (
        (figures.amounts or figures.share)
        and message.has(r"back|refund")
        and not message.has("in stock|where|status|when|still|yet")
    ):
        if guess.intent not in (Intent.REFUND, Intent.REFUND_STATUS, Intent.POLICY_QUESTION) or message.has(
            "want|like|give|need|please"
        ):
            return Intent.REFUND, guess.topic if guess.intent == Intent.REFUND else "money_back"
    is_vague = guess.intent in (Intent.OTHER, Intent.PRODUCT_QUESTION) or guess.confidence < 0.5
    if (
        is_vague
        and message.reason in ("damaged", "wrong_item")
        and message.has("my|arrived|came|got|received|the")
    ):
        return Intent.REFUND, message.reason
    is_filter = message.period or message.status or figures.bounds
    if (
        memory.goal == Intent.LIST_ORDERS
        and is_filter
        and (
            message.has("^(?:and|what about|how about|only|just)")
            or (message.is_short and not has_verb(message))
        )
    ):
        return Intent.LIST_ORDERS, memory.topic
    is_pointing = (message.position is not None or message.wants_other) and bool(memory.orders)
    names_an_order = figures.orders or (
        message.is_short
        and not has_verb(message)
        and any(len(token) > 3 and token[-3:].isdigit() for token in figures.loose)
        and not description_in(" ".join(w for w in message.rest.split() if w.isalpha()))
    )
    if (names_an_order or is_pointing) and (
        guess.intent not in {*ABOUT_AN_ORDER, Intent.HUMAN}
        or (not has_verb(message) and guess.confidence < SURE)
    ):
        return Intent.ORDER_STATUS, "tracking"
    if (
        guess.intent == Intent.ORDER_STATUS
        and is_filter
        and message.has("orders")
        and not message.has(r"where\S*")
    ):
        return Intent.LIST_ORDERS, "history"
    return guess.intent, guess.topic
