import pytest
from django.db import connection

from approvals.connections import use_sandbox
from approvals.signals import payout_stuck, refund_changed
from tests.approvals.steps import connect
from tests.factories import make_order
from tests.fakes.stripe import FakeStripe
from tests.fakes.webhook import FakeReceiver


@pytest.fixture(autouse=True)
def commits(request, monkeypatch):
    """Run on-commit callbacks as each outermost block ends, as they would outside a test's own transaction.

    It is far quicker than emptying the database after each test.
    """
    marker = request.node.get_closest_marker("django_db")
    if "db" not in request.fixturenames or (marker and marker.kwargs.get("transaction")):
        return
    request.getfixturevalue("db")
    depth, release = len(connection.savepoint_ids), connection.savepoint_commit

    def savepoint_commit(savepoint):
        release(savepoint)
        if len(connection.savepoint_ids) == depth:
            callbacks, connection.run_on_commit = connection.run_on_commit, []
            for _savepoints, callback, _robust in callbacks:
                callback()

    register = connection.on_commit

    def on_commit(callback, robust=False):
        return callback() if len(connection.savepoint_ids) == depth else register(callback, robust)

    monkeypatch.setattr(connection, "savepoint_commit", savepoint_commit)
    monkeypatch.setattr(connection, "on_commit", on_commit)


@pytest.fixture
def order(ada):
    return make_order(ada, "1001", 10_000)


@pytest.fixture
def sandbox(shop):
    use_sandbox(shop)


@pytest.fixture
def receiver(shop):
    with FakeReceiver() as fake:
        connect(shop, fake)
        yield fake


@pytest.fixture
def stripe(shop):
    with FakeStripe() as fake:
        connect(shop, fake)
        yield fake


@pytest.fixture
def announced():
    """The statuses that `refund_changed` has announced, and "stuck" for `payout_stuck`."""
    heard = []

    def listen(signal, refund, **kwargs):
        heard.append("stuck" if signal is payout_stuck else refund.status)

    refund_changed.connect(listen)
    payout_stuck.connect(listen)
    yield heard
    refund_changed.disconnect(listen)
    payout_stuck.disconnect(listen)
