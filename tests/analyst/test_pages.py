import csv
import io

import pytest
from django.http import QueryDict
from django.urls import reverse

from agent.analyst.editor import as_address, read_query
from agent.analyst.labels import COLUMN_LABELS
from agent.analyst.ready_made import ready_made
from agent.conversations import start_conversation
from orders.query.columns import COLUMNS
from orders.query.run import run_query
from orders.query.spec import Query
from orders.shops.models import AuditEntry
from tests.factories import as_customer, console_client, make_customer, make_order, make_staff, token_for
from tests.fakes.llm import Says, calls
from tests.live import Chat

BY_REGION = {"group_by": ["region"], "aggregates": [{"fn": "sum", "column": "total"}]}


def address(page, **query):
    return f"{reverse(f'admin:{page}')}?{as_address(Query.model_validate(query))}"


@pytest.fixture
def orders(shop, other_shop, ada):
    make_order(ada, "1", 40_000, lines=[("Mug", 2, 20_000)])
    make_order(make_customer(shop, "eve@example.com", region="=<b>Leeds</b>, UK"), "2", 10_000)
    make_order(make_customer(other_shop, "spy@example.com", region="Atlantis"), "3")


def test_with_no_language_model_the_page_is_the_form_and_each_ready_made_query_runs(orders, support):
    client = console_client(support)

    page = client.get(reverse("admin:analyst"))

    assert "No language model is set up" in page.text
    for question, fields in page.context["ready_made"]:
        assert question in page.text
        assert "result" in client.get(f"{reverse('admin:analyst_query')}?{fields}").context
    assert len(page.context["ready_made"]) == len(ready_made(support.shop))


@pytest.mark.parametrize(
    "query",
    [
        {},
        BY_REGION
        | {"having": [{"column": "sum_total", "op": ">", "value": 150.5}], "order_by": ["-sum_total"]},
        {"group_by": ["status"], "select_columns": ["status"], "limit": 999},
        {"filters": [{"column": "region", "op": "in", "value": ["=<b>Leeds</b>, UK", None, 'a "b"']}]},
        {"select_columns": ["total", "email"], "filters": [{"column": "quantity", "op": "=", "value": None}]},
        {"order_by": ["total"], "offset": 1},
    ],
)
def test_a_query_means_the_same_after_passing_through_the_form(orders, support, query):
    given = Query.model_validate(query)

    rerun = read_query(QueryDict(as_address(given)))

    assert run_query(support, rerun)["rows"] == run_query(support, given)["rows"] != []


def test_grouped_rows_get_bars_to_scale_with_a_chart_for_each_currency(orders, support, ada):
    for number, customer in enumerate(ada.shop.customers.all()):
        make_order(customer, f"Y{number}", 900, currency="JPY")

    page = console_client(support).get(address("analyst_query", **BY_REGION))

    assert [
        [(bar.text, bar.percent) for bar in chart["bars"]] for chart in page.context["result"]["charts"]
    ] == [
        [("¥900", 100), ("¥900", 100)],
        [("$100.00", 25), ("$400.00", 100)],
    ]
    assert "&lt;b&gt;Leeds" in page.text
    assert "<b>Leeds" not in page.text
    assert "Atlantis" not in page.text


def test_a_mistake_in_the_form_is_explained_and_what_was_typed_stays(support):
    fields = "filter=order_date&op=%3D&value=2026-02-30&limit=50"

    page = console_client(support).get(f"{reverse('admin:analyst_query')}?{fields}")

    assert "YYYY-MM-DD" in page.context["problem"]
    assert 'value="2026-02-30"' in page.text


@pytest.mark.parametrize("fields", ["limit=x", "limit=1&filter=region", "limit=1&op=x&fn=y&column=%00"])
def test_a_mangled_address_is_refused(support, fields):
    client = console_client(support)

    assert client.get(f"{reverse('admin:analyst_query')}?{fields}").context["problem"]
    assert client.get(f"{reverse('admin:analyst_csv')}?{fields}").status_code == 400


def test_the_csv_has_every_row_of_this_shop_no_formula_and_an_audit_entry(orders, support):
    query = {"select_columns": ["region", "total"], "order_by": ["total"], "limit": 1, "offset": 1}

    response = console_client(support).get(address("analyst_csv", **query))

    assert list(csv.reader(io.StringIO(response.getvalue().decode("utf-8-sig")))) == [
        ["region", "total", "currency"],
        ["'=<b>Leeds</b>, UK", "100.00", "USD"],
        ["London", "400.00", "USD"],
    ]
    assert AuditEntry.objects.get(action="query.exported").member == support.member


def test_an_answer_shows_its_query_and_rows_to_the_one_who_asked_alone(
    live, llm, orders, support, owner, other_shop, ada
):
    llm.will(
        calls("query_orders", group_by=["city"]),
        calls("query_orders", **BY_REGION),
        Says("**London** leads."),
    )
    chat = Chat(live, token_for(support))
    chat.say("Where do we sell <i>most</i>?")
    page = reverse("admin:analyst_chat", args=[chat.id])

    shown = console_client(support).get(page).text

    for part in ("&lt;i&gt;most", "<strong>London</strong>", "$400.00", "Edit and rerun", "no column “city”"):
        assert part in shown
    for stranger in (owner, make_staff(other_shop, "owner")):
        assert console_client(stranger).get(page).status_code == 404
    customers_chat = reverse("admin:analyst_chat", args=[start_conversation(as_customer(ada)).pk])
    assert console_client(support).get(customers_chat).status_code == 404


def test_every_column_has_a_label():
    assert list(COLUMN_LABELS) == list(COLUMNS)
