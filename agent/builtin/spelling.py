"""Puts text-speak, and slips in the words that matter to a shop, into the spelling that the rules expect."""

import re
from collections import Counter
from functools import cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from agent.builtin.examples import load_examples
from orders.shops.text import fold

MAX_CHARACTERS = 600
SHORT_FORMS = {
    "u": "you", "ur": "your", "r": "are", "pls": "please", "plz": "please", "plss": "please",
    "wat": "what", "wht": "what", "wen": "when", "whr": "where", "hw": "how", "abt": "about",
    "thx": "thanks", "ty": "thanks", "thnx": "thanks", "wanna": "want to", "im": "i'm", "ive": "i've",
    "dont": "don't", "didnt": "didn't", "doesnt": "doesn't", "hasnt": "hasn't", "havent": "haven't",
    "isnt": "isn't", "wasnt": "wasn't", "cant": "can't", "wont": "won't", "wheres": "where's",
    "whats": "what's", "thats": "that's", "oder": "order", "ordr": "order", "odr": "order",
    "cod": "cash on delivery", "emi": "emi instalments", "pincode": "postcode", "eta": "arrival time",
}  # fmt: skip
KEY_WORDS = (
    "address", "agent", "arrived", "available", "broken", "cancel", "cancellation", "change", "coupon",
    "customer", "damaged", "defective", "deliver", "delivered", "delivery", "difference", "discount",
    "dispatched", "exchange", "guarantee", "history", "human", "instalments", "offer", "offers", "order",
    "ordered", "orders", "package", "parcel", "payment", "person", "previous", "price", "product",
    "purchase", "received", "refund", "refunded", "replacement", "return", "shipment", "shipped", "shipping",
    "status", "thanks", "tracking", "voucher", "warranty", "where",
)  # fmt: skip
# Real words that are one slip away from a key word.
NOT_SLIPS = frozenset({
    "charge", "chance", "older", "pride", "prime", "prick", "prince", "statue", "tanks", "packed", "shopped",
    "shopping", "slipped", "slipping", "skipped", "skipping", "trucking", "refined", "pavement", "broker",
    "produce", "cancer", "humane", "parson", "pricey", "rerun",
})  # fmt: skip


def tidy(text: str) -> str:
    plain = " ".join(fold(text[:MAX_CHARACTERS]).replace("’", "'").split())
    return re.sub(r"(?<![\w'#-])[a-z]+(?![\w'-])", lambda word: corrected(word[0]), plain)


def corrected(word: str) -> str:
    if word in SHORT_FORMS:
        return SHORT_FORMS[word]
    if len(word) < 4 or word in known_words():
        return word
    alike = [key for key in KEY_WORDS if key[0] == word[0] and word not in (f"{key}s", f"{key}d")]
    nearest = process.extractOne(word, alike, scorer=OSA.distance, score_cutoff=1 if len(word) < 9 else 2)
    return nearest[0] if nearest else word


@cache
def known_words() -> frozenset[str]:
    """The examples are misspelt on purpose, but seldom twice in the same way."""
    words = re.findall(r"[a-z]+", " ".join(text for text, _topic in load_examples()))
    repeated = {word for word, count in Counter(words).items() if count > 1}
    return frozenset({*repeated, *KEY_WORDS, *NOT_SLIPS})
