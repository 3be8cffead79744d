"""Greetings, thanks, and messages that were not understood."""

from django.utils.translation import gettext as _

from agent.builtin import buttons
from agent.builtin.buttons import Button
from agent.builtin.catalogue import ASKING, present
from agent.builtin.exchange import Answer, Exchange
from agent.builtin.handover import offer_person
from agent.builtin.intents import Intent
from agent.builtin.mentions import description_in, named
from agent.builtin.policies import quoted


def menu(exchange: Exchange) -> list[Button]:
    if exchange.is_signed_in:
        return [buttons.TRACK_ANY, buttons.ORDERS, buttons.REFUND_ANY, buttons.PERSON]
    return [buttons.DELIVERY, buttons.RETURNS, buttons.PERSON]


def abilities(exchange: Exchange) -> str:
    if exchange.is_signed_in:
        return _(
            "I can track your orders, request a refund, find products and answer from the shop's help pages."
        )
    return _(
        "I can find products and answer from the shop's help pages. Sign "
        "in, and I can help with your orders too."
    )


def anything_else(exchange: Exchange, opening: str = "") -> Answer:
    return Answer(f"{opening} {_('Is there anything else I can help with?')}".strip(), menu(exchange))


def chat(exchange: Exchange) -> Answer:
    guess = exchange.message.guess
    topic = guess.topic if guess.confidence > 0.6 else ""
    if topic == "thanks" and not exchange.message.has("bye|goodbye"):
        is_thanks = exchange.message.has(r"thank\w*|cheers|appreciate\w*")
        return anything_else(exchange, _("You're welcome.") if is_thanks else "")
    if topic in ("goodbye", "thanks"):
        return Answer(_("Goodbye. Write here any time that you need something."))
    if topic == "greeting" and exchange.memory.is_waiting:
        return Answer(_("The shop's team has been asked, and will reply here. I can help in the meantime."))
    openings = {
        "greeting": _("Hello!"),
        "abilities": _("Of course."),
        "identity": _("I'm the shop's automated assistant, not a person."),
    }
    if topic in openings:
        return Answer(f"{openings[topic]} {abilities(exchange)} {_('What do you need?')}", menu(exchange))
    return last_resort(exchange)


def last_resort(exchange: Exchange) -> Answer:
    """The examples know no shop's goods or customs, so its own catalogue and articles get a say."""
    message = exchange.message
    if description := description_in(ASKING.sub("", message.tidied)):
        found = exchange.desk.search_products(description)
        if places := named(description, [f"{product.product_name} {product.category}" for product in found]):
            exchange.memory.goal, exchange.memory.topic = Intent.PRODUCT_QUESTION, "find"
            return present(exchange, [found[place] for place in places])
        if message.guess.confidence < 0.8 and (passages := exchange.desk.search_help(message.tidied)):
            return quoted(passages, is_sure=False)
    return not_understood(exchange)


def not_understood(exchange: Exchange) -> Answer:
    if exchange.memory.is_waiting:
        return Answer(_("The shop's team will see that when they pick up this chat."))
    exchange.memory.is_lost = True
    if exchange.was_lost:
        return offer_person(exchange, _("Sorry, I still don't follow."))
    sorry = _("Sorry, I didn't get that.")
    return Answer(f"{sorry} {abilities(exchange)}", menu(exchange))
