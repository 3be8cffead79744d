"""The built-in assistant. To the run loop it is a model like the others: it calls tools, or it answers."""

from collections.abc import Callable

from django.utils.translation import gettext as _

from agent.builtin import buttons
from agent.builtin.catalogue import answer_about_product
from agent.builtin.desk import Desk, Pending, ToolRefused
from agent.builtin.exchange import Answer, Exchange
from agent.builtin.handover import change_order, fetch_person, gives_details, hand_off, handed_off
from agent.builtin.history import list_orders
from agent.builtin.intents import Intent
from agent.builtin.memory import Question, recall
from agent.builtin.message import Message
from agent.builtin.policies import answer_about_policy, policy_answer, returns_policy
from agent.builtin.purpose import intent_of, names_an_order, split_off_question
from agent.builtin.refunds import discuss_refund, refund_outcome, request_refund
from agent.builtin.routing import (
    REFUND_QUESTIONS,
    asks_something,
    carries_on,
    takes_back_a_request,
)
from agent.builtin.smalltalk import anything_else, chat, last_resort, menu
from agent.builtin.tracking import explain_withdrawal, track_order, track_refund
from agent.builtin.wording import paragraphs, plain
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
UNSURE = 0.35
REMEMBERED_MESSAGES = 6


def respond(turn: Turn) -> Reply:
    """The next tool calls, or else the answer."""
    if turn.actor.sees_whole_shop:
        return Reply(
            _("No language model is available, so I can't answer that. The query form works without one.")
        )
    shop = turn.actor.shop
    text = " . ".join(item["content"] for item in turn.current if item["role"] == "user")
    message = Message(text, shop.today(), month_first=shop.currency == "USD")
    memory = recall(turn.earlier)
    exchange = Exchange(shop, Desk(turn), message, memory, was_lost=memory.is_lost)
    memory.is_lost = False
    try:
        answer = finish_anothers_turn(exchange) or answer_to(exchange)
    except Pending as pending:
        return Reply(calls=pending.calls)
    except ToolRefused as refusal:
        answer = Answer(f"{_('Sorry, that did not work.')} {plain(str(refusal))}", [buttons.PERSON])

    memory.asked = answer.asks
    if not (message.is_yes or message.is_no):
        memory.said = [*memory.said, message.text[:400]][-REMEMBERED_MESSAGES:]
    if memory.draft and memory.goal == Intent.REFUND:
        memory.draft.said = memory.said
    return Reply(
        answer.text,
        extras=memory.model_dump(mode="json", exclude_defaults=True),
        suggestions=[entry if isinstance(entry, str) else entry.text() for entry in answer.suggestions],
    )


def finish_anothers_turn(exchange: Exchange) -> Answer | None:
    """If a language model wrote something before it failed, the customer is told, and nothing is redone."""
    texts = []
    for done in exchange.desk.done_by_others:
        if done.ok and done.name == "hand_off":
            texts.append(handed_off(exchange).text)
        elif done.ok and done.name == "request_refund":
            exchange.memory.draft = None
            [order] = exchange.desk.get_orders([str(done.arguments["order_number"])], quiet=True)
            texts.append(refund_outcome(done, order.amount_of(done.output["refund_id"]), order.currency).text)
    return Answer(paragraphs(*dict.fromkeys(texts))) if texts else None


def answer_to(exchange: Exchange) -> Answer:
    memory, message = exchange.memory, exchange.message
    exchange.continues = True
    if message.is_yes:
        return after_yes(exchange)
    if takes_back_a_request(exchange):
        return explain_withdrawal(exchange)
    if message.is_no or (memory.asked in REFUND_QUESTIONS and message.tidied.strip(".!") == "cancel"):
        return after_no(exchange)
    if memory.asked == Question.CONFIRM_PERSON and gives_details(exchange):
        return hand_off(exchange)
    if carries_on(exchange) and memory.goal:
        return HANDLERS[memory.goal](exchange)
    if message.declines and not asks_something(message):
        return after_no(exchange)

    exchange.continues = False
    if not (parts := split_off_question(message)):
        return begin(exchange)
    exchange.message, aside = parts
    answer, policy = begin(exchange), policy_answer(exchange, aside)
    policy_text = policy.text if policy else _("The shop's help pages don't cover your other question.")
    # A question of ours has to come last.
    return (
        answer.after(policy_text)
        if answer.asks
        else Answer(paragraphs(answer.text, policy_text), answer.suggestions)
    )


def begin(exchange: Exchange) -> Answer:
    memory, message = exchange.memory, exchange.message
    intent, topic = intent_of(exchange)
    if intent in NEED_SIGN_IN and not exchange.is_signed_in:
        text = _("Please sign in with the email address that you ordered with, and I can help with that.")
        return Answer(text, [buttons.PERSON]).after(returns_policy(exchange) if topic == "send_back" else "")
    if not exchange.is_signed_in and not memory.is_waiting and message.is_short and message.has(r"\w+@\w+"):
        return Answer(_("To sign in, press **Sign in** at the top, and I'll email you a code."))
    if intent != Intent.LIST_ORDERS:
        memory.conditions = {}
    if intent != Intent.OTHER:
        # What led up to a request for a person, or to "what has gone wrong?", is part of it.
        is_sequel = topic == "person" or (memory.draft is not None and message.wants_exchange)
        said = memory.said if is_sequel or memory.topic == "problem" else []
        memory.goal, memory.topic, memory.said, memory.more = intent, topic, said, None
    if intent == message.guess.intent and message.guess.confidence < UNSURE and not names_an_order(exchange):
        return last_resort(exchange)
    return HANDLERS[intent](exchange)


def after_yes(exchange: Exchange) -> Answer:
    memory = exchange.memory
    is_just_ok = exchange.message.consists_of("ok|okay|k|alright|fine")
    if memory.asked == Question.CONFIRM_REFUND and memory.draft and memory.draft.shown:
        return request_refund(exchange, memory.draft, memory.draft.shown)
    if memory.asked == Question.CONFIRM_PERSON:
        return hand_off(exchange)
    if memory.asked == Question.ORDER and memory.goal and len(memory.orders) == 1:
        exchange.message.figures.orders = list(memory.orders)
        return HANDLERS[memory.goal](exchange)
    if is_just_ok and memory.goal in (Intent.ORDER_STATUS, Intent.PRODUCT_QUESTION):
        return anything_else(exchange)  # The list itself was the answer.
    if memory.asked == Question.ORDER:
        return Answer(
            _("Which order?"), [buttons.ORDER.text(number) for number in memory.orders], memory.asked
        )
    if memory.asked == Question.PRODUCT:
        return Answer(_("Which product?"), list(dict.fromkeys(dict(memory.products).values())), memory.asked)
    if memory.draft and (memory.asked in REFUND_QUESTIONS or not is_just_ok):
        memory.resume_draft()
        return discuss_refund(exchange)
    return anything_else(exchange) if is_just_ok else Answer(_("What can I help you with?"), menu(exchange))


def after_no(exchange: Exchange) -> Answer:
    memory = exchange.memory
    had_draft, memory.draft = memory.draft is not None, None
    if had_draft:
        return anything_else(exchange, _("All right, I haven't requested a refund."))
    if exchange.message.declines:
        text = _("All right. If you asked for that earlier and want it undone, the shop's team can help.")
        return Answer(text, menu(exchange))
    if memory.asked == Question.ORDER:
        return Answer(
            _("All right. If you have the order's number, I can look it up."), [buttons.PERSON], memory.asked
        )
    return (
        anything_else(exchange, _("All right."))
        if memory.asked
        else Answer(_("All right. I'm here if you need me."))
    )
