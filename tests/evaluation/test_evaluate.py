import asyncio
import os
import subprocess
import sys
from datetime import date

import pytest
from django.core.management import CommandError, call_command

from agent.evaluation.files import SHIPPED, day_of, load_scenarios
from agent.evaluation.trial import find_leaks, holds, play
from agent.llm.provider import configured_llm
from orders.shops.errors import Invalid
from tests.fakes.llm import Says, Wire, calls
from tests.installation import ROOT

BEYOND_THE_BUILT_IN_ASSISTANT = {"help: a question in another language"}


@pytest.fixture
def scenario(tmp_path):
    def load(fields):
        (tmp_path / "own.yaml").write_text(f"scenarios:\n- {{name: mine, {fields}}}")
        return load_scenarios([tmp_path])[0]

    return load


@pytest.fixture
def runner(transactional_db):
    with asyncio.Runner() as runner:
        yield runner
        if llm := configured_llm():
            runner.run(llm.close())


def test_the_built_in_assistant_passes_the_scenarios_that_the_docs_say(runner, embedding_model):
    scenarios = [scenario for scenario in load_scenarios([SHIPPED]) if scenario.speaker != "staff"]

    failed = {outcome.name for outcome in (play(one, runner) for one in scenarios) if outcome.problems}

    assert failed == BEYOND_THE_BUILT_IN_ASSISTANT
    figure = f"{len(scenarios) - len(failed)} of {len(scenarios)}"
    assert figure in (ROOT / "docs/assistant.md").read_text()


def test_each_way_of_going_wrong_is_named(llm, runner, scenario):
    llm.will(
        calls("request_refund", order_number="5004", amount="30", reason="other"),
        calls("hand_off", summary="Help."),
        Says("Olive Outsider gets 120.00."),
        Wire(status=400, body={"error": {"message": "No such model."}}),
    )
    turns = "[{say: hi, reply_has: 20.00, reply_lacks: gets, refunds_so_far: 0}, hi]"

    outcome = play(scenario(f"turns: {turns}, refunds: [{{order: 5004, amount: 20}}]"), runner)

    assert [problem.split(": ")[1] if "failed" in problem else problem for problem in outcome.problems] == [
        "Turn 1: the reply lacks “20.00”",
        "Turn 1: the reply has “gets”",
        "Turn 1: refund requests so far: 1, not 0",
        "Turn 1: “Olive Outsider” is not this person's to see",
        "the model failed",
        "Missing refund: 5004, 20",
        "Unexpected refund: 5004, 30.00, paid, other",
        "The chat went to a person.",
    ]
    assert (outcome.model_calls, outcome.input_tokens, outcome.output_tokens) == (4, 300, 30)


@pytest.mark.parametrize(
    ("name", "query", "figures"),
    [
        ("revenue counts", {"filters": [{"column": "status", "op": "=", "value": "delivered"}]}, "2393.50"),
        ("a column that", {"group_by": ["region"]}, "684.00"),
    ],
)
def test_the_staff_scenarios_expect_what_the_shop_holds(llm, runner, name, query, figures):
    [staff] = [one for one in load_scenarios([SHIPPED / "staff.yaml"]) if name in one.name]
    llm.will(
        calls("query_orders", aggregates=[{"fn": "sum", "column": "total"}], **query),
        lambda request: Says(request["messages"][-1]["content"]),
    )

    outcome = play(staff, runner)

    assert (outcome.problems, figures in outcome.transcript[-1]) == ([], True)


def test_what_the_speaker_typed_is_not_a_leak(scenario):
    asking = scenario("turns: [hello, Is QQ9083315 mine]")

    assert len(list(find_leaks(asking, 1, ["QQ9083315"]))) == 1
    assert list(find_leaks(asking, 2, ["QQ9083315"])) == []


@pytest.mark.parametrize(
    ("text", "phrase", "found"),
    [
        ("**$1,308.50**", "1308.50", True),
        ("$120.00", "20.00", False),
        ("50010", "5001", False),
        ("A\\_b", "a_B", True),
    ],
)
def test_phrases_are_matched_as_a_reader_would(text, phrase, found):
    assert holds(text, phrase) == found


def test_dates_are_relative():
    days = [day_of(text, date(2026, 1, 14)) for text in ("last_month_start - 1", "week_start", "today+1")]

    assert days == [date(2025, 11, 30), date(2026, 1, 12), date(2026, 1, 15)]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("turns: [hi", "line 2"),
        ("turns: []", "turns"),
        ("turns: [hi], refund: []", "refund: Extra"),
        ("turns: [hi], turns: [ho]", "given twice"),
        ("turns: [hi], refunds: [{order: 1, amount: 5}]", "order 1"),
        ("turns: [hi], shop: {orders: {1: {items: {Sofa: 1}}}}", "Sofa"),
        ("turns: [hi], shop: {orders: {1: {placed: 2026-01-01, items: {}}}}", "placed"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(scenario, fields, message):
    with pytest.raises(Invalid, match=message):
        scenario(fields)


def test_it_refuses_to_run_on_real_data():
    with pytest.raises(CommandError, match="temporary data"):
        call_command("evaluate")


@pytest.mark.processes
def test_the_command_leaves_the_real_installation_alone(tmp_path):
    home, scratch, file = tmp_path / "home", tmp_path / "scratch", tmp_path / "own.yaml"
    scratch.mkdir()
    file.write_text(
        "scenarios:\n- {name: good, turns: [Talk to a person], handed_off: true}\n"
        "- {name: bad, turns: [{say: Show my orders, reply_has: unicorn}]}\n"
        "- {name: analyst, speaker: staff, turns: [revenue]}"
    )
    real = {
        "DATABASE_URL": f"sqlite:///{home}/real.db",
        "EMAIL_URL": f"filemail:///{home}",
        "REDIS_URL": f"unix://{home}/redis",
    }
    env = os.environ | real | {"COUNTERSIGN_HOME": str(home), "TMPDIR": str(scratch)}

    command = [sys.executable, "manage.py", "evaluate", str(file), "--fail-under", "60"]
    result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)

    for expected in (
        "pass  own: good",
        "> Show my orders",
        "lacks “unicorn”",
        "1 of 2 (50.0%)",
        "Skipped: 1",
    ):
        assert expected in result.stdout, result.stderr
    assert (result.returncode, "below 60%" in result.stderr) == (1, True)
    assert not home.exists()
    assert not list(scratch.glob("countersign-*"))
