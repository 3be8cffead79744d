import subprocess

import pytest
from playwright.sync_api import expect

from tests.browser.main_job import do_the_main_job
from tests.installation import Installation
from tests.services import free_port

pytestmark = pytest.mark.processes


@pytest.fixture
def machine(tmp_path):
    """One on which a real shop is set up, and an earlier demo has left its data."""
    real_shop = {
        "DATABASE_URL": f"sqlite:///{tmp_path}/real.sqlite3",
        "REDIS_URL": f"unix://{tmp_path}/no-redis.sock",
        "EMAIL_URL": f"filemail:///{tmp_path}/mail",
        "COUNTERSIGN_URL": "https://support.shop.invalid",
    }
    with Installation(tmp_path / "home", **real_shop) as installation:
        (installation.home / "demo").mkdir()
        (installation.home / "demo" / "countersign.sqlite3").write_text("left by an older version")
        yield installation


def test_the_demo_does_the_main_job_and_touches_nothing_of_a_real_shop(
    embedding_model, machine, new_page, tmp_path
):
    demo = machine.serve("demo")

    console = do_the_main_job(new_page, demo.url)
    clear_the_queue_by_keyboard(console, demo.url)

    second = subprocess.run(
        [*machine.program, "demo", "--port", str(free_port())],
        env=machine.env,
        capture_output=True,
        text=True,
    )
    assert "running already" in second.stderr
    assert f"Open {demo.url}/" in demo.output()
    assert "Traceback" not in demo.output()
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    assert [path.name for path in machine.home.iterdir() if path.suffix != ".log"] == ["demo"]


def clear_the_queue_by_keyboard(console, url):
    def at(amount):
        expect(console.locator("#amount")).to_have_text(amount)
        console.wait_for_load_state()

    console.goto(f"{url}/admin/queue/")
    console.keyboard.press("j")
    at("£249.00")
    console.keyboard.press("a")
    console.keyboard.press("Enter")
    at("£59.00")
    console.keyboard.press("r")
    console.keyboard.type("A neighbour signed for it.")
    console.keyboard.press("Control+Enter")
    at("£36.00")
    console.keyboard.press("l")
    console.keyboard.type("18")
    console.keyboard.press("Enter")
    at("£329.00")
    # The second half of a double click, which began on the request before.
    console.get_by_role("button", name="Approve £329.00").dispatch_event("click", {"detail": 2})
    console.keyboard.press("h")
    console.keyboard.type("Asking the warehouse")
    console.keyboard.press("Control+Enter")

    expect(console.get_by_text("Nothing is waiting.")).to_be_visible()
    expect(console.get_by_role("link", name="On hold")).to_contain_text("2")
