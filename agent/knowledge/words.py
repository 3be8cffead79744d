"""From text to the terms that search compares."""

import re
import unicodedata
from functools import cache

from django.utils.translation import gettext as _
from py_rust_stemmers import SnowballStemmer

from orders.shops.errors import Invalid
from orders.shops.text import fold, storable

MAX_QUERY_CHARACTERS = 10_000

STEMMERS = {
    "ar": "arabic", "da": "danish", "de": "german", "el": "greek", "en": "english", "es": "spanish",
    "fi": "finnish", "fr": "french", "hu": "hungarian", "it": "italian", "nb": "norwegian", "nl": "dutch",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish", "ta": "tamil", "tr": "turkish",
}  # fmt: skip

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese
# Letters and digits come apart, so that "64GB" and "64 GB" are the same two words.
WORD = re.compile(rf"[{UNSPACED}]|\d+(?:\.\d+)?|(?:[^\W\d_{UNSPACED}]|[\u0900-\u0dff])+")
HYPHENATED = re.compile(r"\b([^\W\d_]+)-([^\W\d_]+)")
ACCENT_OR_CLITIC = re.compile(r"[\u0300-\u036f]|(?<=\w)['’](?:s|t|m|d|re|ve|ll)\b")
PHRASE_END = re.compile(r"[(,;:|!?\n–—]|\.\s|\s-\s")

# After one of these, a phrase has named its thing and goes on to describe it.
LINKS = frozenset(
    re.findall(r"\w+", "about at by for from in into on that to where which who with without you i")
)
FILLERS = LINKS | frozenset(
    re.findall(
        r"\w+",
        """a am an and any anything are as be been but can could did didn do does doesn don get got had has
        have hello hey hi how if is isn it its just know like looking me my need of one ones or our please pls
        show so some something tell thanks the their them there these they thing things this those us want was
        we were what when why will would your""",
    )
)


def checked_query(query: str) -> str:
    if len(query) > MAX_QUERY_CHARACTERS:
        raise Invalid(_("The query is too long. Say in a sentence what to look for."))
    if not query.strip():
        raise Invalid(_("The query is empty. Say what to look for."))
    return " ".join(storable(query).split())


def words_of(text: str) -> list[str]:
    plain = unicodedata.normalize("NFC", ACCENT_OR_CLITIC.sub("", unicodedata.normalize("NFD", fold(text))))
    return WORD.findall(plain)


def content_words(text: str) -> list[str]:
    return [word for word in words_of(text) if word not in FILLERS]


def stems(words: list[str], language: str) -> list[str]:
    stemmer = _stemmer(language)
    return list(stemmer.stem_words(words)) if stemmer else words


def indexed_terms(text: str, language: str) -> list[str]:
    joined = [fold(first + second) for first, second in HYPHENATED.findall(text)] if "-" in text else []
    return stems(content_words(text) + joined, language)


def head_words(text: str, phrases: int = 1) -> list[str]:
    """What kind of thing each opening phrase names: "case" in "leather phone case with strap"."""
    return list(filter(None, map(_head_word, PHRASE_END.split(text[:300])[:phrases])))


def _head_word(phrase: str) -> str:
    head = ""
    for word in words_of(phrase):
        if head and word in LINKS:
            break
        if word not in FILLERS and len(word) > 2 and not word[0].isdigit():
            head = word
    return head


def opposites(word: str) -> set[str]:
    """Embeddings take "sleeveless" and "sleeved" for near twins, though one rules the other out."""
    if len(word) > 6 and word.endswith("less"):
        root = word.removesuffix("less")
        return {root.removesuffix("e") + "ed", root + root[-1] + "ed"}
    if len(word) > 4 and word.endswith("ed"):
        return {word[:-cut] + "less" for cut in (1, 2, 3)}
    return set()


@cache
def _stemmer(language: str) -> SnowballStemmer | None:
    name = STEMMERS.get(language.partition("-")[0])
    return SnowballStemmer(name) if name else None
