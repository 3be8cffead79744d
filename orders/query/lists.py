"""SQL for a query that lists rows, one for each combination of the entities that it selects."""

from orders.query.columns import CUSTOMER, LINE, ORDER, PRODUCT
from orders.query.expressions import Expressions
from orders.query.plan import Plan
from orders.query.sources import Source, customer_source, order_source, product_source, view_source


def list_sql(sql: Expressions, plan: Plan) -> str:
    """The answer's columns come first. Any after them only serve the order."""
    source = _source(sql, plan)
    values = [source.value(term.column) for term in plan.columns]
    sorts = [
        pair
        for term, descending in plan.sorts
        for pair in sql.sort(term, source.key(term.column), source.currency, descending)
    ]
    sorts += [pair for pair in _tie_breakers(source, plan, sorts) if pair[0] not in dict(sorts)]
    order = ", ".join(f"{expression} {direction}" for expression, direction in sorts)
    if source.one_row_per in plan.subjects:
        return f"SELECT {', '.join(values)} {source} ORDER BY {order}"
    # The tie breakers name each row, so they are also what makes it distinct.
    return f"SELECT DISTINCT {', '.join([*values, *dict(sorts)])} {source} ORDER BY {order}"


def _source(sql: Expressions, plan: Plan) -> Source:
    if plan.subjects == {CUSTOMER}:
        return customer_source(sql, plan.filters)
    if plan.subjects == {PRODUCT}:
        return product_source(sql, plan.filters)
    if plan.subjects <= {ORDER, CUSTOMER}:
        read = plan.subjects | {term.column.entity for term, _descending in plan.sorts}
        return order_source(sql, plan.filters, read)
    return view_source(sql, plan.filters).having_any(plan.subjects)


def _tie_breakers(source: Source, plan: Plan, sorts: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Newest first, and the same order every time."""
    if not plan.subjects & {ORDER, LINE}:
        direction = "DESC NULLS LAST" if len(plan.subjects) > 1 else "DESC"
        return [(source.ids[entity], direction) for entity in sorted(plan.subjects)]
    direction = dict(sorts).get(source.day, "DESC")
    within_order = [entity for entity in (LINE, PRODUCT) if entity in plan.subjects][:1]
    return [
        (source.day, direction),
        (source.ids[ORDER], direction),
        *[(source.ids[entity], "ASC NULLS LAST") for entity in within_order],
    ]
