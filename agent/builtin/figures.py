"""Amounts and order numbers in a message.

"Refund 1001" could be either. What the wording does not settle is `loose`, and is settled later against the
customer's own orders.
"""

import re
from dataclasses import dataclass, field
from decimal import Decimal

from agent.builtin.periods import COUNTS

NUMBER = r"-?(?:\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{1,3}(?:\.\d{3})+,\d\d?|\d{1,15}(?:[.,]\d{1,6})?|\.\d\d?)"
START, END = r"(?<![\w#.,/-])", r"(?![\w/-]|[.,]\d)"
SIGN = r"[$£€¥₹]|(?<![a-z])(?:usd|gbp|eur|inr|aud|cad|chf|jpy|rs\.?)"
NAME = r"[$£€¥₹]|(?:usd|gbp|eur|inr|aud|cad|chf|jpy|rs|dollars?|bucks|pounds?|quid|euros?|rupees?|yen|kr)\b"
NOT_MONEY = r"(?! ?(?:%|(?:percent|days?|weeks?|months?|years?|hours?|items?|pieces?|times|x|of)\b))"
AMOUNTS = (
    rf"(?P<minus>{START}-)?(?:{SIGN}) ?(?P<n>{NUMBER}){END}",
    rf"{START}(?P<n>{NUMBER}) ?(?:{NAME})(?: (?:and )?(?P<cents>\d\d){END}(?= ?(?:p|pence|cents|back|$)))?",
    rf"{START}(?P<small>\d{{1,3}}) ?(?:p|pence|cents?)\b",
    rf"{START}(?P<n>{NUMBER}) (?:back|off|refund(?:ed)?)\b",
    rf"\b(?:refund of|amount(?: of| is)?:?|make (?:it|that)|pay me|give me) (?P<n>{NUMBER}){END}{NOT_MONEY}",
    rf"{START}(?P<n>-?\d{{1,9}}[.,]\d\d?){END}(?! ?(?:kg|cm|mm|m|l|inch|%)\b)",
)
CODE = r"[a-z0-9]+(?:[-_/.][a-z0-9]+)*"
ORDER_CUE = r"\b(?:order|invoice|reference|ref)s?(?: ?(?:number|no|nr|num|id)\b\.?)?(?: is| was)?[ :]*#? ?"
NOT_AN_ORDER = r"(?![.,]\d| ?(?:days?|weeks?|months?|hours?|times|items?|of|more)\b)"
TENS = {"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70,
        "eighty": 80, "ninety": 90, "thirteen": 13, "fourteen": 14, "sixteen": 16, "seventeen": 17,
        "eighteen": 18, "nineteen": 19}  # fmt: skip
SPELLED = {**COUNTS, **TENS}
SPELLED_WORD = "|".join([*SPELLED, "hundred", "thousand"])
SPELLED_AMOUNT = rf"\b(?!(?:a|one|two|three|four) back)(?:(?:{SPELLED_WORD})(?: and)?[ -])+(?={NAME}|back\b)"
# In "I paid 89 and want 30 back" and "15, not 20", only one figure is asked for.
BACKGROUND = (
    rf"\b(?:paid|spent|costs?|worth|not|instead of|out of) (?:{SIGN})? ?{NUMBER}{END}(?: ?(?:{NAME}))?"
)
CURRENCIES = {
    r"£|\b(?:gbp|pounds?|quid)\b": {"GBP"},
    r"€|\b(?:eur|euros?)\b": {"EUR"},
    r"\$|\b(?:usd|dollars?|bucks)\b": {"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN"},
}
BOUNDS = {
    ">": "over|above|more than|greater than|bigger than",
    ">=": "at least",
    "<": "under|below|less than|cheaper than",
    "<=": "at most|up to",
}


@dataclass(slots=True)
class Figures:
    orders: list[str] = field(default_factory=list)
    amounts: list[Decimal] = field(default_factory=list)
    loose: list[str] = field(default_factory=list)
    bounds: list[tuple[str, Decimal]] = field(default_factory=list)  # such as (">", 100)
    currencies: set[str] = field(default_factory=set)  # those that the amounts could be in
    share: Decimal | None = None  # 0.5 for "half"


def to_amount(text: str) -> Decimal | None:
    if not re.fullmatch(NUMBER, text):
        return None
    comma_is_decimal = re.search(r",\d\d?$", text)
    return Decimal(text.replace(".", "").replace(",", ".") if comma_is_decimal else text.replace(",", ""))


def spelled_out(match: re.Match[str]) -> str:
    total = group = 0
    for word in re.findall(r"[a-z]+", match[0]):
        if word == "thousand":
            total, group = total + (group or 1) * 1000, 0
        else:
            group = (group or 1) * 100 if word == "hundred" else group + SPELLED.get(word, 0)
    return f"{total + group} "


def take_orders(text: str) -> tuple[list[str], str]:
    """The numbers that tidied text calls orders, and the text without them."""
    orders: list[str] = []

    def take(match: re.Match[str]) -> str:
        if not match[0].endswith(f"#{match['code']}") and not re.search(r"\d", match["code"]):
            return match[0]
        orders.append(match["code"][:64])
        return "order ~"

    money = rf"(?! ?(?:{NAME})(?! ?\d))"
    rest = re.sub(rf"(?:{ORDER_CUE}|# ?)(?P<code>(?>{CODE})){NOT_AN_ORDER}{money}", take, text)
    return list(dict.fromkeys(orders)), rest


def read_figures(text: str) -> Figures:
    figures = Figures()
    text = re.sub(SPELLED_AMOUNT, spelled_out, text)
    text = text.replace("a fiver", "5 pounds").replace("a tenner", "10 pounds")

    def cut(pattern: str) -> list[re.Match[str]]:
        nonlocal text
        matches = list(re.finditer(pattern, text))
        text = re.sub(pattern, "~", text)
        return matches

    cut(BACKGROUND)
    figures.currencies.update(*(codes for sign, codes in CURRENCIES.items() if re.search(sign, text)))
    money = rf"(?:{SIGN})? ?({NUMBER}){END}{NOT_MONEY}"
    for match in cut(rf"\bbetween {money}(?: ?(?:{NAME}))? and {money}"):
        figures.bounds += [
            (">=", to_amount(match[1]) or Decimal(0)),
            ("<=", to_amount(match[2]) or Decimal(0)),
        ]
    for operator, words in BOUNDS.items():
        figures.bounds += [(operator, to_amount(m[1]) or Decimal(0)) for m in cut(rf"\b(?:{words}) {money}")]
    for match in cut(
        r"\b(\d{1,3}) ?(?:%|percent)|\bhalf\b(?! (?:of )?(?:my |the |them )(?:\w+ )?(?:is|are|was|were)\b)"
    ):
        figures.share = Decimal(match[1] or 50) / 100
    for pattern in AMOUNTS:
        for match in cut(pattern):
            parts = match.groupdict()
            cents = Decimal(parts.get("cents") or parts.get("small") or 0) / 100
            amount = (to_amount(parts.get("n") or "0") or Decimal(0)) + cents
            figures.amounts.append(-amount if parts.get("minus") else amount)
    loose = re.findall(rf"{START}(?:{NUMBER}|{CODE}){END}{NOT_MONEY}", text)
    figures.loose = [token[:64] for token in loose if re.search(r"\d", token)]
    return figures
