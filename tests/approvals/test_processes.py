"""Real processes are slow to start, so each setup is started once for the races and a short fault drill."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from benchmarks.drill.deployment import Deployment, shop_plan
from benchmarks.drill.drill import Drill
from tests.fakes.webhook import FakeReceiver
from tests.services import wait_until

CROWD = 50


def at_once(action):
    start = Barrier(CROWD)

    def act(n):
        start.wait()
        return action(n)

    with ThreadPoolExecutor(CROWD) as pool:
        return list(pool.map(act, range(CROWD)))


def ask(deployment, tokens, number, amount):
    return deployment.call(
        tokens[number], "", {"order_number": number, "amount": amount, "reason": "damaged"}
    )


def race_for_one_orders_balance(deployment, tokens):
    responses = at_once(lambda n: ask(deployment, tokens, "one", f"60.{n:02}"))
    assert Counter(response.status_code for response in responses) == {201: 3, 400: CROWD - 3}
    return next(response.json() for response in responses if response.status_code == 201)


def race_to_approve(deployment, tokens, refund):
    responses = at_once(
        lambda n: deployment.call(tokens["staff"], f"/{refund['id']}/approve", {"digest": refund["digest"]})
    )
    assert {response.status_code for response in responses} == {200}


def race_for_the_daily_cap(deployment, tokens):
    refunds = [response.json() for response in at_once(lambda n: ask(deployment, tokens, f"C{n}", "45"))]
    automatic = [refund["id"] for refund in refunds if refund["status"] != "pending_approval"]
    assert len(automatic) == 500 // 45
    return automatic


@pytest.mark.processes
@pytest.mark.parametrize("setup", ["installation", "cluster"])
def test_races_and_crashes_move_each_refund_exactly_once(request, setup):
    redis = request.getfixturevalue("redis_server") if setup == "cluster" else None
    with (
        FakeReceiver() as gateway,
        Deployment(request.getfixturevalue(setup), redis, workers=1) as deployment,
    ):
        drill = Drill(gateway, refunds=20, crashes=2, seed=1)
        orders = dict.fromkeys(["one", *(f"C{n}" for n in range(CROWD))], 20_000)
        tokens = deployment.run("open_shops", {"races": shop_plan(gateway, orders), **drill.plan})

        refund = race_for_one_orders_balance(deployment, tokens["races"])
        race_to_approve(deployment, tokens["races"], refund)
        expected = [refund["id"], *race_for_the_daily_cap(deployment, tokens["races"])]
        wait_until(lambda: not deployment.refunds(tokens["races"]["staff"], "approved"), 120, "the payouts")
        assert sorted(paid.refund_id for paid in gateway.ledger()) == sorted(expected)

        report = drill.run(deployment, tokens)

    assert report["problems"] == {}
    assert report["in our ledger"] == report["in the gateway's ledger"] == 20
    assert report["kills"].keys() == ({"redis", "worker"} if redis else {"web"})
