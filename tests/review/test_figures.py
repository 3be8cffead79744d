import csv
import io
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.utils import timezone

from agent.models import Conversation, Run
from agent.tools.execution import run_tool
from agent.tools.registry import ToolContext
from approvals import corrections, decisions, manual
from approvals.connections import connect_gateway
from approvals.templatetags.refunds import percent
from tests.approvals.steps import approve, ask, change
from tests.factories import as_customer, console_client, make_customer, make_order, make_staff
from tests.review.pages import read


@pytest.fixture
def new_order(shop):
    def make(number, **fields):
        return make_order(make_customer(shop, f"{number}@example.com"), str(number), 50_000, **fields)

    return make


@pytest.fixture
def history(shop, reviewer, receiver, new_order):
    """Each kind of outcome once. Staff take no time, 10 minutes, 2 hours and 3 hours."""

    def asked(number, amount, reason="damaged", *, hours=0):
        refund = ask(new_order(number), amount, reason)
        change(refund, created_at=timezone.now() - timedelta(hours=hours))
        return refund

    asked(1, 20)
    receiver.faults.append(422)
    failed = approve(asked(2, 80, hours=1 / 6), reviewer)
    decisions.retry_refund(refund=failed, actor=reviewer, digest=failed.digest)
    cut = asked(3, 100, hours=2)
    decisions.approve_less(refund=cut, actor=reviewer, digest=cut.digest, amount_minor=7_000)
    reissued = decisions.reissue_refund(refund=asked(4, 90, "other", hours=3), actor=reviewer, manually=True)
    decisions.reject_refund(refund=reissued, actor=reviewer, reason="No.")
    approve(ask(new_order(5, currency="EUR"), 10), reviewer)
    asked(6, 300)


def test_each_request_counts_once_by_its_outcome(console, history):
    figures = read(console, "dashboard").context
    by_reason, by_amount, by_tool = (
        {tally.label: (tally.decided, tally.rejected_share) for tally in tallies}
        for _heading, tallies in figures["breakdowns"]
    )

    assert figures["overall"].counts == {"automatic": 1, "approved": 2, "cut": 1, "rejected": 1, "waiting": 1}
    assert by_reason == {"Damaged": (4, 0), "Other": (1, 1)}
    assert by_amount == {"Up to $25.00": (1, 0), "$50.00 to $100.00": (3, 1 / 3), "Other currencies": (1, 0)}
    assert by_tool == {"API": (5, 0.2)}
    assert [band["count"] for band in figures["waits"]] == [2, 0, 2, 0, 0]
    assert figures["median_wait"] == "65 minutes"
    assert figures["paid_automatically"] == {"USD": 2_000}
    assert figures["paid_by_review"] == {"USD": 15_000, "EUR": 1_000}


def test_another_limit_shows_what_staff_would_not_have_stopped(console, history):
    trials = {trial.limit_minor: trial for trial in read(console, "dashboard", limit="95").context["trials"]}

    assert {limit: (trial.automatic, trial.overpaid_minor) for limit, trial in trials.items()} == {
        2_500: (1, 0),
        5_000: (1, 0),
        9_500: (3, 9_000),
        10_000: (4, 12_000),
        25_000: (4, 12_000),
    }
    assert "errorlist" in read(console, "dashboard", limit="-1", days="x").text


def test_the_replay_remembers_a_customers_refunds_from_before_the_period(console, sandbox, ada):
    with time_machine.travel(timezone.now() - timedelta(days=10)):
        ask(make_order(ada, "1"), 40)
    assert not ask(make_order(ada, "2"), 40).is_automatic

    trials = read(console, "dashboard", days="7").context["trials"]

    assert [trial.automatic for trial in trials if trial.is_current] == [0]


