"""The console and the chat, in Chromium."""

from contextlib import contextmanager
from functools import partial
from urllib.parse import quote

from playwright.sync_api import sync_playwright

from benchmarks.features.supplies import new_help_file, new_order_file, new_refund
from tests.services import launch_chromium

REVENUE = "column=order_month&total=total&fn=sum&limit=50"
PAGES = {
    "Orders: list": "orders/order/",
    "Orders: by status": "orders/order/?status=pending",
    "Orders: search by name": "orders/order/?q=ada+khan",
    "Orders: search, no match": "orders/order/?q=nobody",
    "Orders: one order": "orders/order/{order_pk}/change/",
    "Orders: revenue by month": f"analyst/query/?{REVENUE}",
    "Customers: list": "orders/customer/",
    "Customers: search": "orders/customer/?q=ada+khan",
    "Customers: one customer": "orders/customer/{customer_pk}/change/",
    "Products: list": "orders/product/",
    "Products: one product's sales": "orders/product/1/change/",
    "Refunds: list": "approvals/refundrequest/",
    "Refunds: queue": "queue/",
    "Refunds: one refund": "approvals/refundrequest/{refund_id}/change/",
    "Refunds: to pay": "to-pay/",
    "Reports: dashboard": "dashboard/",
    "Reports: audit log": "audit/",
    "Chat: list of chats": "agent/conversation/",
    "Chat: inbox": "inbox/",
    "Search: help": f"help/articles/?q={quote('how long does delivery take')}",
    "Set-up: checklist": "start/",
    "Set-up: settings": "settings/",
}
DOWNLOADS = {
    "Reports: finance export": "finance/?since=2000-01-01&until=2100-01-01",
    "Reports: a month's orders as CSV": "analyst/query.csv?filter=order_month&op=%3D&value=2026-02&limit=50",
}


def _new_page(chromium, shop, cookie, value):
    # The chat's content policy forbids the `eval` with which Playwright watches a page.
    context = chromium.new_context(base_url=shop.url, bypass_csp=True)
    context.set_default_timeout(120_000)
    context.add_cookies([{"name": cookie, "value": value, "url": shop.url}])
    return context.new_page()


def _show(page, text):
    """Playwright's own waiting backs off to half a second between looks, which would be timed too."""
    page.wait_for_function("text => document.body?.innerText.includes(text)", arg=text)


def _console(chromium, shop):
    page = _new_page(chromium, shop, *shop.facts["console"]["Cookie"].split("="))

    def visit(path):
        assert page.goto(f"/admin/{path.format(**shop.facts)}").ok, path
        assert "/admin/" in page.url, page.url

    def download(path):
        response = page.request.get(f"/admin/{path}")
        assert response.headers["content-type"].startswith("text/csv"), path

    def press(name):
        page.get_by_role("button", name=name).first.dispatch_event("click")

    def approve():
        visit(f"approvals/refundrequest/{shop.facts['waiting'].pop()[0]}/change/")
        press("Approve £")
        _show(page, "Approved £")

    def erase():
        visit(f"customers/{shop.facts['erasable'].pop()}/erase/")
        page.check("[name=understood]")
        press("Erase")
        _show(page, "The customer is erased.")

    def upload_orders():
        visit("imports/")
        page.set_input_files("input[type=file]", new_order_file(shop))
        press("Upload and preview")
        _show(page, "What will change")
        page.locator("[name=confirm]").dispatch_event("click")
        _show(page, "What changed")

    def upload_help():
        visit("help/articles/upload/")
        page.set_input_files("input[type=file]", file := new_help_file(shop))
        press("Upload")
        _show(page, f"Care guide {file.stem}")

    return {
        **{feature: partial(visit, path) for feature, path in PAGES.items()},
        **{feature: partial(download, path) for feature, path in DOWNLOADS.items()},
        "Refunds: approve": approve,
        "Customers: erase": erase,
        "Import: 1,000 order lines": upload_orders,
        "Import: a help article": upload_help,
    }


def _chat(chromium, shop, who):
    page = _new_page(chromium, shop, "countersign_chat_bench", shop.facts["chat_sessions"][who])

    def enter():
        page.goto("/chat/bench/")
        _show(page, "Signed in as")

    def say(text, shown):
        before = page.locator(shown).count()
        page.get_by_label("Message", exact=True).fill(text)
        page.keyboard.press("Enter")
        page.wait_for_function(
            "([shown, n]) => document.querySelectorAll(shown).length > n", arg=[shown, before]
        )

    enter()
    return enter, say


def _actions(chromium, shop):
    (enter, say), (_enter, buyer_says) = _chat(chromium, shop, "customer"), _chat(chromium, shop, "buyer")

    def ask_for_refund():
        order = new_refund(shop)["order_number"]
        buyer_says(f"I want 80 back for order {order}, it arrived damaged", "#log .assistant")
        buyer_says("yes", "#log .card.refund")

    return {
        **_console(chromium, shop),
        "Chat: open": enter,
        "Chat: where is my order": partial(
            say, f"Where is order {shop.facts['order_id']}?", "#log .card.order"
        ),
        "Chat: a policy question": partial(say, "What is your returns policy?", "#log .assistant a"),
        "Refunds: request": ask_for_refund,
    }


@contextmanager
def actions(shops):
    with sync_playwright() as playwright:
        chromium = launch_chromium(playwright)
        yield [_actions(chromium, shop) for shop in shops]
        chromium.close()
