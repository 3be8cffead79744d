import asyncio
import io
import json
import logging
from dataclasses import replace
from datetime import date

import httpx2
import pytest
from django.core.management import CommandError, call_command
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from agent import current_run_id
from agent.models import Conversation, ToolCall
from agent.prompts import calendar
from agent.tools import TOOLS
from agent.tools.execution import UNEXPECTED, run_tool
from agent.tools.registry import ToolContext
from approvals.models import RefundRequest
from config.logs import JsonFormatter
from orders.shops.actor import Actor
from orders.shops.models import AuditEntry
from orders.shops.tokens import issue_token
from tests.factories import as_customer, console_client, make_order, token_for
from tests.fakes.llm import Says, Wire, calls
from tests.live import http_client

REFUND = {"order_number": "1001", "amount": 60, "reason": "damaged"}


def call(actor, name, **arguments):
    return run_tool(ToolContext(actor, "api"), name, json.dumps(arguments))


def test_get_order_tells_what_is_left_to_refund(ada, orders):
    call(as_customer(ada), "request_refund", **REFUND)

    order = call(as_customer(ada), "get_order", order_number=1001).output

    assert (order["total"], order["refundable_amount"], order["refund_eligible"]) == (
        "300.00",
        "240.00",
        True,
    )
    assert [(refund["amount"], refund["status"]) for refund in order["refunds"]] == [
        ("60.00", "pending_approval")
    ]


@pytest.mark.parametrize(
    ("paid_minor", "mug_discount_minor", "per_unit"),
    [
        (10_000, 0, ["25.00", "50.00"]),
        (11_500, 0, ["25.00", "50.00"]),  # Shipping is no part of an item.
        (8_000, 0, ["20.00", "40.00"]),
        (9_500, 1_000, ["20.00", "50.00"]),
        (0, 0, ["0.00", "0.00"]),
    ],
)
def test_an_item_is_worth_what_was_paid_for_it(ada, paid_minor, mug_discount_minor, per_unit):
    order = make_order(ada, "7", paid_minor, lines=[("Mug", 2, 2_500), ("Lamp", 1, 5_000)])
    order.lines.filter(product__name="Mug").update(discount_minor=mug_discount_minor)

    items = call(as_customer(ada), "get_order", order_number="7").output["items"]

    assert [item["paid_per_unit"] for item in items] == per_unit


def test_someone_elses_order_looks_like_one_that_does_not_exist(bob, orders):
    for name, arguments in [("get_order", {}), ("request_refund", REFUND)]:
        theirs, missing = (
            call(as_customer(bob), name, **arguments | {"order_number": number})
            for number in ("1001", "9999")
        )
        assert theirs == missing
        assert (theirs.status, "last updated" in theirs.output["error"]) == (404, True)


def test_each_agent_has_only_its_own_tools(shop, owner, orders):
    assert call(owner, "request_refund", **REFUND).status == 403
    assert call(Actor.for_visitor(shop, 1), "get_order", order_number="1001").status == 403
    assert list(AuditEntry.objects.values_list("action", flat=True)) == ["tool.refused"] * 2


def test_a_write_that_breaks_is_undone_audited_and_explained_only_in_the_log(
    ada, orders, monkeypatch, caplog
):
    real = TOOLS["request_refund"]

    def break_afterwards(ctx, args):
        real.handler(ctx, args)
        raise RuntimeError("an inner detail")

    monkeypatch.setitem(TOOLS, "request_refund", replace(real, handler=break_afterwards))

    assert call(as_customer(ada), "request_refund", **REFUND).output == {"error": UNEXPECTED}
    assert not RefundRequest.objects.exists()
    assert AuditEntry.objects.get().action == "tool.failed"
    assert "an inner detail" in caplog.text


