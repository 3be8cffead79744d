"""One message in, one answer out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from agent.builtin.buttons import Button
from agent.builtin.desk import Desk
from agent.builtin.memory import Memory, Question
from agent.builtin.message import Message
from orders.shops.models import Shop

MAX_QUOTED = 400


@dataclass(slots=True)
class Answer:
    text: str
    suggestions: Sequence[str | Button] = ()
    asks: Question | None = None

    def after(self, opening: str) -> "Answer":
        return Answer(f"{opening}\n\n{self.text}".strip(), self.suggestions, self.asks)


@dataclass(slots=True)
class Exchange:
    shop: Shop
    desk: Desk
    message: Message
    memory: Memory
    # This message carries on with the goal in memory, and does not begin one.
    continues: bool = False
    # Products that the customer has just picked from a list.
    picked: list[str] = field(default_factory=list)
    was_lost: bool = False

    @property
    def is_signed_in(self) -> bool:
        return "get_order" in self.desk.tools

    def answers(self, *questions: Question) -> bool:
        return self.continues and self.memory.asked in questions

    @property
    def own_words(self) -> str:
        """What the customer has typed towards this goal, for staff."""
        said = self.memory.said if self.message.is_yes else [*self.memory.said, self.message.text]
        text = " / ".join(said)
        if len(text) > MAX_QUOTED:
            text = f"{text[: MAX_QUOTED - 101]}…{text[-100:]}"
        return _("The customer wrote: “%(words)s”") % {"words": text}
