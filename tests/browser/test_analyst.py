import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.fakes.llm import DONE, Wire, calls, chunk, finish

SET_UP = """
from tests.factories import *
shop = make_shop("acme")
make_order(make_customer(shop, "ada@example.com"), "1", 40_000)
make_order(make_customer(shop, "bob@example.com", region="Leeds"), "2", 10_000)
print(console_client(make_staff(shop, "support")).cookies["sessionid"].value)
"""


@pytest.mark.processes
def test_staff_ask_a_question_then_edit_rerun_and_download_its_query(installation, fake_llm, new_page):
    go_on = threading.Event()
    fake_llm.will(
        calls("query_orders", group_by=["region"], aggregates=[{"fn": "sum", "column": "total"}]),
        Wire([chunk(content="London leads"), go_on, chunk(content=" by far."), finish("stop"), DONE]),
    )
    installation.env["OPENAI_BASE_URL"] = fake_llm.url
    session, url, page = installation.python(SET_UP), installation.serve().url, new_page()
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": url}])

    page.goto(f"{url}/admin/analyst/")
    page.get_by_label("Your question").fill("Revenue by region?")
    page.keyboard.press("Enter")
    expect(page.locator("#analyst-draft")).to_have_text("London leads")
    page.reload()
    expect(page.get_by_role("button", name="Ask", exact=True)).to_be_disabled()
    go_on.set()
    expect(page.locator(".an-answer")).to_have_text("London leads by far.")
    expect(page.locator(".an-bars dd")).to_have_text(["$100.00", "$400.00"])
    page.get_by_label("Your question").fill("Thanks")
    page.keyboard.press("Enter")
    expect(page.locator(".an-answer").nth(1)).to_have_text("All done.")

    page.get_by_role("link", name="Edit and rerun").click()
    filters = page.get_by_role("group", name="Only where")
    filters.get_by_label("Value").fill("leeds")
    filters.get_by_label("Column").select_option("region")
    expect(filters.get_by_label("Column")).to_have_count(2)
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#result td")).to_have_text(["Leeds", "$100.00"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert (
        Path(download.value.path()).read_text("utf-8-sig") == "region,currency,sum_total\nLeeds,USD,100.00\n"
    )