def test_tools_and_queries_over_http(live, ada, orders):
    http = http_client(live, token_for(as_customer(ada)))

    def request_refund(key, **changes):
        return http.post(
            "/api/agent/tools/request_refund", json=REFUND | changes, headers={"Idempotency-Key": key}
        )

    assert [tool["name"] for tool in http.get("/api/agent/tools").json()["results"]] == list(TOOLS)
    first, again = request_refund("k").json(), request_refund("k").json()
    assert again == {"ok": True, "output": {**first["output"], "duplicate": True}}
    assert request_refund("k", amount=61).status_code == 409
    assert request_refund("other", amount=999).json()["ok"] is False

    rows = http.post("/api/agent/query", json={"select_columns": ["order_id"], "order_by": ["order_id"]})
    assert rows.json() == {"rows": [{"order_id": "1001"}, {"order_id": "1002"}], "truncated": False}
    for body in (
        b'{"select_columns": ["totl"]}',
        b"",
        b"[" * 9000,
        b"\xff",
        b'{"limit": NaN}',
        b'{"\\u0000": 1}',
    ):
        response = http.post("/api/agent/query", content=body)
        assert (response.status_code, list(response.json())) == (400, ["detail"])
    assert ToolCall.objects.count() == AuditEntry.objects.filter(action__startswith="tool.").count() == 11

    assert http.post("/api/agent/tools/hand_off", json={"summary": "Call me"}).json()["ok"]
    assert Conversation.objects.get().handoff_summary == "Call me"
    assert http.get("/api/agent/docs").status_code == 200


def test_a_session_needs_its_csrf_token(live, owner):
    cookies = {"sessionid": console_client(owner).cookies["sessionid"].value, "csrftoken": "a" * 32}
    with httpx2.Client(base_url=live, cookies=cookies, trust_env=False) as http:
        assert http.post("/api/agent/query", json={}).status_code == 403
        assert http.post("/api/agent/query", json={}, headers={"X-CSRFToken": "a" * 32}).status_code == 200


def test_the_official_mcp_client_lists_and_calls_the_actors_tools(live, ada, bob, owner, orders):
    async def session(token):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as http,
            Client(streamable_http_client(f"{live}/mcp", http_client=http)) as client,
        ):
            names = [tool.name for tool in (await client.list_tools()).tools]
            return names, await client.call_tool("get_order", {"order_number": "1001"})

    (own_tools, own), (_, foreign), (staff_tools, _) = (
        asyncio.run(session(token_for(actor))) for actor in (as_customer(ada), as_customer(bob), owner)
    )

    assert (own_tools, own.structured_content["tracking_number"]) == (list(TOOLS), "TRK1")
    assert foreign.is_error
    assert "request_refund" not in staff_tools
    assert ToolCall.objects.filter(channel="mcp").count() == 3
    assert http_client(live, "wrong").post("/mcp", json={}).status_code == 401


def test_a_visitor_cannot_get_round_the_limits_with_new_tokens(live, shop, settings):
    settings.MESSAGES_PER_MINUTE = 1
    visitors = [http_client(live, issue_token(shop)[1]) for _ in range(11)]

    statuses = [http.post("/api/agent/conversations").status_code for http in visitors]

    assert statuses == [201] * 10 + [429]
    assert visitors[0].post("/mcp", json={}).status_code == 401


def test_check_model_says_what_works(either_protocol, llm):
    output = io.StringIO()
    llm.will(calls("get_order", order_number="1042"), Says("It has shipped."))
    call_command("check_model", stdout=output)
    assert "It uses the result: It has shipped." in output.getvalue()

    llm.will(Says("No idea."), Wire(status=401, body={"error": {"message": "Bad key sk-123"}}))
    with pytest.raises(CommandError, match="did not call a tool"):
        call_command("check_model", stdout=output)
    with pytest.raises(CommandError, match=r"refused OPENAI_API_KEY\.$"):
        call_command("check_model", stdout=output)


def test_the_prompt_gives_the_bounds_of_last_week_and_last_month():
    assert calendar(date(2027, 1, 3)) == (
        "Today is Sunday 2027-01-03. Last week was 2026-12-21 to 2026-12-27, "
        "and last month was 2026-12-01 to 2026-12-31, both inclusive."
    )


def test_a_log_line_has_its_run_and_no_secrets(settings):
    settings.OPENAI_API_KEY = "a-provider-key"
    text = f"a-provider-key Bearer abcdefgh123 sk_live_{'x' * 24} cst_{'y' * 43} redis://:hunter2@cache/0"
    reset = current_run_id.set(7)
    line = json.loads(JsonFormatter().format(logging.makeLogRecord({"msg": text})))
    current_run_id.reset(reset)

    assert line["run_id"] == 7
    assert line["message"] == "[secret] Bearer [secret] [secret] [secret] redis://[secret]@cache/0"
