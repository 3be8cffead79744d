"""SQL for a query that groups.

Every step gives a group's keys as k0, k1…, the values shown for them as s0, s1… and its aggregates by name.
"""

from collections.abc import Mapping

from orders.query.columns import CUSTOMER, LINE, ORDER, PRODUCT, Entity, Kind
from orders.query.expressions import AVERAGE_DECIMALS, Expressions, all_of, by_code_point, may_be_missing
from orders.query.plan import CURRENCY, Plan, Term
from orders.query.sources import (
    DATES,
    IDS,
    ON_LINES,
    Source,
    can_start_from_products,
    customer_source,
    line_source,
    needs_a_product,
    order_source,
    orders_beside,
    product_source,
    sales_source,
)


def group_sql(sql: Expressions, plan: Plan) -> str:
    keys = {term: f"k{place}" for place, term in enumerate(plan.columns)}
    names = keys | {term: term.name for term in plan.aggregates}
    currency = keys.get(CURRENCY, "")
    having = [sql.condition(given, names[given.term], currency) for given in plan.having]
    if currency:
        having.append(f"{currency} IS NOT NULL")  # No rows, so no currency to give a total in.
    sorts = dict(plan.sorts)
    sorts |= {term: term.kind in DATES for term in plan.columns if term not in sorts}
    order = ", ".join(
        f"{expression} {direction}"
        for term, descending in sorts.items()
        for expression, direction in sql.sort(term, names[term], currency, descending)
    )
    shown = [f"s{place}" for place in range(len(plan.columns))] + [term.name for term in plan.aggregates]
    statement = f"SELECT {', '.join(shown)} FROM ({Grouping(sql, plan).groups()}) g WHERE {all_of(having)}"
    return f"{statement} ORDER BY {order}" if order else statement


def _group_by(keys: list[str]) -> str:
    return f" GROUP BY {', '.join(keys)}" if keys else ""


def _average(term: Term, total: str, count: str) -> str:
    scale = 1 if term.kind is Kind.MONEY else 10**AVERAGE_DECIMALS
    return f"CAST(ROUND({total} * {scale}.0 / NULLIF({count}, 0)) AS BIGINT)"


