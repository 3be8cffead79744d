import pytest
from playwright.sync_api import expect, sync_playwright

from tests.services import launch_chromium

expect.set_options(timeout=20_000)


@pytest.fixture
def browser():
    """Playwright runs an event loop in this thread, so browser tests use an `installation`, not the ORM."""
    with sync_playwright() as playwright:
        chromium = launch_chromium(playwright)
        yield chromium
        chromium.close()


@pytest.fixture
def new_page(browser):
    """Opens pages with cookies of their own. A script error or a CSP violation fails the test."""
    problems = []

    def note_csp(message):
        if "Content Security Policy" in message.text:
            problems.append(message.text)

    def open_page(**options):
        page = browser.new_context(**options).new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", note_csp)
        return page

    yield open_page
    assert problems == []
