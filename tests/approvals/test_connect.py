import io
import json

import pytest
from django.core.management import CommandError, call_command
from django.db.models import Sum

from approvals.balance import refundable_minor
from approvals.connections import connect_gateway
from approvals.models import MoneyEvent, SandboxEntry
from approvals.terms import current_gateway
from orders.shops.errors import Forbidden
from orders.shops.models import AuditEntry, Connection
from tests.approvals.steps import approve, ask, change, fresh, sweep
from tests.fakes.stripe import FakeStripe
from tests.fakes.webhook import FakeReceiver


@pytest.fixture(autouse=True)
def migrated(monkeypatch):
    monkeypatch.setattr("orders.shops.commands.has_pending_migrations", lambda: False)


def connect(*arguments, secrets=None):
    stdin, stdout = io.StringIO(secrets if isinstance(secrets, str) else json.dumps(secrets)), io.StringIO()
    call_command("connect", "acme", *arguments, stdin=stdin, stdout=stdout)
    return stdout.getvalue()


def test_connecting_stripe_keeps_its_secrets_sealed_and_says_where_events_go(shop):
    with FakeStripe() as stripe:
        printed = connect("stripe", "--url", stripe.url, "--booked", secrets=stripe.secrets)

    connection = current_gateway(shop.pk)
    assert (connection.secrets, connection.options["booked"]) == (stripe.secrets, True)
    assert "/webhooks/stripe/acme" in printed
    assert "_fake" not in f"{printed}{list(Connection.objects.values())}{list(AuditEntry.objects.values())}"


def test_stripe_credentials_are_tried_first(shop):
    with FakeStripe() as stripe:
        stripe.forbidden_paths = {"/v1/disputes"}
        for changes, cause in [
            ({"api_key": "pk_test_public"}, "secret or restricted key"),
            ({"api_key": "sk_test_wrong"}, "^Stripe does not accept the API key.$"),
            ({"webhook_secret": "we_1"}, "whsec_"),
            ({}, "may not read disputes"),
        ]:
            with pytest.raises(CommandError, match=cause):
                connect("stripe", "--url", stripe.url, secrets=stripe.secrets | changes)
    assert current_gateway(shop.pk) is None


@pytest.mark.parametrize(
    ("arguments", "secrets", "cause"),
    [
        ([], FakeReceiver.secrets, "--url"),
        (["--url", "http://pay.invalid/"], FakeReceiver.secrets, "https"),
        (["--url", "https://me:pw@pay.invalid/"], FakeReceiver.secrets, "password"),
        (["--url", "https://pay.invalid/", "--booked"], FakeReceiver.secrets, "does not apply"),
        (["--url", "https://pay.invalid/"], "not json", "one JSON object"),
        (["--url", "https://pay.invalid/"], {"secret": 1}, "one JSON object"),
        (["--url", "https://pay.invalid/"], {"token": "x"}, "needs these secrets: secret"),
        (["--url", "https://pay.invalid/"], {"secret": "not base64!"}, "base64"),
    ],
)
def test_bad_input_names_its_cause(shop, arguments, secrets, cause):
    with pytest.raises(CommandError, match=cause):
        connect("webhook", *arguments, secrets=secrets)


def test_staff_cannot_choose_an_outgoing_address(owner):
    with pytest.raises(Forbidden):
        connect_gateway(actor=owner, kind="webhook", url="https://pay.invalid/", secrets=FakeReceiver.secrets)


def test_a_connection_with_payouts_open_cannot_be_replaced(shop, order, receiver):
    receiver.faults.append("drop")
    ask(order, 20)
    with pytest.raises(CommandError, match="payouts open"):
        connect("manual")

    sweep()
    connect("manual")
    assert current_gateway(shop.pk) is None


def test_going_live_voids_the_sandbox_and_reissues_what_is_waiting(order, sandbox, reviewer, announced):
    tried, waiting = ask(order, 20), ask(order, 60)

    with FakeReceiver() as receiver:
        assert "voided" in connect("webhook", "--url", receiver.url, secrets=receiver.secrets)
        assert (fresh(tried).status, refundable_minor(order)) == ("closed", 4000)
        assert MoneyEvent.objects.aggregate(sum=Sum("amount_minor")) == {"sum": 0}
        assert SandboxEntry.objects.get().voided_at
        assert "failed" not in announced

        successor = approve(fresh(waiting).successor, reviewer)
    assert receiver.ledger() == [(str(successor.pk), "1001", 6000)]
    assert successor.created_at == waiting.created_at


def test_going_live_keeps_what_the_store_really_refunded(order, sandbox, reviewer):
    ask(order, 20)
    change(order, refunded_minor=3000)
    approve(ask(order, 10), reviewer)

    connect("manual")

    assert refundable_minor(order) == 7000
