"""Other names for the same thing, which a small embedding model often does not know. English only."""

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
    lines = Path(__file__).with_suffix(".txt").read_text().splitlines()
    groups = (line.split(", ") for line in lines if line and not line.startswith("#"))
    return {
        tuple(stems(name.split(), "en")): [other for other in group if other != name]
        for group in groups
        for name in group
    }
