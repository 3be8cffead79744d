"""The sentences that buttons send. They are recognised as they stand, in any language, with no model."""

import re
from dataclasses import dataclass

from django.utils.translation import gettext, gettext_noop

from agent.builtin.intents import Guess, Intent


@dataclass(frozen=True, slots=True)
class Button:
    english: str
    guess: Guess | None = None
    answer: str = ""

    def text(self, number: str = "") -> str:
        return gettext(self.english) % {"number": number}


TRACKING = Guess(Intent.ORDER_STATUS, "tracking")
MONEY_BACK = Guess(Intent.REFUND, "money_back")

TRACK = Button(gettext_noop("Where is order %(number)s?"), TRACKING)
REFUND = Button(gettext_noop("I want a refund for order %(number)s"), MONEY_BACK)
CANCEL = Button(gettext_noop("Cancel order %(number)s"), Guess(Intent.CANCEL_ORDER, "cancel"))
ORDER = Button(gettext_noop("Order %(number)s"), TRACKING, answer="order")
TRACK_ANY = Button(gettext_noop("Where is my order?"), TRACKING)
REFUND_ANY = Button(gettext_noop("I want a refund"), MONEY_BACK)
REFUND_STATUS = Button(gettext_noop("Where is my refund?"), Guess(Intent.REFUND_STATUS, "progress"))
ORDERS = Button(gettext_noop("Show my orders"), Guess(Intent.LIST_ORDERS, "history"))
PERSON = Button(gettext_noop("Talk to a person"), Guess(Intent.HUMAN, "person"))
RETURNS = Button(gettext_noop("What is your returns policy?"), Guess(Intent.POLICY_QUESTION, "returns"))
DELIVERY = Button(gettext_noop("How long does delivery take?"), Guess(Intent.POLICY_QUESTION, "delivery"))
MORE = Button(gettext_noop("Show more"), Guess(Intent.LIST_ORDERS, "history"), answer="more")
YES_REFUND = Button(gettext_noop("Yes, request it"), answer="yes")
YES = Button(gettext_noop("Yes, please"), answer="yes")
NO = Button(gettext_noop("No, thanks"), answer="no")
EVERYTHING = Button(gettext_noop("The whole order"), MONEY_BACK, "everything")
DAMAGED = Button(gettext_noop("It arrived damaged"), MONEY_BACK, "damaged")
NOT_RECEIVED = Button(gettext_noop("It never arrived"), MONEY_BACK, "not_received")
WRONG_ITEM = Button(gettext_noop("I got the wrong item"), MONEY_BACK, "wrong_item")
OTHER_REASON = Button(gettext_noop("Another reason"), MONEY_BACK, "other")

REASONS = [DAMAGED, NOT_RECEIVED, WRONG_ITEM]
ALL = [value for value in list(globals().values()) if isinstance(value, Button)]


def pressed(text: str) -> tuple[Button | None, str]:
    """The button whose sentence this is, and the order number in it."""
    for button in ALL:
        for sentence in (gettext(button.english), button.english):
            pattern = re.escape(sentence).replace(
                re.escape("%(number)s"), r"#?(?P<number>\S{1,64}(?: \d\S{0,30})?)"
            )
            if match := re.fullmatch(pattern, text):
                number = match.groupdict().get("number", "")
                # "Order status" and "Cancel order please" are typed, and name no order.
                if not number or number.isupper() or re.search(r"\d", number):
                    return button, number.rstrip(".?!,")
    return None, ""
