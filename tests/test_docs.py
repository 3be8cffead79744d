"""The manual's examples, run as they are printed."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import ModuleType

import pytest
from django.core.management import call_command

from agent.tools import TOOLS
from approvals.gateways import GATEWAYS
from approvals.models import RefundRequest
from orders.importers.formats import ORDER_FORMATS
from orders.models import Order
from orders.shops.actor import Scope
from tests.approvals.steps import ask
from tests.factories import as_customer, make_order, token_for
from tests.installation import ROOT
from tests.live import http_client
from tests.services import lacking


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def example(monkeypatch, position, name):
    module = ModuleType(name)
    monkeypatch.setitem(sys.modules, name, module)
    exec(blocks("extending.md", "python")[position], vars(module))
    return module


def test_a_new_tool(monkeypatch, live, ada, bob):
    parcels = example(monkeypatch, 0, "agent.tools.parcels")
    monkeypatch.setitem(TOOLS, "parcels_on_the_way", parcels.parcels_on_the_way)
    make_order(ada, "1", status="shipped", tracking_number="ADAS")
    make_order(bob, "2", status="shipped", tracking_number="BOBS")

    with http_client(live, token_for(as_customer(ada))) as http:
        answer = http.post("/api/agent/tools/parcels_on_the_way", json={})

    assert answer.json()["output"] == {"parcels": [{"number": "1", "tracking_number": "ADAS"}]}


@pytest.mark.django_db(transaction=True)
def test_a_new_gateway(monkeypatch, ada):
    example(monkeypatch, 1, "approvals.gateways.credit")
    monkeypatch.setitem(GATEWAYS, "credit", "approvals.gateways.credit.StoreCredit")
    received = []

    class Wallet(BaseHTTPRequestHandler):
        def do_PUT(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            received.append((self.path, self.headers["Authorization"], body["minor"]))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Wallet) as wallet:
        threading.Thread(target=wallet.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{wallet.server_port}"
        call_command("connect", "acme", "credit", url=url, stdin=io.StringIO('{"key": "k"}'))
        refund = ask(make_order(ada, "1001"), "12.50")

    assert (refund.status, received) == ("paid", [(f"/credits/{refund.pk}", "Bearer k", 1250)])


def test_a_new_import_format(monkeypatch, shop, tmp_path, request):
    till = example(monkeypatch, 2, "orders.importers.formats.till").Orders()
    ORDER_FORMATS.insert(-1, till)
    request.addfinalizer(lambda: ORDER_FORMATS.remove(till))
    file = tmp_path / "till.csv"
    file.write_text("Slip,Rung up,Receipt to,Goods,Pieces,Each\n7,2026-03-01,ada@example.com,Mug,2,4.50\n")

    call_command("import_orders", file, shop="acme")

    assert list(Order.objects.values_list("number", "total_minor", "customer__email")) == [
        ("7", 900, "ada@example.com")
    ]


@pytest.mark.usefixtures("embedding_model")
def test_the_api_examples(live, ada, reviewer):
    if not (shutil.which("curl") and shutil.which("jq")):
        lacking("curl and jq are not both installed")
    make_order(ada, "1001", tracking_number="TRK-1")
    tokens = {"CUSTOMER": token_for(as_customer(ada)), "REVIEWER": token_for(reviewer, [Scope.REVIEW])}
    _making_tokens, *calls = blocks("api.md", "sh")
    script = "".join(calls).replace("curl ", "curl --fail-with-body ")

    env = {"PATH": os.environ["PATH"], "URL": live, **tokens}
    done = subprocess.run(["bash", "-euo", "pipefail", "-c", script], env=env, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
    assert all(part in done.stdout for part in ("TRK-1", "event: done", '"inputSchema"'))
    assert RefundRequest.objects.get().status == "approved"


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / (path or page.name)
            if not target.exists() or (heading and heading not in anchors(target)):
                broken.append(f"{page.name}: {path}#{heading}")
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text().lower(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}