def test_tool_errors_are_for_reviewers_and_tokens_for_the_owner(shop, console, owners_console, ada, order):
    context = ToolContext(as_customer(ada), "mcp")
    for arguments in ('{"order_number": "1001"}', '{"order_number": "9"}', "{}", "{"):
        run_tool(context, "get_order", arguments)
    run_tool(context, "ada@example.com", "{}")
    run_tool(context, "request_refund", '{"order_number": "1001", "amount": 5, "reason": "other"}')
    chat = Conversation.objects.create(shop=shop, customer=ada)
    for _run in range(2):
        Run.objects.create(shop=shop, conversation=chat, input_tokens=1_000, output_tokens=50)

    figures = read(console, "dashboard").context

    rates = {tool["name"]: (tool["invalid"], tool["refused"], tool["rate"]) for tool in figures["tools"]}
    assert rates == {
        "get_order": (2, 1, 0.75),
        "request_refund": (0, 0, 0),
        "Tools that do not exist": (0, 1, 1),
    }
    assert figures["breakdowns"][2][1][0].label == "request_refund · MCP"
    assert figures["token_chart"] is None
    for days in ("30", "365"):
        today = read(owners_console, "dashboard", days=days).context["token_chart"]["columns"][-1]
        assert [shown for _colour, _height, shown in today["parts"]] == ["2,000", "100"]


def test_a_rare_error_is_not_rounded_to_none():
    assert [percent(share) for share in (0, 0.002, 1 / 3, 0.998, None)] == ["0%", "0.2%", "33%", "99.8%", "—"]


def export(client, since, until):
    response = read(client, "finance", since=since, until=until)
    return list(csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode("utf-8-sig"))))


def test_a_bounce_is_a_later_row_and_the_closed_month_never_changes(shop, owner, reviewer, new_order):
    change(shop, timezone="America/New_York")
    with time_machine.travel(datetime(2026, 4, 1, 2, 30, tzinfo=UTC), tick=False):
        refund = approve(ask(new_order(1), "60.50"), reviewer)
        manual.claim_payout(refund=refund, actor=owner)
        manual.record_paid(refund=refund, actor=owner, booked=False, reference="=1+1")
    client = console_client(owner)
    march = export(client, "2026-03-01", "2026-03-31")
    with time_machine.travel(datetime(2026, 4, 9, 12, tzinfo=UTC)):
        corrections.undo_paid(refund=refund, actor=owner, reason="It bounced.")
        months = read(console_client(owner), "finance").context["months"]

    assert march == export(client, "2026-03-01", "2026-03-31")
    assert march == [
        {
            "date": "2026-03-31",
            "time_utc": "2026-04-01T02:30:00Z",
            "event": "paid",
            "amount": "60.50",
            "currency": "USD",
            "method": "manual",
            "reference": "'=1+1",
            "approver": str(reviewer.member),
            "payer": str(owner.member),
            "order_id": "1",
            "refund_id": str(refund.pk),
        }
    ]
    [bounce] = export(client, "2026-04-01", "2026-04-30")
    assert (bounce["event"], bounce["amount"]) == ("reversed", "-60.50")
    assert [(str(month["last"]), month["net"]) for month in months] == [
        ("2026-04-30", {"USD": -6_050}),
        ("2026-03-31", {"USD": 6_050}),
    ]
    assert "must not end before" in read(client, "finance", since="2026-04-02", until="2026-04-01").text


def test_sandbox_money_stays_out_of_the_books(owner, owners_console, sandbox, order):
    ask(order, 20)
    assert read(owners_console, "dashboard").context["paid_automatically"] == {"USD": 2_000}
    assert export(owners_console, "2000-01-01", "9999-12-31") == []

    connect_gateway(actor=owner, kind="manual")

    assert read(owners_console, "dashboard").context["money_chart"] is None


def test_another_shop_sees_none_of_these_figures(other_shop, history, ada):
    run_tool(ToolContext(as_customer(ada), "api"), "get_order", "{}")
    rival = console_client(make_staff(other_shop, "owner"))

    figures = read(rival, "dashboard").context

    assert (figures["requests"], figures["money_chart"], figures["trials"], figures["tools"]) == (
        0,
        None,
        [],
        [],
    )
    assert export(rival, "2000-01-01", "9999-12-31") == []
