"""Which of the customer's own things a message names."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from rapidfuzz.distance import OSA

from agent.builtin.periods import COUNT, count_of
from agent.builtin.spelling import KEY_WORDS, tidy

# The words of talking to a shop. What is left of a message may describe a product.
SHOP_TALK = frozenset([*KEY_WORDS, *Path(__file__).with_name("shop_talk.txt").read_text().split()])


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:'\w+)?", text)


def singular(word: str) -> str:
    return re.sub(r"(?<=\w{3})(?:(?<=ss)es|(?<=[cs]h)es|(?<=x)es|(?<!s)s)$", "", word)


def description_in(text: str, *, keep_figures: bool = False) -> str:
    words = [word for word in words_of(text) if word not in SHOP_TALK]
    return " ".join(word for word in words if keep_figures or not word.isdigit())


def same_word(word: str, other: str) -> bool:
    word, other = singular(word), singular(other)
    return word == other or (len(word) > 5 and word[0] == other[0] and OSA.distance(word, other) <= 1)


def named(text: str, names: Sequence[str]) -> list[int]:
    """The places of the names that tidied text picks out. "The desk lamp" beats another lamp."""
    words = {word for word in words_of(text) if word not in SHOP_TALK and len(word) > 1}
    hits = []
    for name in names:
        own = words_of(tidy(name))
        shared = {word for word in words if any(same_word(word, other) for other in own)}
        is_quoted = bool(own) and f" {' '.join(own)} " in f" {' '.join(words_of(text))} "
        hits.append({*shared, *own} if is_quoted else set() if all(map(str.isdigit, shared)) else shared)
    return [place for place, hit in enumerate(hits) if hit and not any(hit < other for other in hits)]


def quantity_of(text: str, name: str) -> int | None:
    """How many of this item tidied text speaks of, if it says."""
    own = words_of(tidy(name))
    counting = rf"\b({COUNT})(?: ?x | of (?:the |my )?(?:(?:{COUNT}) )?| )([^\W\d]+(?: [^\W\d]+){{0,2}})"
    for count, following in re.findall(rf"(?={counting})", text):
        words = takewhile(lambda word: word not in SHOP_TALK, following.split())
        if any(same_word(word, other) for word in words for other in own):
            return count_of(count) or None
    return None
