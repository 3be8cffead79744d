"""What only a person can do."""

from django.utils.translation import gettext as _

from agent.builtin import buttons
from agent.builtin.choosing import choose_order
from agent.builtin.exchange import Answer, Exchange
from agent.builtin.intents import Intent
from agent.builtin.memory import Question
from agent.builtin.wording import bold, paragraphs
from orders.models import OrderStatus

ADDRESS_WORDS = r"\w*\d\w*|\S+@\S+|street|road|lane|avenue"


def offer_person(exchange: Exchange, opening: str, summary: str = "", question: str = "") -> Answer:
    exchange.memory.summary = summary
    text = paragraphs(opening, question or _("Shall I pass this to the shop's team?"))
    return Answer(text, [buttons.YES, buttons.NO], Question.CONFIRM_PERSON)


def gives_details(exchange: Exchange) -> bool:
    """A new address, or "yes, and tell them…", in reply to the offer of a person."""
    message = exchange.message
    if message.has(r"^(?:yes|yeah|yep|sure)\b(?!.*\b(?:but|wait|first|refund)\b).*"):
        return True
    if exchange.memory.goal != Intent.CHANGE_ADDRESS or message.button or message.figures.orders:
        return False
    return "?" not in message.text and not message.points and message.has(ADDRESS_WORDS)


def hand_off(exchange: Exchange) -> Answer:
    memory = exchange.memory
    summary = memory.summary if exchange.continues else ""
    if not summary and memory.order:
        summary = _("The chat was about order %(number)s.") % {"number": memory.order}
    exchange.desk.call("hand_off", summary=f"{summary} {exchange.own_words}".strip())
    return handed_off(exchange)


def handed_off(exchange: Exchange) -> Answer:
    exchange.memory.is_waiting, exchange.memory.draft = True, None
    return Answer(_("I've passed this to the shop's team. They will reply here."))


def fetch_person(exchange: Exchange) -> Answer:
    """A hand-over takes up staff time, so anything short of a clear request is asked about first."""
    guess = exchange.message.guess
    if guess.topic == "person" and guess.confidence > 0.85:
        return hand_off(exchange)
    is_no_complaint = guess.topic == "person" or exchange.message.has("invoice|receipt")
    opening = "" if is_no_complaint else _("I'm sorry about that. It needs a person to look into it.")
    return offer_person(exchange, opening)


def change_order(exchange: Exchange) -> Answer:
    """A cancellation, an exchange or a new address."""
    memory, message = exchange.memory, exchange.message
    is_address = memory.goal == Intent.CHANGE_ADDRESS
    details = _("Type the new details and I'll pass them to the shop's team, or shall I pass it on as it is?")
    question = details if is_address and not message.has(r"to .*\d.*|is \d.*") else ""
    is_about_account = memory.topic == "contact_details" or message.has(
        "account|billing|profile|on file|subscription"
    )
    if not exchange.is_signed_in or (is_about_account and not message.has("order")):
        return offer_person(exchange, _("I can't change that myself, but the shop's team can."), "", question)

    is_exchange = message.wants_exchange
    if is_exchange:
        memory.draft = None
    order = choose_order(
        exchange, _("Which order is it?"), lambda order: (order.status == OrderStatus.PENDING) != is_exchange
    )
    if isinstance(order, Answer):
        return Answer(order.text, list(dict.fromkeys([*order.suggestions, buttons.PERSON])), order.asks)
    number = {"number": bold(order.number)}
    if order.status == OrderStatus.CANCELLED:
        text = _("Order %(number)s is already cancelled.") % number
        return Answer(text, [buttons.REFUND_STATUS, buttons.PERSON])
    if is_address:
        summary = _("Wants the address or details on order %(number)s changed.")
    elif memory.topic == "cancel":
        summary = _("Wants order %(number)s cancelled.")
    else:
        summary = _("Wants a change to order %(number)s.")
    if memory.topic == "amend":
        opening = _("I can't change or exchange order %(number)s myself, but the shop's team can help.")
    elif order.status == OrderStatus.DELIVERED:
        opening = _(
            "Order %(number)s has already been delivered, so the shop's team would have to sort this out."
        )
    elif order.status == OrderStatus.SHIPPED:
        opening = _(
            "Order %(number)s has already been shipped, so it may be too late, but the shop's team can check."
        )
    elif is_address:
        opening = _("I can't change the address on order %(number)s myself, but the shop's team can.")
    else:
        opening = _(
            "I can't cancel order %(number)s myself, but the shop's team can. It stands until they confirm."
        )
    return offer_person(exchange, opening % number, summary % {"number": order.number}, question)
