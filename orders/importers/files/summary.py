"""What a file holds, as the preview and the command tell it."""

from dataclasses import dataclass, field

from django.utils.translation import gettext as _

MAX_EXAMPLES = 25


@dataclass
class Remark:
    count: int = 0
    examples: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        text = ", ".join(self.examples)
        if more := self.count - len(self.examples):
            return _("%(examples)s and %(more)d more") % {"examples": text, "more": more}
        return text


class Remarks(dict[str, Remark]):
    """Sentences, each with the orders or rows that it is about."""

    def add(self, sentence: str, example: str) -> None:
        remark = self.get(sentence) or self.setdefault(sentence, Remark())
        remark.count += 1
        if remark.count <= MAX_EXAMPLES:
            remark.examples.append(example)

    def rows(self) -> list[tuple[str, int, str]]:
        return [(sentence, remark.count, str(remark)) for sentence, remark in self.items()]

    def lines(self) -> list[str]:
        return [f"{sentence} ({count:,}): {examples}" for sentence, count, examples in self.rows()]


@dataclass
class Sums:
    total_minor: int = 0
    paid_minor: int = 0
    refunded_minor: int = 0


@dataclass
class Summary:
    records: int = 0
    lines: int = 0
    sums: dict[str, Sums] = field(default_factory=dict)
    first_date: str = ""
    last_date: str = ""
    left_out: Remarks = field(default_factory=Remarks)
    notes: Remarks = field(default_factory=Remarks)
