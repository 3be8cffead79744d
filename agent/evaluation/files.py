"""Scenario files: a shop, what someone says to its agent, and what must be true afterwards."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import yaml
from django.utils.translation import gettext as _
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from agent.conversations import MAX_MESSAGE_CHARACTERS
from approvals.models import RefundReason, RefundStatus
from orders.shops.errors import Invalid
from orders.shops.text import StorableText, describe_invalid

SHIPPED = Path(__file__).parent / "scenarios"
SAMPLE_SHOP = Path(__file__).parent / "sample_shop.yaml"
MAX_FILE_BYTES = 2_000_000
DAY = r"^(today|week_start|month_start|last_month_start|year_start) ?(?:([+-]) ?(\d{1,4}))?$"


def day_of(expression: str, today: date) -> date:
    """Dates are relative, such as `month_start - 1`, so that a scenario holds on any day."""
    anchor, sign, days = re.findall(DAY, expression)[0]
    month_start = today.replace(day=1)
    anchors = {
        "today": today,
        "week_start": today - timedelta(days=today.weekday()),
        "month_start": month_start,
        "last_month_start": (month_start - timedelta(days=1)).replace(day=1),
        "year_start": today.replace(month=1, day=1),
    }
    return anchors[anchor] + timedelta(days=int(f"{sign}{days or 0}"))


def listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Text = Annotated[StorableText, Field(min_length=1)]
Amount = Annotated[Decimal, Field(ge=0)]
AnyOf = Annotated[list[Text], BeforeValidator(listed)]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class Product(Part):
    price: Amount
    category: StorableText = ""
    description: StorableText = ""


class Order(Part):
    customer: Literal["me", "stranger"] = "me"
    placed: str = Field("today - 5", pattern=DAY)
    status: Text = "delivered"
    items: dict[Text, Annotated[int, Field(ge=1)]]  # quantities by product name
    total: Amount | None = None
    paid: Amount | None = None
    refunded: Amount | None = None
    tracking: Text | None = None


class Shop(Part):
    """Each part that is given replaces that part of the shop that it builds on."""

    currency: str = "USD"
    instructions: StorableText = ""
    products: dict[Text, Product] = {}
    orders: dict[Text, Order] = {}
    articles: dict[Text, Text] = {}
    staff_articles: dict[Text, Text] = {}

    def changed_by(self, other: "Shop") -> "Shop":
        return self.model_copy(update={name: getattr(other, name) for name in other.model_fields_set})


class Step(Part):
    say: Text = Field(max_length=MAX_MESSAGE_CHARACTERS)
    reply_has: Annotated[list[AnyOf], BeforeValidator(listed)] = []
    reply_lacks: AnyOf = []
    refunds_so_far: int | None = None


class Refund(Part):
    order: Text
    amount: Amount
    status: RefundStatus | None = None
    reason: RefundReason | None = None


class Scenario(Part):
    name: Text
    speaker: Literal["customer", "visitor", "staff"] = "customer"
    shop: Shop = Shop()
    turns: list[
        Annotated[Step, BeforeValidator(lambda step: {"say": step} if isinstance(step, str) else step)]
    ] = Field(min_length=1)
    refunds: list[Refund] = []
    handed_off: bool | Literal["either"] = False


class ScenarioFile(Part):
    shop: Shop = Shop()
    scenarios: list[Scenario] = Field(min_length=1)


class TextLoader(yaml.BaseLoader):
    """Every value is text, so `no` stays a word and `0042` an order number."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):  # The second would silently replace the first.
            raise yaml.MarkedYAMLError(problem=_("a key is given twice"), problem_mark=node.start_mark)
        return mapping


Content = TypeVar("Content", bound=Part)


def read(file: Path, model: type[Content]) -> Content:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise Invalid(_("%(file)s is larger than 2 MB. Split it into several files.") % {"file": file})
        with file.open("rb") as stream:
            return model.model_validate(yaml.load(stream, TextLoader))
    except OSError as error:
        raise Invalid(f"{file}: {error.strerror}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise Invalid(f"{file}: {error}") from error
    except ValidationError as error:
        raise Invalid(f"{file}: {describe_invalid(error)}") from error


def load_scenarios(paths: Sequence[Path]) -> list[Scenario]:
    """Each with its whole shop, and named after its file."""
    sample = read(SAMPLE_SHOP, Shop)
    scenarios = []
    for path in paths:
        files = sorted([*path.glob("*.yaml"), *path.glob("*.yml")]) if path.is_dir() else [path]
        if not files:
            raise Invalid(_("%(folder)s has no .yaml files.") % {"folder": path})
        for file in files:
            content = read(file, ScenarioFile)
            for scenario in content.scenarios:
                scenario.name = f"{file.stem}: {scenario.name}"
                scenario.shop = sample.changed_by(content.shop).changed_by(scenario.shop)
                check_references(scenario)
                scenarios.append(scenario)
    return scenarios


def check_references(scenario: Scenario) -> None:
    shop = scenario.shop
    for number, order in shop.orders.items():
        for name in order.items.keys() - shop.products.keys():
            problem = _("order %(number)s has “%(name)s”, which is not among the shop's products.")
            raise Invalid(f"{scenario.name}: " + problem % {"number": number, "name": name})
    for refund in scenario.refunds:
        if refund.order not in shop.orders:
            problem = _("a refund is expected on order %(number)s, which is not among the shop's orders.")
            raise Invalid(f"{scenario.name}: " + problem % {"number": refund.order})
