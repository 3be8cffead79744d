"""SQL for a query that lists rows, one for each combination of the entities that it selects."""

from orders.query.columns import CUSTOMER, LINE, ORDER, PRODUCT, Entity
from orders.query.expressions import Expressions
from orders.query.plan import Plan
from orders.query.sources import Source, customer_source, order_source, product_source, view_source


def list_sql(sql: Expressions, plan: Plan) -> str:
    """The answer's columns come first. Any after them only serve the order."""
    source = _source(sql, plan, plan.subjects)
    values, sorts = [source.value(term.column) for term in plan.columns], _sorts(source, plan)
    if source.one_row_per not in plan.subjects:
        # The tie breakers name each row, so they are also what makes it distinct.
        return f"SELECT DISTINCT {', '.join([*values, *sorts])} {source} {_order_by(sorts)}"
    if source.one_row_per is ORDER and plan.limit and next(iter(sorts)) != source.day:
        # No index has this order. Sort ids alone, and read only the orders that come first.
        ids = _source(sql, plan, frozenset())
        first = f"SELECT o.id {ids} {_order_by(sorts)} LIMIT {sql.bind(plan.offset + plan.limit + 1)}"
        source.conditions = [f"o.id IN ({first})"]
    return f"SELECT {', '.join(values)} {source} {_order_by(sorts)}"


def _source(sql: Expressions, plan: Plan, read: frozenset[Entity]) -> Source:
    if plan.subjects == {CUSTOMER}:
        return customer_source(sql, plan.filters)
    if plan.subjects == {PRODUCT}:
        return product_source(sql, plan.filters)
    if plan.subjects <= {ORDER, CUSTOMER}:
        return order_source(
            sql, plan.filters, read | {term.column.entity for term, _descending in plan.sorts}
        )
    return view_source(sql, plan.filters).having_any(plan.subjects)


def _order_by(sorts: dict[str, str]) -> str:
    return f"ORDER BY {', '.join(f'{expression} {direction}' for expression, direction in sorts.items())}"


def _sorts(source: Source, plan: Plan) -> dict[str, str]:
    """What was asked for, then newest first, so that the order is the same every time."""
    sorts: dict[str, str] = {}
    for term, descending in plan.sorts:
        sorts.update(source.sql.sort(term, source.key(term.column), source.currency, descending))
    if not plan.subjects & {ORDER, LINE}:
        direction = "DESC NULLS LAST" if len(plan.subjects) > 1 else "DESC"
        return sorts | {source.ids[entity]: direction for entity in sorted(plan.subjects)}
    sorts[source.ids[ORDER]] = sorts.setdefault(source.day, "DESC")
    if plan.subjects & {LINE, PRODUCT}:
        sorts[source.ids[LINE if LINE in plan.subjects else PRODUCT]] = "ASC NULLS LAST"
    return sorts
