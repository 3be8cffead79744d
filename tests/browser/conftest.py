import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.services import lacking

expect.set_options(timeout=20_000)


@pytest.fixture
def browser():
    """Playwright runs an event loop in this thread, so browser tests use an `installation`, not the ORM."""
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None) or lacking("Chromium is not installed")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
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
