"""A customer's message, and all that can be read from it without the shop's data."""

import re
from datetime import date
from functools import cached_property

from agent.builtin.buttons import pressed
from agent.builtin.figures import read_figures, take_orders
from agent.builtin.intents import Guess, classify
from agent.builtin.periods import COUNT, Calendar, count_of
from agent.builtin.spelling import tidy

YES = (
    r"y|ye|ya|yes+|yea|yeah|yep|yup|yse|sure|ok|okay|okey|k|alright|correct|confirm(?:ed)?|i confirm|proceed"
    r"|go ahead|go on|go for it|do it|do that|please do|absolutely|definitely|of course|sounds good|agreed"
    r"|(?:that's|that is|all) (?:right|correct|fine|good)|fine|i (?:do|would)|request it|submit(?: it)?"
    r"|send it|👍"
)
NO = (
    r"n|no+|nope|nah|not now|not yet|not really|never ?mind|forget (?:it|that|about it)|leave it|stop|wait"
    r"|don't(?: bother| do (?:it|that))?|cancel (?:that|the request)|no need|i(?:'ve)? changed my mind|👎"
)
COURTESY = (
    r"please|thanks|thank you|cheers|ta|great|perfect|good|then|now|sir|madam"
    r"|oh|um+|hm+|ah|well|actually|sorry"
)
GAP = r"[\s,.!:)]*"
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
NEGATED = re.compile(
    r"\b(?:don't|do not|never|no need to|not|no longer|didn't|did not)"
    r"(?: (?:really|want|wish|need|mean|asking|ask|looking|trying|to|for|you|a|any|my|the))*"
    r" (?:cancel\b|cancellation|refund\b|money back|change\b|return\b|(?:talk|speak) to)[^,.;!?]*?(?=[,.;!?]"
    r"| but | just | i |$)"
)
# "Why did you not refund me?" and "I can not cancel" ask for the very thing that they negate.
NOT_A_WISH = re.compile(r"\b(?:why|can|could|you|they|still|if)\b(?: \w+)? ?$")
REASONS = {
    "wrong_item": (
        r"\bwrong\b(?! with| address)|incorrect|(?:not|n't) what i|different (?:item|product|colou?r|size)"
        r"|not as described|someone else's"
    ),
    "damaged": (
        r"damag|\bbroke|crack|smash|shatter|\bchip(?:ped)?\b|\bdent(?:s|ed)?\b|scratch(?:ed|es)?\b|\btorn\b"
        r"|ripped|\bleak|\bfault|defect|\bbent\b|stained|crushed|in (?:pieces|bits)|\bholes?\b|expired"
        r"|mou?ldy|\bdead\b|snapped|fell apart|(?:n't|not|stopped) (?:work|turn(?:ing)? on|charg|switch)"
    ),
    "not_received": (
        r"(?:never|n't|not)(?: \w+){0,2} (?:arriv|receiv|came\b|come\b|deliver|(?:show|turn)(?:ed|n)? up"
        r"|got\b|get\b|here\b)|missing|\blost\b|stolen|nothing (?:came|arrived)|only (?:got|received)"
        r"|(?:got|received) only|only (?:\w+ ){1,5}(?:came|arrived)\W*$"
    ),
}
STATUSES = {
    "open": (
        r"(?:open|outstanding|undelivered|active|current) (?:orders?|ones)|(?:anything|have|are"
        r"|still) (?:open|outstanding)|on (?:the"
        r"|their|its) way|(?:not|\w+n't)(?: been| yet)* (?:delivered|arrived)"
    ),
    "pending": r"pending|processing|unshipped|(?:not|\w+n't)(?: been| yet)* (?:shipped|sent|dispatched)",
    "cancelled": r"cancell?ed",
    "delivered": r"delivered|completed",
    "shipped": r"shipped|dispatched|in transit",
    "refunded": r"refunded",
}


