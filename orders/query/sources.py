"""The FROM and WHERE of a query: the narrowest tables that hold its columns, narrowed to the actor.

Every source gives the same rows as `order_view` would, with fewer repeats.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from django.db import connection

from orders.models import Customer, Order, OrderView, Product
from orders.query.columns import CUSTOMER, DECLARED, LINE, ORDER, PRODUCT, Column, Entity, Kind, month_of
from orders.query.expressions import Expressions, all_of
from orders.query.plan import CURRENCY, Condition

FEW_SALES = 3_000
ON_LINES = frozenset({PRODUCT, LINE})
DATES = (Kind.DATE, Kind.MONTH)
IDS = {ORDER: "o.id", CUSTOMER: "o.customer_id", PRODUCT: "l.product_id", LINE: "l.id"}
VIEW_NAMES = {column.name: f"v.{column.name}" for column in DECLARED} | {
    f"{column.name}_key": f"v.{column.name}_key" for column in DECLARED if column.key_sql
}
LINE_DATES = {"order_date": "l.date", "order_month": month_of("l.date")}


@dataclass
class Source:
    sql: Expressions
    tables: str
    ids: dict[Entity, str]
    # The entity that no two rows share, if there is one.
    one_row_per: Entity | None = None
    # SQL for the columns that this source does not read as they are declared.
    names: dict[str, str] = field(default_factory=dict)
    conditions: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"FROM {self.tables} WHERE {all_of(self.conditions)}"

    def value(self, column: Column) -> str:
        return self.names.get(column.name, column.sql)

    def key(self, column: Column) -> str:
        return self.names.get(f"{column.name}_key", column.key_sql) or self.value(column)

    @property
    def currency(self) -> str:
        return self.value(CURRENCY.column)

    @property
    def day(self) -> str:
        return self.names.get("order_date", "o.date")

    def where(self, filters: Iterable[Condition], *more: str) -> "Source":
        for given in filters:
            key = self.key(given.term.column)
            self.conditions.append(self.sql.condition(given, key, self.currency, self.day))
        self.conditions += more
        return self

    def having_any(self, subjects: Collection[Entity]) -> "Source":
        if ORDER not in subjects:
            present = " OR ".join(f"{self.ids[entity]} IS NOT NULL" for entity in sorted(subjects))
            self.conditions.append(f"({present})")
        return self


def _on(filters: list[Condition], entities: Collection[Entity]) -> list[Condition]:
    return [given for given in filters if given.term.column.entity in entities]


def _join(filters: list[Condition], entities: Collection[Entity], required: bool = False) -> str:
    """An inner join lets the database start from either side, so use one wherever it is the same."""
    required |= any(not given.accepts_missing for given in _on(filters, entities))
    return "JOIN" if required else "LEFT JOIN"


def needs_a_product(filters: list[Condition]) -> bool:
    return _join(filters, {PRODUCT}) == "JOIN"


def _with_customers(filters: list[Condition], read: Collection[Entity]) -> str:
    """The shops are always equal. Saying so lets a filter use the indexes that lead with the shop."""
    if CUSTOMER in read or _on(filters, {CUSTOMER}):
        join = _join(filters, {CUSTOMER})
        return f" {join} orders_customer c ON c.id = o.customer_id AND c.shop_id = o.shop_id"
    return ""


def _with_products(filters: list[Condition], read: Collection[Entity]) -> str:
    if PRODUCT in read or _on(filters, {PRODUCT}):
        return (
            f" {_join(filters, {PRODUCT})} orders_product p ON p.id = l.product_id AND p.shop_id = o.shop_id"
        )
    return ""


def view_source(sql: Expressions, filters: list[Condition]) -> Source:
    ids = {
        ORDER: "v.order_pk",
        CUSTOMER: "v.customer_pk",
        PRODUCT: "v.product_pk",
        LINE: "NULLIF(v.line_pk, 0)",
    }
    source = Source(sql, f"{sql.visible(OrderView)} v", ids, LINE, VIEW_NAMES).where(filters)
    on_products = _on(filters, {PRODUCT})
    # Walking back from the newest order soon finds a best seller, but reads the whole shop for a rarity.
    if needs_a_product(filters) and not _leaves_few_orders(sql, filters) and _rarely_sold(sql, on_products):
        source.conditions.append(f"v.order_pk IN (SELECT l.order_id {sales_source(sql, on_products)})")
    return source


def _rarely_sold(sql: Expressions, filters: list[Condition]) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT 1 {sales_source(sql, filters)} LIMIT 1 OFFSET {FEW_SALES}", sql.parameters)
        return cursor.fetchone() is None


def line_source(
    sql: Expressions, filters: list[Condition], read: Collection[Entity], subjects: Collection[Entity]
) -> Source:
    join = _join(filters, ON_LINES, required=set(subjects) <= ON_LINES)
    tables = (
        f"{sql.visible(Order)} o{_with_customers(filters, read)}"
        f" {join} orders_orderline l ON l.order_id = o.id{_with_products(filters, read)}"
    )
    return Source(sql, tables, IDS, LINE).where(filters).having_any(subjects)


def order_source(
    sql: Expressions, filters: list[Condition], read: Collection[Entity], subjects: Collection[Entity] = IDS
) -> Source:
    source = Source(sql, f"{sql.visible(Order)} o{_with_customers(filters, read)}", IDS, ORDER)
    source.where(_on(filters, {ORDER, CUSTOMER}))
    if on_lines := _on(filters, ON_LINES):
        source.conditions.append(_has_line(sql, on_lines, few_orders=_leaves_few_orders(sql, filters)))
    return source.having_any(subjects) if set(subjects) == {CUSTOMER} else source


def _leaves_few_orders(sql: Expressions, filters: list[Condition]) -> bool:
    return not sql.actor.sees_whole_shop or any(
        given.op in ("=", "in") and given.term.name in ("order_id", "customer_id", "customer_name", "email")
        for given in filters
    )


def _has_line(sql: Expressions, filters: list[Condition], *, few_orders: bool) -> str:
    """SQLite runs a subquery as it is written, so this chooses which side to start from."""
    products = _with_products(filters, ())
    if all(given.accepts_missing for given in filters):
        tables = f"(SELECT 1) any_order LEFT JOIN orders_orderline l ON l.order_id = o.id{products}"
        return f"EXISTS (SELECT 1 {Source(sql, tables, IDS).where(filters)})"
    from_products = can_start_from_products(sql, filters) and needs_a_product(filters)
    if from_products and not few_orders:
        return f"o.id IN (SELECT l.order_id {sales_source(sql, filters)})"
    lines = Source(sql, f"orders_orderline l{products}", IDS)
    return f"EXISTS (SELECT 1 {lines.where(filters, 'l.order_id = o.id')})"


def can_start_from_products(sql: Expressions, filters: list[Condition]) -> bool:
    """Whether `sales_source` can apply these filters, and shows the actor no more than they may see."""
    columns = [given.term.column for given in filters]
    return (
        sql.actor.sees_whole_shop
        and all(column.entity in ON_LINES or column.kind in DATES for column in columns)
        and (all(column.kind is not Kind.MONEY for column in columns) or len(sql.currencies) == 1)
    )


def sales_source(sql: Expressions, filters: list[Condition]) -> Source:
    """The lines that have a product, without reading their orders."""
    # The CROSS JOIN holds SQLite to this order, in which lines arrive grouped by product.
    tables = f"{sql.visible(Product)} p CROSS JOIN orders_orderline l"
    ids = {ORDER: "l.order_id", PRODUCT: "p.id", LINE: "l.id"}
    return Source(sql, tables, ids, LINE, LINE_DATES).where(filters, "l.product_id = p.id")


def orders_beside(sql: Expressions, rows: str, read: Collection[Entity]) -> Source:
    """The rows of a statement that gives each `order_id` once, with their orders."""
    tables = f"({rows}) l CROSS JOIN {sql.visible(Order)} o{_with_customers([], read)}"
    return Source(sql, tables, IDS, ORDER).where([], "o.id = l.order_id")


def customer_source(sql: Expressions, filters: list[Condition]) -> Source:
    """The customers who have an order that passes the filters."""
    source = Source(sql, f"{sql.visible(Customer)} c", {CUSTOMER: "c.id"}, CUSTOMER)
    others = _on(filters, {ORDER, *ON_LINES})
    if others and not _leaves_few_orders(sql, filters):
        has_order = f"c.id IN (SELECT o.customer_id {order_source(sql, others, ())})"
    elif others:
        has_order = f"EXISTS (SELECT 1 {line_source(sql, others, (), IDS).where([], 'o.customer_id = c.id')})"
    else:
        has_order = "EXISTS (SELECT 1 FROM orders_order o WHERE o.customer_id = c.id)"
    return source.where(_on(filters, {CUSTOMER}), has_order)


def product_source(sql: Expressions, filters: list[Condition]) -> Source:
    """The products that are on a line that passes the filters."""
    source = Source(sql, f"{sql.visible(Product)} p", {PRODUCT: "p.id"}, PRODUCT)
    others = _on(filters, {ORDER, CUSTOMER, LINE})
    if can_start_from_products(sql, others):
        lines = Source(sql, "orders_orderline l", IDS, names=LINE_DATES).where(others, "l.product_id = p.id")
        was_sold = f"EXISTS (SELECT 1 {lines})"
    else:
        was_sold = f"p.id IN (SELECT l.product_id {line_source(sql, others, (), {LINE})})"
    return source.where(_on(filters, {PRODUCT}), was_sold)
