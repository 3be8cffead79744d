"""What a message is about."""

import re
from dataclasses import dataclass
from enum import StrEnum

from django.utils.translation import gettext


class Intent(StrEnum):
    ORDER_STATUS = "order_status"
    LIST_ORDERS = "list_orders"
    REFUND = "refund"
    REFUND_STATUS = "refund_status"
    CANCEL_ORDER = "cancel_order"
    CHANGE_ADDRESS = "change_address"
    PRODUCT_QUESTION = "product_question"
    POLICY_QUESTION = "policy_question"
    HUMAN = "human"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Guess:
    intent: Intent
    topic: str  # a heading in that intent's file of examples
    confidence: float = 1
    runner_up: Intent | None = None


PERSON = (
    r"(?:an? |the |your |some |one of your )?(?:real |live |actual |human )?"
    r"(?:human(?: being)?|person|people|agent|operator|representative|advis[eo]r|manager|supervisor|executive"
    r"|some(?:one|body)|staff|member of staff|team|customer (?:service|care|support))"
)
PERSON_REQUEST = re.compile(
    rf"\b(?:(?:talk|speak|chat) (?:to|with)|(?:connect|transfer|put|pass) me (?:through |over )?(?:to|with)) "
    rf"{PERSON}\b"
    rf"|^(?:(?:i want|i need|get me|give me) )?(?!people|team|some){PERSON}(?:,? (?:please|pls|plz"
    rf"|now))?[ .!?]*$"
)
# "I don't need to talk to anyone" and "I tried to speak to the manager" are not requests.
NOT_A_REQUEST = re.compile(
    r"\b(?:no|not|never|without|rather than|instead of|tried|if|when|hours)\b|n[’']t\b|\bdont\b"
)


def asks_for_person(text: str) -> bool:
    """Only plain requests. Whatever this misses, a model reads next."""
    if text == gettext("Talk to a person"):
        return True
    lowered = text[:300].strip().lower()
    request = PERSON_REQUEST.search(lowered)
    if request is None:
        return False
    clause = re.split(r"[.,;!?]", lowered[: request.start()])[-1]
    return not NOT_A_REQUEST.search(clause)


def classify(text: str) -> Guess:
    # Imported here because the run loop loads this module for `asks_for_person` alone.
    from agent.builtin.classifier import trained_classifier

    if asks_for_person(text):
        return Guess(Intent.HUMAN, "person")
    by_topic = trained_classifier().probabilities(text)

    def topics_of(intent: Intent) -> dict[str, float]:
        return {name.partition(".")[2]: p for name, p in by_topic.items() if name.startswith(f"{intent}.")}

    totals = {intent: sum(topics_of(intent).values()) for intent in Intent}
    best, second = sorted(totals, key=totals.__getitem__, reverse=True)[:2]
    topics = topics_of(best)
    return Guess(best, max(topics, key=topics.__getitem__), totals[best], second)


def warm_up() -> None:
    """Train now, if need be, so that the first customer does not wait for it."""
    classify("hello")