class Grouping:
    def __init__(self, sql: Expressions, plan: Plan) -> None:
        self.sql, self.plan = sql, plan
        # Most shops have one currency, which then need not be read or grouped by.
        self.has_one_currency = CURRENCY in plan.columns and len(sql.currencies) == 1
        self.keys = [term for term in plan.columns if term != CURRENCY or not self.has_one_currency]
        self.grouped_by = {term.column.entity for term in self.keys}

    def groups(self) -> str:
        """An order's amount repeats on each of its lines, so beside lines it is summed on its own."""
        aggregates = self.plan.aggregates
        order_sums = [
            term for term in aggregates if term.column.entity is ORDER and term.fn in ("sum", "avg")
        ]
        if not (order_sums and self._entities(aggregates) & ON_LINES):
            return self._aggregated(aggregates)
        if self.grouped_by & ON_LINES:
            of_orders = self._each_order_once(order_sums)
        else:
            of_orders = self._aggregated(order_sums)
        if not (others := [term for term in aggregates if term not in order_sums]):
            return of_orders
        merged = {term: f"MAX({term.name})" for term in aggregates}
        return self._regrouped(f"{of_orders} UNION ALL {self._aggregated(others)}", merged)

    def _entities(self, aggregates: list[Term]) -> set[Entity]:
        return self.grouped_by | {term.column.entity for term in aggregates}

    def _aggregated(self, aggregates: list[Term]) -> str:
        sql, filters, subjects = self.sql, self.plan.filters, self.plan.subjects
        entities = self._entities(aggregates)
        if subjects == entities == {CUSTOMER}:
            source = customer_source(sql, filters)
        elif subjects == entities == {PRODUCT}:
            source = product_source(sql, filters)
        elif summarised := self._per_order(aggregates) or self._summarised(aggregates):
            return summarised
        else:
            # Counting customers or products needs only their ids, which orders and lines hold.
            read = self._entities([term for term in aggregates if not term.column.identifies])
            source = self._facts(entities, read)
        return self._select(source, {term: self._aggregate(source, term) for term in aggregates})

    def _facts(self, entities: set[Entity], read: set[Entity]) -> Source:
        if (entities | self.plan.subjects) & ON_LINES and ORDER not in self.plan.subjects:
            return line_source(self.sql, self.plan.filters, read, self.plan.subjects)
        choose = line_source if entities & ON_LINES else order_source
        return choose(self.sql, self.plan.filters, read, self.plan.subjects)

    def _aggregate(self, source: Source, term: Term) -> str:
        column, value = term.column, source.value(term.column)
        if term.fn == "avg":
            return _average(term, f"SUM({value})", f"COUNT({value})")
        if term.fn != "count":
            return f"{term.fn.upper()}({value})"
        if not column.identifies:
            return f"COUNT(DISTINCT {self._key(source, term)})"
        distinct = "" if source.one_row_per is column.entity else "DISTINCT "
        return f"COUNT({distinct}{source.ids[column.entity]})"

    def _key(self, source: Source, term: Term) -> str:
        key = source.key(term.column)
        return f"NULLIF({key}, '')" if term.column.kind is Kind.TEXT and may_be_missing(term.column) else key

    def _select(self, source: Source, aggregates: Mapping[Term, str], *also_by: str) -> str:
        parts = []
        for place, term in enumerate(self.plan.columns):
            key = shown = self._key(source, term)
            if term not in self.keys:
                key = shown = f"MIN({self.sql.bind(self.sql.currencies[0])})"
            elif term.column.key_sql:  # Spellings that differ in case are one group, shown as one of them.
                shown = f"MIN({by_code_point(source.value(term.column))})"
            parts += [f"{key} AS k{place}", f"{shown} AS s{place}"]
        keys = [*also_by, *(self._key(source, term) for term in self.keys)]
        return f"SELECT {', '.join(parts + self._named(aggregates))} {source}{_group_by(keys)}"

    def _named(self, aggregates: Mapping[Term, str]) -> list[str]:
        return [f"{aggregates.get(term, 'NULL')} AS {term.name}" for term in self.plan.aggregates]

    def _regrouped(self, groups: str, aggregates: Mapping[Term, str]) -> str:
        places = range(len(self.plan.columns))
        parts = [f"k{place}, MIN(s{place}) AS s{place}" for place in places] + self._named(aggregates)
        return f"SELECT {', '.join(parts)} FROM ({groups}) parts{_group_by([f'k{n}' for n in places])}"

    def _each_order_once(self, sums: list[Term]) -> str:
        source = line_source(self.sql, self.plan.filters, self.grouped_by, IDS)
        per_order = self._select(source, {term: f"MIN({term.column.sql})" for term in sums}, "o.id")
        totals = {
            term: _average(term, f"SUM({term.name})", "COUNT(*)") if term.fn == "avg" else f"SUM({term.name})"
            for term in sums
        }
        return self._regrouped(per_order, totals)

    def _per_order(self, aggregates: list[Term]) -> str | None:
        """First total some products' lines per order, then read only the orders that `having` leaves."""
        sql, plan = self.sql, self.plan
        if not (
            plan.subjects == {LINE}
            and any(term.name == "order_id" for term in self.keys)
            and not self.grouped_by & ON_LINES
            and needs_a_product(plan.filters)
            and can_start_from_products(sql, plan.filters)
        ):
            return None
        sales = sales_source(sql, plan.filters)
        totals = ", ".join(f"{self._aggregate(sales, term)} AS {term.name}" for term in aggregates)
        # An amount can be compared only beside its currency, which is the order's.
        passing = all_of(
            sql.condition(given, given.term.name, "")
            for given in plan.having
            if given.term.fn and given.term.kind is Kind.NUMBER
        )
        per_order = (
            f"SELECT * FROM (SELECT l.order_id, {totals} {sales} GROUP BY l.order_id) t WHERE {passing}"
        )
        source = orders_beside(sql, per_order, self.grouped_by)
        return self._select(source, {term: f"MAX({term.name})" for term in aggregates})

    def _summarised(self, aggregates: list[Term]) -> str | None:
        """First total per customer, product or day, as an index gives them, then group those."""
        keys = [term.column for term in self.keys if term != CURRENCY]
        owners = {column.entity for column in keys}
        entities = self._entities(aggregates)
        if owners == {PRODUCT} or (entities == {LINE} and not keys):
            by, alias, joined = "product_id", "l", " LEFT JOIN orders_product p ON p.id = l.product_id"
        elif owners == {CUSTOMER}:
            by, alias, joined = "customer_id", "o", " LEFT JOIN orders_customer c ON c.id = o.customer_id"
        elif keys and all(column.kind in DATES for column in keys):
            by, alias, joined = "date", "o", ""
        else:
            return None
        # Distinct counts do not add up, unless they count what is grouped by or each order is seen once.
        late = [term for term in aggregates if joined and term.column.entity in owners]
        early = [term for term in aggregates if term not in late]
        if any(
            term.fn == "count" and (term.column.name != "order_id" or entities & ON_LINES) for term in early
        ):
            return None

        steps = [self._partials(source, by, early) for source in self._sources_to_summarise(entities, by)]
        tables = f"({' UNION ALL '.join(steps)}) {alias}{joined}"
        summary = Source(self.sql, tables, IDS, names={"currency": f"{alias}.currency"})
        finished = {term: self._aggregate(summary, term) for term in late}
        for term in early:
            if term.fn == "avg":
                finished[term] = _average(term, f"SUM({term.name})", f"SUM({term.name}_count)")
            else:
                finished[term] = f"{'SUM' if term.fn == 'count' else term.fn.upper()}({term.name})"
        return self._select(summary, finished)

    def _sources_to_summarise(self, entities: set[Entity], by: str) -> list[Source]:
        only_lines = entities | self.plan.subjects <= ON_LINES and LINE in self.plan.subjects
        if by == "product_id" and only_lines and can_start_from_products(self.sql, self.plan.filters):
            without_product = self._facts(entities, set()).where([], "l.product_id IS NULL")
            return [sales_source(self.sql, self.plan.filters), without_product]
        return [self._facts(entities, set())]

    def _partials(self, source: Source, by: str, aggregates: list[Term]) -> str:
        key = source.day if by == "date" else source.ids[PRODUCT if by == "product_id" else CUSTOMER]
        # The index of orders by customer leads with the currency.
        by_currency = CURRENCY in self.keys or by == "customer_id"
        parts = [f"{key} AS {by}", *(["o.currency"] if by_currency else [])]
        for term in aggregates:
            value = source.value(term.column)
            if term.fn == "avg":
                parts += [f"SUM({value}) AS {term.name}", f"COUNT({value}) AS {term.name}_count"]
            else:
                parts.append(f"{self._aggregate(source, term)} AS {term.name}")
        return f"SELECT {', '.join(parts)} {source}{_group_by(['o.currency', key] if by_currency else [key])}"
