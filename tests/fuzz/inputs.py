"""Odd input for our parsers. The suite tries a few seeded examples; FUZZ_EXAMPLES=N tries N new ones."""

import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

# Digits that `int` or `\d` disagree about, case changes that alter a length, and invisible characters.
ODD = [*"²½٣۴①５൧İßﬁſK\0\xa0\u200b\u202e\ufeff\u0301😀\n\t\\"]
NUMBERS = ["0", "00", "1", "7", "12", "13", "31", "99", "100", "1234", "2026", "9999", "9" * 19, "9" * 120]


def fuzzing(examples):
    more = int(os.environ.get("FUZZ_EXAMPLES", 0))
    return settings(
        max_examples=more or examples, derandomize=not more, suppress_health_check=list(HealthCheck)
    )


def soup(pieces, joints=("", " "), most=8):
    """Text made of what a parser looks for, which gets much further into it than random characters do."""
    piece = st.one_of(st.sampled_from(pieces), st.sampled_from(NUMBERS), st.sampled_from([*pieces, *ODD]))
    return st.builds(str.join, st.sampled_from(joints), st.lists(piece, max_size=most))


@st.composite
def damaged(draw, samples, patches):
    """One of the samples, with a few stretches replaced."""
    sample = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(sample)))
        sample = sample[:start] + draw(patches) + sample[start + draw(st.integers(0, 6)) :]
    return sample


def any_json(words):
    scalars = st.sampled_from([None, True, 0, -1, 1.5, 1e308, 2**63, "", "x", "\0", *words])
    return st.recursive(
        scalars,
        lambda inner: (
            st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(words), inner, max_size=2)
        ),
        max_leaves=4,
    )
