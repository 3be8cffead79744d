"""The columns of `order_view`. The view, validation, the tool's description and the docs all follow this."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Entity(StrEnum):
    ORDER = "order"
    CUSTOMER = "customer"
    PRODUCT = "product"
    LINE = "line"


class Kind(StrEnum):
    TEXT = "text"
    DATE = "date"
    MONTH = "month"
    MONEY = "money"
    NUMBER = "number"


ORDERED = ("=", "!=", ">", "<", ">=", "<=", "in")
OPERATORS = dict.fromkeys(Kind, ORDERED) | {Kind.TEXT: ("=", "!=", "like", "in")}
FUNCTIONS = {
    Kind.TEXT: ("count",),
    Kind.DATE: ("count", "min", "max"),
    Kind.MONTH: ("count", "min", "max"),
    Kind.MONEY: ("count", "sum", "avg", "min", "max"),
    Kind.NUMBER: ("count", "sum", "avg", "min", "max"),
}
FORMATS = {
    Kind.TEXT: "text; letter case is ignored",
    Kind.DATE: "YYYY-MM-DD",
    Kind.MONTH: "YYYY-MM",
    Kind.MONEY: "an amount in the order's currency, such as 12.50",
    Kind.NUMBER: "a number",
}


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    entity: Entity
    kind: Kind
    meaning: str
    # SQL over the tables o (orders), c (customers), p (products) and l (lines).
    sql: str
    # The folded form that is compared, sorted and grouped, where it is not the value itself.
    key_sql: str = ""
    # No two rows of the entity share a value.
    identifies: bool = False
    # A shop has few values, so an error can list them.
    is_label: bool = False
    # What models call it by mistake. These are only ever suggested against, never accepted.
    mistaken_as: str = ""


def month_of(date_sql: str) -> str:
    return f"SUBSTR(CAST({date_sql} AS TEXT), 1, 7)"


ORDER, CUSTOMER, PRODUCT, LINE = Entity
TEXT, DATE, MONTH, MONEY, NUMBER = Kind

# fmt: off
DECLARED = (
    Column("order_id", ORDER, TEXT, "the number that the customer knows, without #", "o.number",
           "o.number_key", identifies=True, mistaken_as="id order orders number order_number invoice *"),
    Column("order_date", ORDER, DATE, "the day of the order, in the shop's time zone", "o.date",
           mistaken_as="date day created_at ordered_at purchase_date timestamp"),
    Column("order_month", ORDER, MONTH, "the month of order_date", month_of("o.date"), mistaken_as="month"),
    Column("status", ORDER, TEXT, "pending (not sent yet), shipped, delivered, cancelled or the store's word",
           "o.status", is_label=True, mistaken_as="state order_status"),
    Column("total", ORDER, MONEY, "the whole order, with discounts, tax and shipping", "o.total_minor",
           mistaken_as="amount revenue sales spent spend value order_total total_amount total_price"),
    Column("amount_paid", ORDER, MONEY, "what was really paid", "o.paid_minor", mistaken_as="paid payment"),
    Column("amount_refunded", ORDER, MONEY, "refunded so far, here and in the store",
           "(o.refunded_minor + o.unbooked_minor)", mistaken_as="refund refunded refund_amount"),
    Column("currency", ORDER, TEXT, "a code such as GBP", "o.currency", is_label=True),
    Column("tracking_number", ORDER, TEXT, "the parcel's number", "o.tracking_number", "o.tracking_key"),
    Column("customer_id", CUSTOMER, TEXT, "the shop's id for the customer", "c.code", "c.code_key",
           identifies=True, mistaken_as="user_id customers"),
    Column("customer_name", CUSTOMER, TEXT, "full name", "c.name", "c.name_key",
           mistaken_as="name customer buyer client"),
    Column("email", CUSTOMER, TEXT, "email address", "c.email", "c.email_key", mistaken_as="customer_email"),
    Column("region", CUSTOMER, TEXT, "where the customer lives", "c.region", "c.region_key", is_label=True,
           mistaken_as="city country location area town address"),
    Column("product_id", PRODUCT, TEXT, "the shop's id for the product", "p.code", "p.code_key",
           identifies=True, mistaken_as="sku item_id products"),
    Column("product_name", PRODUCT, TEXT, "full name", "p.name", "p.name_key",
           mistaken_as="product item item_name title"),
    Column("category", PRODUCT, TEXT, "the kind of product", "p.category", "p.category_key", is_label=True,
           mistaken_as="type product_type product_category department"),
    Column("unit_price", LINE, MONEY, "the price at which one unit was sold", "l.unit_price_minor",
           mistaken_as="price cost"),
    Column("quantity", LINE, NUMBER, "units on the line", "l.quantity", mistaken_as="qty units items"),
    Column("line_total", LINE, MONEY, "unit_price times quantity, before discounts", "l.total_minor",
           mistaken_as="subtotal item_total"),
)
# fmt: on
COLUMNS = {column.name: column for column in DECLARED}


def describe_columns() -> list[dict[str, Any]]:
    return [
        {
            "name": column.name,
            "entity": column.entity.value,
            "type": column.kind.value,
            "meaning": column.meaning,
            "format": FORMATS[column.kind],
            "operators": list(OPERATORS[column.kind]),
            "functions": list(FUNCTIONS[column.kind]),
        }
        for column in DECLARED
    ]


def tool_description() -> str:
    """Prompt text: a change to it is a change in behaviour."""

    def described(column: Column) -> str:
        form = {DATE: FORMATS[DATE], MONTH: FORMATS[MONTH], MONEY: "money"}.get(column.kind)
        return f"{column.name} ({', '.join(filter(None, [form, column.meaning]))})"

    entities = "\n".join(
        f"{entity}: {'; '.join(described(column) for column in DECLARED if column.entity is entity)}"
        for entity in Entity
    )
    return (
        "List, count or total orders. Not for one known order (use get_order) or to browse the catalogue"
        f" (use search_products). Columns:\n{entities}\n"
        "Use select_columns to list, or group_by and aggregates to total. A list has one row per entity"
        " selected, so product columns alone give each product once. An aggregate counts each order once per"
        " group, count counts distinct values, and currencies are never added together. For a product's or"
        " category's revenue, sum line_total, not total. Cancelled orders count unless you filter them out."
        " All filters must hold. Text ignores case, % is the wildcard of like, and null means missing."
    )
