from datetime import date
from functools import cached_property

from hypothesis import given
from hypothesis import strategies as st

from agent.builtin.message import Message
from agent.builtin.periods import COUNTS, MONTHS
from tests.fuzz.inputs import fuzzing, soup

WORDS = [
    *MONTHS, *COUNTS, *"#$£€%.,-/~?", "last", "past", "days", "years", "ago", "between", "and", "from", "to",
    "since", "before", "in", "of", "order", "orders", "refund", "half", "dollars", "cents", "each", "x", "k",
    "hundred", "percent", "2026-02", "29/02/24", "1st", "the", "yes", "no", "not", "1,5", "12.50", "monday",
]  # fmt: skip
# `guess` is the embedding model's, not a parser's.
READINGS = [
    name
    for name, member in vars(Message).items()
    if isinstance(member, property | cached_property) and name != "guess"
]


@fuzzing(80)
@given(
    soup(WORDS, [" ", " ", ""], most=10),
    st.sampled_from([date(2028, 2, 29), date(2027, 1, 1)]),
    st.booleans(),
)
def test_any_message_can_be_read_in_every_way(text, today, month_first):
    message = Message(text, today, month_first=month_first)

    readings = {name: getattr(message, name) for name in READINGS}

    assert not (readings["is_yes"] and readings["is_no"])
    if message.period and message.period.first and message.period.last:
        assert message.period.first <= message.period.last
