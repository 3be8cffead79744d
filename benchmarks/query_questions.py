"""The questions of benchmarks.queries: each as our query, and as SQL on the textbook flat view.

The SQL is written to be right, so it takes each order once before it sums order totals.
"""

PLAIN_VIEW = """
CREATE TABLE customers (customer_id INTEGER PRIMARY KEY, customer_name TEXT, email TEXT, region TEXT);
CREATE TABLE products (product_id INTEGER PRIMARY KEY, product_name TEXT, category TEXT, unit_price FLOAT);
CREATE TABLE orders (
    order_id INTEGER PRIMARY KEY, customer_id INT, order_date TEXT, status TEXT, total FLOAT);
CREATE TABLE order_items (order_id INT, product_id INT, quantity INT);
INSERT INTO customers SELECT CAST(SUBSTR(code, 2) AS INT), name, email, region FROM orders_customer;
INSERT INTO products SELECT id, name, category,
    (SELECT unit_price_minor / 100.0 FROM orders_orderline l WHERE l.product_id = p.id LIMIT 1)
    FROM orders_product p;
INSERT INTO orders SELECT CAST(number AS INT), CAST(SUBSTR(c.code, 2) AS INT), CAST(date AS TEXT), status,
    total_minor / 100.0 FROM orders_order o JOIN orders_customer c ON c.id = o.customer_id ORDER BY 1;
INSERT INTO order_items SELECT CAST(number AS INT), product_id, quantity
    FROM orders_orderline l JOIN orders_order o ON o.id = l.order_id ORDER BY l.id;
CREATE VIEW flat AS SELECT * FROM orders
    JOIN customers USING (customer_id) JOIN order_items USING (order_id) JOIN products USING (product_id);
CREATE INDEX of_customer ON orders (customer_id);
CREATE INDEX of_order ON order_items (order_id);
CREATE INDEX of_product ON order_items (product_id);
ANALYZE customers; ANALYZE products; ANALYZE orders; ANALYZE order_items
"""
FEBRUARY = "order_date >= '2026-02-01' AND order_date < '2026-03-01'"


def where(*conditions):
    return [dict(zip(("column", "op", "value"), condition, strict=True)) for condition in conditions]


def totals(*names):
    return [dict(zip(("fn", "column"), name.split("_", 1), strict=True)) for name in names]


IN_FEBRUARY, IN_LONDON = ("order_month", "=", "2026-02"), ("region", "=", "London")
ELECTRONICS = ("category", "=", "Electronics")

