"""What the order book needs in the database beyond its tables. `keep_installed` runs these statements."""

from orders.query.columns import DECLARED

# SQLite plans from these figures: a table's rows, then the rows that share each prefix of the index.
# Without any, it takes `shop_id = ?` for a handful of rows and walks a whole shop to find one customer's
# orders. Fixed figures, of twenty large shops, give the same plans at every size and never read
# another shop's rows to find this one's.
# A small `sz` makes an index the one to read a whole shop by: those are in the order of the table itself.
SQLITE_STATISTICS = {
    "orders_order": {
        "sqlite_autoindex_orders_order_1": "8000000 400000 1",
        "orders_by_date": "8000000 400000 500 1 1 1 1 1 sz=8",
        "orders_by_status": "8000000 400000 100000 150 1 1 1",
        "orders_by_currency": "8000000 400000 400000 8 1",
        "orders_by_customer": "8000000 8 1",
    },
    "orders_orderline": {"lines_by_order": "20000000 3 1 1 1", "lines_by_product": "20000000 500 2 1 1 1"},
    "orders_customer": {
        "sqlite_autoindex_orders_customer_1": "1000000 50000 1",
        "one_customer_per_email": "1000000 50000 1",
        "customers_by_region": "1000000 50000 2000",
        "customers_by_shop": "1000000 50000 1",
    },
    "orders_product": {
        "sqlite_autoindex_orders_product_1": "40000 2000 1",
        "products_by_shop": "40000 2000 1 sz=2",
        "products_by_name": "40000 2000 1",
        "products_by_category": "40000 2000 50",
        "products_by_change": "40000 2000 10",
    },
}
COPY_DATE = "UPDATE orders_orderline SET date = NEW.date WHERE order_id = NEW.id;"
ON_NEW_DATE = (
    "CREATE TRIGGER lines_follow_order_date AFTER UPDATE OF date ON orders_order"
    " FOR EACH ROW WHEN (OLD.date <> NEW.date)"
)


def create_statements(vendor: str) -> list[str]:
    if vendor == "sqlite":
        return [_view(), f"{ON_NEW_DATE} BEGIN {COPY_DATE} END", *_statistics()]
    return [
        _view(),
        "CREATE FUNCTION copy_order_date() RETURNS trigger LANGUAGE plpgsql"
        f" AS $$ BEGIN {COPY_DATE} RETURN NULL; END $$",
        f"{ON_NEW_DATE} EXECUTE FUNCTION copy_order_date()",
    ]


def drop_statements(vendor: str) -> list[str]:
    return [
        "DROP VIEW IF EXISTS order_view",
        "DROP TRIGGER IF EXISTS lines_follow_order_date"
        if vendor == "sqlite"
        else "DROP FUNCTION IF EXISTS copy_order_date CASCADE",
    ]


def _view() -> str:
    values = ", ".join(f"{column.sql} AS {column.name}" for column in DECLARED)
    keys = ", ".join(f"{column.key_sql} AS {column.name}_key" for column in DECLARED if column.key_sql)
    return f"""
        CREATE VIEW order_view AS
        SELECT o.shop_id, o.id AS order_pk, o.customer_id AS customer_pk, l.product_id AS product_pk,
            COALESCE(l.id, 0) AS line_pk, {values}, {keys}
        FROM orders_order o
        LEFT JOIN orders_customer c ON c.id = o.customer_id AND c.shop_id = o.shop_id
        LEFT JOIN orders_orderline l ON l.order_id = o.id
        LEFT JOIN orders_product p ON p.id = l.product_id AND p.shop_id = o.shop_id
    """


def _statistics() -> list[str]:
    tables = ", ".join(f"'{table}'" for table in SQLITE_STATISTICS)
    rows = ", ".join(
        f"('{table}', '{index}', '{figures}')"
        for table, indexes in SQLITE_STATISTICS.items()
        for index, figures in indexes.items()
    )
    reload = "ANALYZE sqlite_master"  # Reads no data: it creates sqlite_stat1, or reads it again.
    return [
        reload,
        f"DELETE FROM sqlite_stat1 WHERE tbl IN ({tables})",
        f"INSERT INTO sqlite_stat1 VALUES {rows}",
        reload,
    ]
