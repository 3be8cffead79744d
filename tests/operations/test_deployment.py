import re
import signal
import threading

import psutil
import pytest

from agent.chat.limits import PER_HOUR
from agent.models import Message, Run
from tests.factories import as_customer, token_for
from tests.fakes.llm import Says, Wire
from tests.installation import ROOT
from tests.live import Chat, next_event, read_events, serving
from tests.services import wait_until

SET_UP = """
from django.core.management import call_command
from tests.factories import *
call_command("check", "--deploy", "--fail-level", "WARNING")
shop = make_shop("acme")
print(token_for(as_customer(make_customer(shop, "ada@example.com"))))
print(console_client(make_staff(shop, "owner")).cookies["sessionid"].value)
"""


def held_after_its_first_words(text, release):
    first, *rest = Says(text).wire("").events
    return Wire([first, release, *rest])


def is_listening(server):
    return any(one.status == "LISTEN" for one in psutil.Process(server.popen.pid).net_connections())


@pytest.mark.processes
def test_behind_nginx_with_https_from_the_deploy_check_to_sigterm(installation, nginx, fake_llm):
    installation.env.update(COUNTERSIGN_URL=nginx.url, OPENAI_BASE_URL=fake_llm.url)
    checked, token, session = installation.python(SET_UP).splitlines()
    assert "no issues" in checked
    server = installation.serve(port=nginx.web_port)

    owner = nginx.client(cookies={"sessionid": session}, headers={"Origin": nginx.url})
    page = owner.get("/admin/imports/")
    assert "Secure" in page.headers["Set-Cookie"]
    assert "max-age" in page.headers["Strict-Transport-Security"]
    form, large = {"kind": "orders", "csrfmiddlewaretoken": page.cookies["csrftoken"]}, b"x" * 4_000_000
    assert owner.post("/admin/help/articles/add/", content=large).status_code == 413
    refused = owner.post("/admin/imports/", data=form | {"kind": ""}, files={"file": ("big.csv", large)})
    assert "This field is required" in refused.text  # It got through, and no import needs to run.
    owner.get("/accounts/password/reset/key/1-private/")

    def visit(address, claimed):
        with nginx.client(address, headers={"X-Forwarded-For": claimed}) as visitor:
            return visitor.post("/chat/acme/visit", json={}).status_code

    statuses = [visit("127.0.0.2", f"192.0.2.{n}") for n in range(PER_HOUR["visit"] + 1)]
    assert (set(statuses[:-1]), statuses[-1], visit("127.0.0.3", "127.0.0.2")) == ({200}, 429, 200)
    assert "private" not in (nginx.folder / "access.log").read_text()

    customer, release = nginx.client(headers={"Authorization": f"Bearer {token}"}), threading.Event()
    fake_llm.will(held_after_its_first_words("Nearly there, and done.", release))
    path = f"/api/agent/conversations/{customer.post('/api/agent/conversations').json()['id']}/messages"
    with customer.stream(
        "POST", path, json={"content": "Hello"}, headers={"Accept": "text/event-stream"}
    ) as answer:
        events = read_events(answer)
        assert next_event(events, "delta")["text"] == "Nearly "
        server.popen.send_signal(signal.SIGTERM)
        wait_until(lambda: not is_listening(server))
        release.set()
        assert next_event(events, "done")["reply"] == "Nearly there, and done."
    server.popen.wait(20)
    assert '"level":"error"' not in server.output()


def test_a_run_that_outlasts_shutdown_is_handed_to_the_next_server(
    transactional_db, ada, llm, settings, monkeypatch
):
    monkeypatch.setattr("config.routing.SHUTDOWN_GRACE_SECONDS", 0.01)
    settings.LEASE_SECONDS, release = 3600, threading.Event()  # So it is not the lease that runs out.
    llm.will(held_after_its_first_words("Never finished.", release), Says("Finished elsewhere."))
    with serving() as url, Chat(url, token_for(as_customer(ada))).streaming("Hello") as events:
        next_event(events, "delta")
    release.set()

    with serving():
        answer = wait_until(Message.objects.filter(role="assistant").first, 20)

    assert (answer.content, Run.objects.get().lease_expires_at) == ("Finished elsewhere.", None)


def test_the_manual_lists_each_environment_variable_once():
    source = "".join(file.read_text() for file in (ROOT / "config/settings").glob("*.py"))
    read = set(re.findall(r'\benv\.\w+\(\s*"(\w+)"', source))

    listed = re.findall(r"^\| `([A-Z_]+)` \|", (ROOT / "docs/configuration.md").read_text(), re.MULTILINE)

    assert sorted(listed) == sorted([*read, "FORWARDED_ALLOW_IPS"])  # That one is uvicorn's.