# Name: (our query, the plain SQL). Where a query has aggregates, the two must give the same figures.
TEXTBOOK = {
    "one customer's orders": (
        {
            "select_columns": ["order_id", "status", "product_name"],
            "filters": where(("customer_id", "=", "C7")),
        },
        "SELECT order_id, status, product_name FROM flat WHERE customer_id = 7 LIMIT 50",
    ),
    "London, Electronics, one month, over 500": (
        {
            "select_columns": ["customer_name", "product_name", "total"],
            "filters": where(IN_LONDON, ELECTRONICS, IN_FEBRUARY, ("total", ">", 500)),
        },
        "SELECT customer_name, product_name, total FROM flat WHERE region = 'London'"
        f" AND category = 'Electronics' AND {FEBRUARY} AND total > 500 ORDER BY order_date DESC LIMIT 50",
    ),
    "latest 50": (
        {"select_columns": ["order_id", "total"]},
        "SELECT order_id, total FROM flat ORDER BY order_date DESC LIMIT 50",
    ),
    "name contains, no match": (
        {
            "select_columns": ["product_name"],
            "filters": where(("product_name", "like", "%flexible%")),
            "limit": 10,
        },
        "SELECT product_name FROM flat WHERE product_name LIKE '%flexible%' LIMIT 10",
    ),
    "orders by status": (
        {"group_by": ["status"], "aggregates": totals("count_order_id")},
        "SELECT status, COUNT(DISTINCT order_id) FROM flat GROUP BY status",
    ),
    "revenue by region": (
        {"group_by": ["region"], "aggregates": totals("sum_total")},
        "SELECT region, SUM(total) FROM (SELECT DISTINCT order_id, region, total FROM flat) once"
        " GROUP BY region",
    ),
    "units by category, one month": (
        {"group_by": ["category"], "aggregates": totals("sum_quantity"), "filters": where(IN_FEBRUARY)},
        f"SELECT category, SUM(quantity) FROM flat WHERE {FEBRUARY} GROUP BY category",
    ),
}
OTHERS = {
    "revenue by month": (
        {"group_by": ["order_month"], "aggregates": totals("sum_total")},
        "SELECT SUM(total) FROM (SELECT DISTINCT order_id, order_date, total FROM flat) once"
        " GROUP BY SUBSTR(order_date, 1, 7)",
    ),
    "revenue by month and region, top 50": (
        {
            "group_by": ["order_month", "region"],
            "aggregates": totals("sum_total"),
            "order_by": ["-sum_total"],
        },
        "SELECT SUM(total) FROM (SELECT DISTINCT order_id, order_date, region, total FROM flat) once"
        " GROUP BY SUBSTR(order_date, 1, 7), region ORDER BY 1 DESC LIMIT 50",
    ),
    "over 3 Electronics items in an order": (
        {
            "group_by": ["order_id", "customer_name"],
            "aggregates": totals("sum_quantity"),
            "filters": where(ELECTRONICS),
            "having": where(("sum_quantity", ">", 3)),
            "order_by": ["-sum_quantity"],
        },
        "SELECT order_id, customer_name, SUM(quantity) FROM flat WHERE category = 'Electronics'"
        " GROUP BY order_id, customer_name HAVING SUM(quantity) > 3 ORDER BY 3 DESC LIMIT 50",
    ),
    "most common category in London": (
        {"group_by": ["category"], "aggregates": totals("count_order_id"), "filters": where(IN_LONDON)},
        "SELECT category, COUNT(DISTINCT order_id) FROM flat WHERE region = 'London' GROUP BY category",
    ),
    "top 10 customers by spend": (
        {
            "group_by": ["customer_name"],
            "aggregates": totals("sum_total"),
            "order_by": ["-sum_total"],
            "limit": 10,
        },
        "SELECT customer_name, SUM(total) FROM (SELECT DISTINCT order_id, customer_id, customer_name, total"
        " FROM flat) once GROUP BY customer_id, customer_name ORDER BY 2 DESC LIMIT 10",
    ),
    "top 10 products by sales": (
        {
            "group_by": ["product_name"],
            "aggregates": totals("sum_line_total"),
            "order_by": ["-sum_line_total"],
            "limit": 10,
        },
        "SELECT product_name, SUM(quantity * unit_price) FROM flat GROUP BY product_name"
        " ORDER BY 2 DESC LIMIT 10",
    ),
    "units by category, not cancelled": (
        {
            "group_by": ["category"],
            "aggregates": totals("sum_quantity"),
            "filters": where(("status", "!=", "cancelled")),
        },
        "SELECT category, SUM(quantity) FROM flat WHERE status != 'cancelled' GROUP BY category",
    ),
    "average order with headphones": (
        {"aggregates": totals("avg_total"), "filters": where(("category", "like", "%headphone%"))},
        "SELECT AVG(total) FROM (SELECT DISTINCT order_id, total FROM flat"
        " WHERE category LIKE '%Headphone%') once",
    ),
    "buyers by month": (
        {"group_by": ["order_month"], "aggregates": totals("count_customer_id")},
        "SELECT COUNT(DISTINCT customer_id) FROM flat GROUP BY SUBSTR(order_date, 1, 7)",
    ),
    "10 largest orders": (
        {"select_columns": ["order_id", "customer_name", "total"], "order_by": ["-total"], "limit": 10},
        "SELECT DISTINCT order_id, customer_name, total FROM flat ORDER BY total DESC LIMIT 10",
    ),
}
CUSTOMERS_OWN = {
    "my orders": {},
    "my items": {"select_columns": ["order_id", "product_name", "quantity", "unit_price"]},
    "my headphones": {
        "select_columns": ["product_name"],
        "filters": where(("category", "like", "%headphone%")),
    },
    "my spend by category": {"group_by": ["category"], "aggregates": totals("sum_line_total", "sum_total")},
    "my orders in a status that I lack": {"filters": where(("status", "=", "returned"))},
}