class Message:
    def __init__(self, text: str, today: date, *, month_first: bool = False) -> None:
        self.text, self.today, self.month_first = " ".join(text.split()), today, month_first
        self.button, button_order = pressed(self.text)
        whole = tidy(self.text)
        self.tidied = self.without_negated_wish(whole)
        self.declines = self.tidied != whole
        orders, rest = take_orders(self.tidied)
        self.period, self.rest = Calendar(today, month_first=month_first).read(rest)
        self.figures = read_figures("" if self.button else self.rest)
        self.figures.orders = [button_order] if button_order else [*map(self.as_typed, orders)]

    def part(self, text: str) -> "Message":
        return Message(text, self.today, month_first=self.month_first)

    @staticmethod
    def without_negated_wish(text: str) -> str:
        """Embeddings take "do not cancel my order" for a cancellation, so they never see it."""
        return NEGATED.sub(lambda match: match[0] if NOT_A_WISH.search(text[: match.start()]) else "", text)

    def as_typed(self, token: str) -> str:
        match = re.search(re.escape(token), self.text, re.IGNORECASE)
        return match[0] if match else token

    def has(self, pattern: str) -> bool:
        return re.search(rf"\b(?:{pattern})\b", self.tidied) is not None

    @cached_property
    def guess(self) -> Guess:
        return self.button.guess if self.button and self.button.guess else classify(self.tidied)

    @property
    def is_short(self) -> bool:
        return len(self.tidied.split()) <= 5

    @cached_property
    def is_yes(self) -> bool:
        """Nothing but agreement. "Yes, but make it 30" and "yes?" are not."""
        if self.button:
            return self.button.answer == "yes"
        if self.declines or len(self.text) > 80:
            return False
        return self.consists_of(YES) or re.fullmatch(r"please[.! ]*", self.tidied) is not None

    @cached_property
    def is_no(self) -> bool:
        if self.button:
            return self.button.answer == "no"
        if self.declines:
            return not re.sub(rf"\b(?:{NO}|{COURTESY}|i|i'm|am|it|any ?more)\b|\W", "", self.tidied)
        return len(self.text) <= 80 and self.consists_of(
            NO, rf"{COURTESY}|ok|it's (?:ok|fine)|i'm (?:ok|fine|good)"
        )

    def consists_of(self, words: str, padding: str = COURTESY) -> bool:
        rest, count = re.subn(rf"(?<![\w'])(?:{words})(?![\w'])", "", self.tidied)
        return count > 0 and re.fullmatch(GAP, re.sub(rf"\b(?:{padding})\b", "", rest)) is not None

    @property
    def position(self) -> int | None:
        """The index that "the second one" or "2" picks from a list."""
        if match := re.fullmatch(r"(?:number |no\.? ?|option |the )?(\d\d?)(?: please)?[.!) ]*", self.tidied):
            return int(match[1]) - 1 if int(match[1]) else None
        if match := re.search(r"\b(\d\d?)(?:st|nd|rd|th)(?: one| order| item|(?: please)?\W*$)", self.rest):
            return int(match[1]) - 1 if int(match[1]) else None
        for index, word in enumerate(ORDINALS):
            if re.search(
                rf"(?<!my )(?<!a )(?<!est )\b{word}(?: one| order| item| pair|(?: please)?\W*$)", self.rest
            ):
                return index
        return 0 if self.has("top one") else -1 if self.has("the last one|bottom one") else None

    @property
    def points(self) -> bool:
        return self.position is not None or self.wants_other

    @property
    def describes_an_order(self) -> bool:
        return self.has("the (?:one|order) (?:with|from|for|that had|i (?:placed|ordered))")

    @property
    def wants_latest(self) -> bool:
        words = (
            r"latest|newest|newer|most recent|(?:last|recent) (?:order|purchase|time|one)"
            r"|just (?:placed|ordered)"
        )
        return self.has(words) and not self.has("orders|purchases")

    @property
    def wants_oldest(self) -> bool:
        return self.has("oldest|earliest|older ones?|my (?:very )?first (?:order|purchase)") and not self.has(
            "orders"
        )

    @property
    def wants_other(self) -> bool:
        return self.has(
            r"(?:other|another|different|wrong) (?:order|one)|the other$|(?:one|order) before(?: that| it)?$"
            r"|previous one|not (?:that|this) (?:one|order)"
        )

    @property
    def wants_more(self) -> bool:
        if self.button:
            return self.button.answer == "more"
        return self.is_short and self.has(
            r"(?:more|next|next page|older ones|the rest)(?: orders| please)?(?=\W*$)"
        )

    @property
    def wants_everything(self) -> bool:
        if self.button:
            return self.button.answer == "everything"
        return self.has(
            r"everything|whole|entire|full(?:y)?|all of (?:it|them)|the lot|the rest|what's left|^(?:all"
            r"|both)"
        )

    @property
    def wants_exchange(self) -> bool:
        asks = self.has(r"exchanged?|swap(?:ped)?|replaced?|replacement|send (?:me )?(?:a new|another)")
        return asks and not self.has(
            r"(?:not?|don't (?:want|need)) (?:an? |it )?(?:exchange|swap|replace)\w*"
        )

    @property
    def is_question(self) -> bool:
        return "?" in self.text or self.has("^(?:how|when|what|where|who|do i|will|should i|can i)")

    @property
    def refers_back(self) -> bool:
        return self.has(r"it|its|it's|that|this|they|them|these|those|the order")

    @property
    def how_many_orders(self) -> int | None:
        match = re.search(rf"\b(?:last|latest|recent|first) ({COUNT}) (?:orders|purchases)", self.tidied)
        return count_of(match[1]) or None if match else None

    @property
    def status(self) -> str | None:
        return next((status for status, pattern in STATUSES.items() if self.has(pattern)), None)

    @cached_property
    def reason(self) -> str | None:
        if self.button:
            return self.button.answer if self.button.answer in (*REASONS, "other") else None
        # "It isn't damaged, I just don't like it" gives no reason of ours.
        text = re.sub(
            r"(?:\bnot|n't|\bnothing(?:'s| is)?) (?:damaged|broken|faulty|wrong|missing)|wrong order",
            "",
            self.tidied,
        )
        return next((reason for reason, pattern in REASONS.items() if re.search(pattern, text)), None)
