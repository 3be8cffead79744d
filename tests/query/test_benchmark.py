import json

import pytest
from django.db import connection

from benchmarks.queries import check_same_figures
from benchmarks.query_questions import CUSTOMERS_OWN, OTHERS, PLAIN_VIEW, TEXTBOOK
from benchmarks.shop import generate_orders
from orders.importers.writer import save_orders
from orders.models import OrderLine
from orders.shops.actor import Actor
from tests.factories import api_client, as_customer, console_client


def test_the_benchmarks_questions_get_the_plain_views_figures_on_a_generated_shop(shop, ask):
    save_orders(Actor.system(shop), generate_orders(1500))
    assert OrderLine.objects.count() == 1500

    with connection.cursor() as cursor:
        for statement in PLAIN_VIEW.split(";"):
            cursor.execute(statement)
        for name, (query, sql) in (TEXTBOOK | OTHERS).items():
            answer = ask(**query)
            cursor.execute(sql)
            if "aggregates" in query:
                check_same_figures(name, json.dumps(answer), cursor.fetchall())


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite's plans are the same at every size.")
def test_nothing_that_a_customer_asks_and_no_first_page_reads_all_of_a_shops_orders(book, ada, support, ask):
    """The work is counted in SQLite's own steps, which a busy machine does not change."""
    customer, staff, console = api_client(as_customer(ada)), api_client(support), console_client(support)
    screens = [
        "orders/search",
        "orders/by-region?region=london",
        f"customers/{ada.code}/orders",
        "products/TV/sales",
    ]
    actions = {
        name: lambda query=query: ask(as_customer(ada), **query) for name, query in CUSTOMERS_OWN.items()
    }
    actions |= {path: lambda path=path: customer.get(f"/api/v1/{path}") for path in screens}
    actions["staff"] = lambda: staff.get("/api/v1/orders/search?limit=1")
    actions["order page"] = lambda: console.get("/admin/orders/order/?q=1001")

    def steps(action):
        taken, database = [], connection.connection
        statements = []
        database.set_trace_callback(statements.append)
        action()
        database.set_trace_callback(None)
        database.set_progress_handler(lambda: taken.append(1), 1)
        for statement in statements:
            if statement.lstrip().startswith(("SELECT", "WITH")):
                database.execute(statement).fetchall()
        database.set_progress_handler(None, 0)
        return len(taken)

    before = {name: steps(action) for name, action in actions.items()}
    save_orders(Actor.system(ada.shop), generate_orders(5000))

    growth = {name: steps(action) - before[name] for name, action in actions.items()}
    assert {name: more for name, more in growth.items() if more > 1000} == {}
