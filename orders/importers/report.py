from dataclasses import dataclass, field

# A report is read by a person, and a million-line file could fill the memory with remarks.
MAX_NAMED = 1_000


@dataclass(frozen=True, slots=True)
class OrderConflict:
    """Something said about an order that was not applied. The message holds no personal text."""

    number: str
    message: str

    def __str__(self) -> str:
        return f"{self.number}: {self.message}"


@dataclass(slots=True)
class Report:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    conflict_count: int = 0
    conflicts: list[OrderConflict] = field(default_factory=list)

    @property
    def count(self) -> int:
        return self.added + self.updated + self.unchanged

    def add_conflict(self, number: str, message: str) -> None:
        self.conflict_count += 1
        if len(self.conflicts) < MAX_NAMED:
            self.conflicts.append(OrderConflict(number, message))
