from collections.abc import Sequence

from django.utils.translation import gettext as _

from orders.shops.errors import Invalid
from orders.shops.text import storable

MAX_PROBLEMS = 20


def quoted(text: str) -> str:
    """A cell as a message shows it: short, on one line, and with nothing that a terminal would obey."""
    plain = "".join(letter if letter.isprintable() else " " for letter in storable(text[:200]).strip())
    return f"“{plain[:60]}…”" if len(plain) > 60 else f"“{plain}”"


class BadValue(Exception):
    """Raised where the row is not known. The text finishes a sentence that begins with the value."""

    field = cell = ""


class BadFile(Invalid):
    def __init__(self, *problems: str) -> None:
        self.problems = list(problems[:MAX_PROBLEMS])
        if len(problems) > MAX_PROBLEMS:
            self.problems.append(_("There are more problems after these."))
        super().__init__("\n".join(self.problems))


class MissingColumns(BadFile):
    pass


class Question(Invalid):
    """The file can be read in more than one way. The answer goes in the option of this name."""

    def __init__(self, text: str, option: str, answers: Sequence[tuple[str, str]]) -> None:
        super().__init__(text)
        self.option, self.answers = option, answers
