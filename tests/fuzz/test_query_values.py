from contextlib import suppress

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from orders.query.columns import COLUMNS
from orders.query.run import run_query
from orders.query.spec import Query
from orders.shops.errors import Refusal
from tests.factories import as_customer, make_order
from tests.fuzz.inputs import any_json, fuzzing, soup

WORDS = [
    "%",
    "_",
    "'",
    '"',
    "-",
    ".",
    ",",
    "e",
    "E+",
    "NaN",
    "inf",
    "$",
    "#",
    "2026-03",
    "-02",
    "T",
    "\ud800",
]
SCALARS = soup(WORDS, [""], most=4) | st.floats() | st.integers() | st.none()
VALUES = SCALARS | st.lists(SCALARS, max_size=3) | any_json(["value"])
OPERATORS = st.sampled_from(["=", "!=", ">", "<", ">=", "<=", "like", "in"])


@pytest.fixture
def actors(owner, ada, bob):
    make_order(ada, "1", lines=[("Mug", 2, 1225)])
    make_order(bob, "bobs-order", lines=[("Lamp", 1, 3050)])
    return {"staff": owner, "ada": as_customer(ada)}


@fuzzing(60)
@given(
    st.sampled_from(["staff", "ada"]),
    st.sampled_from(list(COLUMNS)),
    OPERATORS,
    VALUES,
    st.sampled_from([None, None, "count", "sum", "avg", "max"]),
)
def test_any_value_gives_rows_or_a_reason_and_never_anothers_order(actors, who, column, op, value, function):
    condition = {"column": f"{function}_{column}" if function else column, "op": op, "value": value}
    query = (
        {"group_by": ["order_id"], "aggregates": [{"fn": function, "column": column}], "having": [condition]}
        if function
        else {"select_columns": ["order_id"], "filters": [condition]}
    )

    with suppress(ValidationError, Refusal):
        answer = orjson.dumps(run_query(actors[who], Query.model_validate(query)))
        assert who == "staff" or b"bobs-order" not in answer
