"""The shape of a query: the tool's schema and its validator. `plan` then checks it against the columns."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self, get_args

from django.utils.translation import gettext as _
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator
from rapidfuzz import fuzz, process

from orders.shops.text import check_storable, storable

DEFAULT_LIMIT = 50
MAX_LIMIT = 200
MAX_ITEMS = 30
MAX_VALUES = 500
MAX_TEXT = 500

Operator = Literal["=", "!=", ">", "<", ">=", "<=", "like", "in"]
Function = Literal["count", "sum", "avg", "min", "max"]
# What models write by mistake, and what they mean by it.
MISTAKEN = {
    **dict.fromkeys(["==", "eq", "equals", "is"], "="),
    **dict.fromkeys(["<>", "ne", "not", "is not", "not in"], "!="),
    **dict.fromkeys(["contains", "ilike", "startswith", "~"], "like"),
    **{"gt": ">", "lt": "<", "gte": ">=", "lte": "<=", "=>": ">=", "=<": "<=", "between": ">="},
    **{"average": "avg", "mean": "avg", "total": "sum", "distinct": "count"},
}


def quoted(value: object) -> str:
    """A caller's own words, fit to be given back in an error."""
    text = storable(str(value))
    return f"“{text[:60]}…”" if len(text) > 60 else f"“{text}”"


def nearest(word: str, choices: Sequence[str], mistaken: Mapping[str, str] = MISTAKEN) -> str:
    meant = {choice.lower(): choice for choice in choices}
    meant |= {wrong: right for wrong, right in mistaken.items() if right in choices and wrong not in meant}
    match = process.extractOne(word[:100].lower(), list(meant), scorer=fuzz.ratio)
    return meant[match[0]] if match else ""


def wrong_choice(word: object, choices: Sequence[str]) -> str:
    return _("%(word)s is not allowed. Did you mean “%(nearest)s”? Use one of: %(choices)s") % {
        "word": quoted(word),
        "nearest": nearest(str(word), choices),
        "choices": " ".join(choices),
    }


def _one_of(literal: Any) -> BeforeValidator:
    def check(word: object) -> object:
        if word not in get_args(literal):
            raise ValueError(wrong_choice(word, get_args(literal)))
        return word

    return BeforeValidator(check)


def _check_value(value: object) -> object:
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, bool) or not isinstance(item, str | int | float | None):
            raise ValueError(_("must be text, a number, null, or a list of these"))
        if isinstance(item, float) and not math.isfinite(item):
            raise ValueError(_("must be a finite number"))
        if item is not None and len(check_storable(str(item))) > MAX_TEXT:
            raise ValueError(_("may have at most %(most)d characters") % {"most": MAX_TEXT})
    return value


def _without_titles(schema: dict[str, Any]) -> None:
    """The schema is sent with every model call, so it says nothing twice."""
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)
        if part.get("default") == []:
            del part["default"]


SCALARS = [{"type": "string"}, {"type": "number"}]
Value = Annotated[
    Any,
    BeforeValidator(_check_value),
    WithJsonSchema({"anyOf": [*SCALARS, {"type": "null"}, {"type": "array", "items": {"anyOf": SCALARS}}]}),
]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra=_without_titles)


class Filter(Part):
    column: str
    op: Annotated[Operator, _one_of(Operator)]
    value: Value


class Aggregate(Part):
    fn: Annotated[Function, _one_of(Function)]
    column: str


class Query(Part):
    select_columns: list[str] = Field([], max_length=MAX_ITEMS)
    filters: list[Filter] = Field([], max_length=MAX_ITEMS)
    group_by: list[str] = Field([], max_length=MAX_ITEMS)
    aggregates: list[Aggregate] = Field([], max_length=MAX_ITEMS, description="Each is named fn_column.")
    having: list[Filter] = Field([], max_length=MAX_ITEMS, description="Filters on aggregates, by name.")
    order_by: list[str] = Field([], max_length=MAX_ITEMS, description="-total sorts from the largest.")
    limit: int = Field(DEFAULT_LIMIT, ge=1, description=f"At most {MAX_LIMIT} rows come back.")
    offset: int = Field(0, ge=0, le=1_000_000_000)

    @model_validator(mode="before")
    @classmethod
    def _null_means_left_out(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {
                name: part for name, part in given.items() if part is not None or name not in cls.model_fields
            }
        return given

    @model_validator(mode="after")
    def _has_few_enough_values(self) -> Self:
        lists = [given.value for given in self.filters + self.having if isinstance(given.value, list)]
        if sum(map(len, lists)) > MAX_VALUES:
            raise ValueError(
                _("The lists of a query may hold at most %(most)d values.") % {"most": MAX_VALUES}
            )
        return self
