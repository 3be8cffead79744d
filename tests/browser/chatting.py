"""What the browser tests do in the chat. `chat` is a page, or the widget's frame."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.services import wait_until


def say(chat, text):
    box = chat.get_by_label("Message", exact=True)
    box.fill(text)
    box.press("Enter")


def mailed_codes(server):
    return re.findall(r"Subject: (\d{6}) is your code", server.output())


def ask_for_code(chat, server, email):
    known = len(mailed_codes(server))
    chat.get_by_role("button", name="Sign in", exact=True).click()
    chat.get_by_label("Email address").fill(email)
    chat.get_by_role("button", name="Email me a code").click()
    wait_until(lambda: len(mailed_codes(server)) > known, what="the email")
    return mailed_codes(server)[-1]


def sign_in_by_code(chat, server, email):
    chat.get_by_label("6-digit code").fill(ask_for_code(chat, server, email))
    expect(chat.get_by_text(f"Signed in as {email}").first).to_be_visible()


def accessibility_problems(page, impacts=("minor", "moderate", "serious", "critical")):
    violations = Axe().run(page).response["violations"]
    return [
        (one["id"], [node["html"] for node in one["nodes"]]) for one in violations if one["impact"] in impacts
    ]
