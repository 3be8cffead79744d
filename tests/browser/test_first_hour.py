"""A new shop, from its first command to a refund asked for in the widget on its own site."""

import re
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import jwt
import pytest
from playwright.sync_api import expect

from tests.browser.chatting import accessibility_problems, say, sign_in_by_code

pytestmark = pytest.mark.processes

ORDERS = """Name,Email,Financial Status,Fulfillment Status,Currency,Total,Created at,Billing Name,\
Lineitem quantity,Lineitem name,Lineitem price
#1001,ada@example.com,paid,fulfilled,USD,300.00,{today} 00:00:00 +0000,Ada Lovelace,1,Brass lamp,250.00
#1001,ada@example.com,,,,,{today} 00:00:00 +0000,,2,Mug,25.00
#1002,bob@example.com,paid,fulfilled,USD,40.00,{today} 00:00:00 +0000,Bob Stone,1,Kettle,40.00
"""
SERIOUS = ("serious", "critical")


class Storefront(BaseHTTPRequestHandler):
    """The shop's site. The path is the email of whoever is signed in to it."""

    def do_GET(self):
        tag, now = self.server.snippet, int(time.time())
        if "@" in self.path:
            claims = {"email": self.path[1:], "email_verified": True, "iat": now, "exp": now + 300}
            token = jwt.encode(claims, jwt.Key.load(self.server.secret, "HS256"), "HS256")
            tag = tag.replace(" async", f' data-token="{token}" async')
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        chat = re.search(r"http://[^/]+", tag)[0]
        self.send_header(
            "Content-Security-Policy", f"default-src 'self'; script-src {chat}; frame-src {chat}"
        )
        self.end_headers()
        self.wfile.write(f"<!doctype html><title>Lamps</title><h1>Lamps</h1>{tag}".encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def storefront():
    with ThreadingHTTPServer(("127.0.0.1", 0), Storefront) as site:
        site.url = f"http://localhost:{site.server_port}"  # To a browser, not the same site as 127.0.0.1.
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        yield site
        site.shutdown()


def open_widget(page, address):
    page.goto(address)
    page.get_by_role("button", name="Chat with Lamps").click()
    return page.frame_locator("iframe")


def test_a_new_shop_pays_a_refund_asked_for_on_its_own_site(installation, storefront, new_page):
    printed = installation.run(
        *("create_shop", "lamps", "--owner", "owner@lamps.example", "--name", "Lamps"),
        *("--currency", "USD", "--gateway", "sandbox"),
    )
    server, owner = installation.serve(), new_page()
    owner.goto(server.url + urlsplit(printed.split()[-1]).path)
    for field in owner.locator("input[type=password]").all():
        field.fill("a long pass phrase")
    owner.get_by_role("button", name="Save and sign in").click()

    owner.locator("#nav-sidebar-apps").get_by_role("link", name="Import").click()
    export = ORDERS.format(today=datetime.now(UTC).date()).encode()
    owner.set_input_files(
        "input[type=file]", {"name": "orders.csv", "mimeType": "text/csv", "buffer": export}
    )
    owner.get_by_role("button", name="Upload and preview").click()
    owner.get_by_role("button", name="Import", exact=True).click()
    expect(owner.get_by_text("What changed")).to_be_visible()

    owner.goto(f"{server.url}/admin/widget/")
    owner.get_by_label("Your sites").fill(storefront.url)
    for button in ("Save the sites", "Turn on signed sign-in", "Show the secret"):
        owner.get_by_role("button", name=button).click()
    storefront.secret, storefront.snippet = owner.inner_text("#secret"), owner.inner_text("#snippet")

    page = new_page()
    chat = open_widget(page, f"{storefront.url}/ada@example.com")
    expect(chat.locator("#who")).to_have_text("Signed in as ada@example.com")
    expect(chat.get_by_text("Sandbox")).to_be_visible()
    say(chat, "I want 200 back for order 1001, the lamp arrived damaged")
    chat.get_by_role("button", name="Yes, request it").click()
    expect(chat.locator(".card.refund .badge")).to_have_text("Waiting for approval")
    assert accessibility_problems(page.frames[1]) == []

    owner.locator("#nav-sidebar-apps").get_by_role("link", name="Refund queue").click()
    expect(owner.get_by_role("link", name="Start with the oldest")).to_be_visible()
    assert accessibility_problems(owner, SERIOUS) == []
    owner.get_by_role("link", name="Start with the oldest").click()
    expect(owner.locator(".tr-user").first).to_contain_text("the lamp arrived damaged")
    assert accessibility_problems(owner, SERIOUS) == []
    owner.get_by_role("button", name="Approve").first.click()
    expect(chat.locator(".card.refund .badge").first).to_have_text("Paid")
    ledger = (
        "from approvals.models import SandboxEntry as E; print([e.amount_minor for e in E.objects.all()])"
    )
    assert installation.python(ledger) == "[20000]"

    chat = open_widget(page, f"{storefront.url}/ada@example.com")
    expect(chat.locator("#log")).to_contain_text("the lamp arrived damaged")
    adas_token = page.evaluate("JSON.parse(localStorage['countersign:lamps']).token")

    # Someone else signs in to the site in another tab. Ada's chat goes from both, and her token ends.
    second = page.context.new_page()
    for shown in (open_widget(second, f"{storefront.url}/bob@example.com"), chat):
        expect(shown.locator("#who")).to_have_text("Signed in as bob@example.com")
        expect(shown.get_by_role("button", name="Show my orders")).to_be_visible()
        expect(shown.locator("#log .message")).to_have_count(0)
    as_ada = {"Authorization": f"Bearer {adas_token}"}
    assert page.request.get(f"{server.url}/api/agent/conversations", headers=as_ada).status == 401
    second.close()

    # With nobody signed in to the site, a code still works, until the site says that they have gone.
    chat = open_widget(page, storefront.url)
    sign_in_by_code(chat, server, "ada@example.com")
    expect(chat.locator("#log")).to_contain_text("the lamp arrived damaged")
    page.evaluate("Countersign.signOut()")
    expect(chat.get_by_role("button", name="Sign in", exact=True)).to_be_visible()
    expect(chat.locator("#log .message")).to_have_count(0)
    assert page.context.cookies() == []  # so blocking third-party cookies changes nothing

    with page.expect_console_message(lambda message: "Your sites" in message.text):
        page.goto(storefront.url.replace("localhost", "127.0.0.1"))
    expect(page.locator("countersign-chat")).to_have_count(0)
