"""Which of the customer's own things a message names."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import OSA

from agent.builtin.periods import COUNT, count_of
from agent.builtin.spelling import KEY_WORDS, tidy

# The words of talking to a shop. What is left of a message may describe a product.
SHOP_TALK = frozenset(KEY_WORDS).union(
    """a about actually after again ago all already also am amount an and another any anymore anything are arrive
    arriving as asap ask asked at back bad be because been before being bent both bought broke but buy by came
    can can't cancelled check chipped come coming completely contain containing could cracked crushed damage day
    days dented details did didn't different dispatch do does doesn't don't done earlier else even ever every
    everything expect expected faulty few find first fit for from full get getting give go going gone got had half
    happened happening has hasn't have haven't having hello help here hey hi how i i'd i'll i'm i've id if in
    instead into is isn't it it's item items its just kindly know last late latest leaking let like list long look
    looking lost made make many me mean meant mine missing money month more most much my need never new news next no
    not now number of off ok okay old oldest on once one ones only or other our out over packages paid parcels past
    pay pending pieces place placed please products purchased purchases really receive recent recently refunds
    request ripped said say says scratched second see send sent shattered ship should show smashed so some sorry
    spend spent still stopped stuff sure take taking tell than thank that that's the their them then there these
    they thing things think third this those till time to too torn total track turned two under until up update us
    very waiting want wanted was wasn't way we week weeks well were what what's when where's which whole why will
    with won't work working would wrong year yes yet you your""".split()  # noqa: SIM905
)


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
    for word in words_of(description_in(text)):
        if any(same_word(word, other) for other in own):
            before = rf"\b({COUNT}) ?(?:x |of (?:the |my )?(?:(?:{COUNT}) )?)?(?:[^\W\d]+ ){{0,2}}?"
            match = re.search(rf"{before}(?<!\w){re.escape(word)}\b", text)
            if match and "refund" not in match[0] and not re.search(r"\b(?:for|on|back|off)\b", match[0]):
                return count_of(match[1]) or None
    return None
