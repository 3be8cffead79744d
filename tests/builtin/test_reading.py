from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.builtin.intents import asks_for_person
from agent.builtin.message import Message
from agent.builtin.wording import plain
from agent.markdown import ShopMarkdown

WEDNESDAY = date(2026, 3, 11)


def read(text, **options):
    return Message(text, WEDNESDAY, **options)


@pytest.mark.parametrize(
    ("text", "orders", "amounts"),
    [
        ("I'd like 20 back on order 1001", ["1001"], ["20"]),
        ("refund £12.50 for #AP-516073.", ["AP-516073"], ["12.50"]),
        ("order no. W2378156: 12,50 €", ["W2378156"], ["12.50"]),
        ("$1,299.00 on order ORD/2026/03/17", ["ORD/2026/03/17"], ["1299"]),
        ("1.299,50 eur, order number is 2026-03-02", ["2026-03-02"], ["1299.50"]),
        ("order 1001 £20", ["1001"], ["20"]),
        ("twenty five pounds please", [], ["25"]),
        ("a hundred and ten dollars", [], ["110"]),
        ("give me 50p", [], ["0.50"]),
        ("I paid 89 and want 30 back", [], ["30"]),
        ("make it 15, not 20", [], ["15"]),
        ("refund -$5", [], ["-5"]),
        ("I placed the order 3 days ago", [], []),
        ("I ordered it 5 days back", [], []),
        ("the 1.5 kg bag", [], []),
        ("order status", [], []),
    ],
)
def test_order_numbers_and_amounts_are_told_apart(text, orders, amounts):
    figures = read(text).figures

    assert (figures.orders, figures.amounts) == (orders, [Decimal(amount) for amount in amounts])


@settings(max_examples=60)
@given(st.integers(1, 10**9), st.sampled_from(["£{:,}", "{} back", "${}", "{:,} dollars", "refund of {}"]))
def test_any_amount_is_read_exactly(minor, form):
    amount = Decimal(minor).scaleb(-2)

    assert read(f"order 1001, {form.format(amount)} please").figures.amounts == [amount]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("last month", "2026-02-01", "2026-02-28"),
        ("last week", "2026-03-02", "2026-03-08"),
        ("this year", "2026-01-01", "2026-12-31"),
        ("yesterday", "2026-03-10", "2026-03-10"),
        ("in the last 10 days", "2026-03-01", "2026-03-11"),
        ("in the past month", "2026-02-11", "2026-03-11"),
        ("in December", "2025-12-01", "2025-12-31"),
        ("in may", "2025-05-01", "2025-05-31"),
        ("March last year", "2025-03-01", "2025-03-31"),
        ("in 2024", "2024-01-01", "2024-12-31"),
        ("on Monday", "2026-03-09", "2026-03-09"),
        ("on the 3rd of March", "2026-03-03", "2026-03-03"),
        ("Feb 29, 2024", "2024-02-29", "2024-02-29"),
        ("02/03/2026", "2026-03-02", "2026-03-02"),
        ("since 2026-01-15", "2026-01-15", None),
        ("before February", None, "2026-01-31"),
        ("after January", "2026-02-01", None),
        ("between 3 and 9 march", "2026-03-03", "2026-03-09"),
        ("from November to January", "2025-11-01", "2026-01-31"),
        ("from February to June", "2025-02-01", "2025-06-30"),
    ],
)
def test_periods(text, first, last):
    period = read(f"what did I buy {text}?").period

    assert (period.first, period.last) == tuple(day and date.fromisoformat(day) for day in (first, last))


def test_a_date_in_figures_follows_the_shops_habit_unless_it_cannot():
    assert read("on 02/03/2026", month_first=True).period.first == date(2026, 2, 3)
    assert read("on 25/02/2026", month_first=True).period.first == date(2026, 2, 25)


@pytest.mark.parametrize("text", ["may I see my orders", "it may be late", "order 2025", "on 31/02/2026"])
def test_what_is_not_a_period(text):
    assert read(text).period is None


@pytest.mark.parametrize("text", ["yes", "Yes please!", "ok go ahead", "yep, that's right, thanks", "👍"])
def test_a_yes(text):
    assert read(text).is_yes


@pytest.mark.parametrize(
    "text",
    [
        "yes?",
        "yes but make it 30",
        "yes . no wait",
        "not ok",
        "yesterday",
        "thanks",
        "yes, don't refund it",
        "ok no",
        "yes" + " " * 700 + "no",
    ],
)
def test_not_a_yes(text):
    assert not read(text).is_yes


@pytest.mark.parametrize(
    ("text", "position"),
    [
        ("the second one", 1),
        ("2", 1),
        ("3rd please", 2),
        ("the last one", -1),
        ("wait a second", None),
        ("my first order", None),
        ("the 3rd of March", None),
    ],
)
def test_places_in_a_list(text, position):
    assert read(text).position == position


@pytest.mark.parametrize(
    ("text", "declines"),
    [
        ("do not cancel my order", True),
        ("I dont want a refund", True),
        ("I can not cancel", False),
        ("why did you not refund me", False),
        ("it did not arrive", False),
    ],
)
def test_negation(text, declines):
    assert read(text).declines == declines


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Talk to a person", True),
        ("human please", True),
        ("This is no good. Can I speak with someone?", True),
        ("put me through to customer service", True),
        ("I don't need to talk to a person", False),
        ("I tried to speak to the manager yesterday", False),
        ("is this tent big enough for one person", False),
        ("are you a human?", False),
    ],
)
def test_only_a_plain_request_for_a_person_bypasses_the_model(text, expected):
    assert asks_for_person(text) == expected


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from([*"*_`[]()<>!#-+=~|\\&.1a ", "&amp;", "1. ", "/x"]), max_size=12).map("".join)
)
def test_escaped_text_renders_as_itself(text):
    blocks = ShopMarkdown(frozenset()).parse(plain(text))

    assert {block.type for block in blocks} <= {"paragraph_open", "inline", "paragraph_close"}
    pieces = [piece for block in blocks for piece in block.children or []]
    assert {piece.type for piece in pieces} <= {"text"}
    assert "".join(piece.content for piece in pieces) == " ".join(text.split())
