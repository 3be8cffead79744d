"""Other names for the same thing, which a small embedding model often does not know. English only."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from agent.knowledge.words import stems

LONGEST_PHRASE = 3


def phrases_of(words: list[str], language: str) -> Iterator[tuple[str, list[str]]]:
    """The words in order, those of one known phrase together, each with its other names."""
    groups, terms, start = _groups() if language.startswith("en") else {}, stems(words, language), 0
    while start < len(words):
        lengths = range(min(LONGEST_PHRASE, len(words) - start), 1, -1)
        end = start + next((n for n in lengths if tuple(terms[start : start + n]) in groups), 1)
        yield " ".join(words[start:end]), groups.get(tuple(terms[start:end]), [])
        start = end


@cache
def _groups() -> dict[tuple[str, ...], list[str]]:
    groups = defaultdict[tuple[str, ...], list[str]](list)
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines():
        if line and not line.startswith("#"):
            asked_for, _arrow, meant = line.partition(" > ")
            for name in asked_for.split(", "):
                others = groups[tuple(stems(name.split(), "en"))]
                others += [other for other in (meant or line).split(", ") if other not in (name, *others)]
    return dict(groups)
