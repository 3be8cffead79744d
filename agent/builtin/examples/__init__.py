"""Messages to learn from: a file for each intent, with a [heading] for each of its topics."""

from functools import cache
from pathlib import Path


@cache
def load_examples() -> tuple[tuple[str, str], ...]:
    """Pairs of a message and its topic, such as ("any offers", "policy_question.offers")."""
    examples = []
    for file in sorted(Path(__file__).parent.glob("*.txt")):
        topic = file.stem
        for line in filter(None, file.read_text(encoding="utf-8").splitlines()):
            if line.startswith("["):
                topic = f"{file.stem}.{line.strip('[]')}"
            else:
                examples.append((line, topic))
    return tuple(examples)
