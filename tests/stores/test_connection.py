"""Connecting, webhooks, and what the owner sees."""

import json
from datetime import timedelta
from io import StringIO
from urllib.parse import urlsplit

import pytest
import time_machine
from django.core.management import CommandError, call_command
from django.utils import timezone

from orders.shops.models import AuditEntry, Connection
from orders.stores.models import Cue, Sync
from orders.stores.tasks import sweep_stores
from tests.approvals.steps import ask, connect
from tests.factories import console_client, make_staff
from tests.fakes.shopify import FakeShopify, failure
from tests.fakes.woocommerce import FakeWooCommerce
from tests.stores.steps import ERROR_PAGE, ours, scheduled_sync, sync, synced

PAGE = "/admin/connections/"


def run_connect(fake, *flags, path="", **secrets):
    stdin, out = StringIO(json.dumps(fake.secrets | secrets)), StringIO()
    call_command("connect", "acme", fake.kind, "--url", fake.url + path, *flags, stdin=stdin, stdout=out)
    return out.getvalue()


def post(client, address, body, headers):
    return client.post(urlsplit(address).path, body, "application/json", headers=headers).status_code


def test_connect_says_what_shopify_lacks(shop):
    with FakeShopify() as fake:
        with pytest.raises(CommandError, match="refused the credentials"):
            run_connect(fake, client_secret="wrong")
        with pytest.raises(CommandError, match="client_id has a space"):
            run_connect(fake, client_id="two words")
        fake.scopes = ["read_orders"]
        with pytest.raises(CommandError, match="scopes: write_orders, read_products"):
            run_connect(fake)
        fake.scopes = ["write_orders", "read_products"]
        fake.trouble += [None, failure("ACCESS_DENIED", "This app is not approved to use the email field.")]
        with pytest.raises(CommandError, match="not approved to use the email"):
            run_connect(fake)
        assert not Connection.objects.exists()

        assert "last 60 days" in run_connect(fake)
        fake.tokens["shpat_old"] = float("inf")
        run_connect(fake, client_id="shpat_old")
    assert Connection.objects.get().secrets["client_id"] == "shpat_old"
    with pytest.raises(CommandError, match="could not be reached"):
        run_connect(fake)


def test_connect_says_what_woocommerce_lacks(shop):
    with FakeWooCommerce() as fake:
        with pytest.raises(CommandError, match="secret is invalid"):
            run_connect(fake, secret="wrong")
        with pytest.raises(CommandError, match="permalinks"):
            run_connect(fake, path="/shop")
        fake.read_only = True
        with pytest.raises(CommandError, match="write permissions"):
            run_connect(fake)
        fake.read_only, fake.strips_authorization = False, True
        with pytest.raises(CommandError, match="--keys-in-url"):
            run_connect(fake)
        assert not Connection.objects.exists()

        assert "sync_orders --shop acme" in run_connect(fake, "--keys-in-url")
        fake.trouble.append((500, {"code": "oops", "message": f"Bad call with {fake.secrets['secret']}"}))
        assert scheduled_sync().problem == "WooCommerce said: Bad call with [secret]"
        assert synced(shop, fake)[1].number == "1001"


def test_going_live_from_the_sandbox_reads_everything_again(shop, store):
    placed, order = synced(shop, store)
    connect(shop, store, kind="sandbox", url="", secrets={})
    ask(order, "20")
    store.refund(placed, 500)
    store.change(placed, updated=placed.created)

    connect(shop, store)
    sweep_stores()

    assert ours("1001").refunded_minor == 500


def test_a_webhook_is_only_a_cue_so_late_and_repeated_ones_do_no_harm(shop, store, client):
    placed, _ = synced(shop, store, state="unsent")
    late = store.event(placed, status="processing", total="1.00")
    store.change(placed, state="shipped")

    assert [post(client, *event) for event in (store.event(placed), late, late)] == [200] * 3

    assert (ours("1001").status, ours("1001").total_minor, Cue.objects.count()) == ("shipped", 10_000, 0)
    store.orders.clear()
    assert (post(client, *late), Sync.objects.get().problem) == (200, "")


def test_a_webhook_with_a_bad_signature_or_body_is_refused(shop, store, client, other_shop):
    placed, _ = synced(shop, store)
    address, body, headers = store.event(placed)
    with FakeWooCommerce() as rival:
        elsewhere = f"/webhooks/stores/{connect(other_shop, rival).pk}"
    store.calls.clear()

    assert post(client, address, body + b" ", headers) == 401
    assert post(client, address, body, {}) == 401
    assert post(client, address, body, dict.fromkeys(headers, "é")) == 401
    assert post(client, elsewhere, body, headers) == 401
    assert post(client, *store.event(placed, id="../customers")) == 400
    assert post(client, address[:-12] + "0" * 12, body, headers) == 404
    assert post(client, address, b"webhook_id=7", {}) == (200 if store.kind == "woocommerce" else 401)
    assert store.calls == []
    assert AuditEntry.objects.filter(shop=shop, action="webhook.refused").count() >= 3


def test_webhooks_that_the_store_gave_up_on_are_set_up_again(shop, store):
    sync(shop)
    before = [dict(hook) for hook in store.webhooks]
    store.webhooks.pop() if store.kind == "shopify" else store.webhooks[0].update(status="disabled")

    with time_machine.travel(timezone.now() + timedelta(hours=2)):
        sweep_stores()

    assert len(before) > 1
    assert (store.webhooks, Sync.objects.get().webhook_problem) == (before, "")


def test_the_owner_is_told_once_of_revoked_credentials(shop, store, owner, support, mailoutbox):
    synced(shop, store)
    browser = console_client(owner)
    assert "Working" in browser.get(PAGE).text
    store.revoked = True

    scheduled_sync()
    state = scheduled_sync()

    assert [mail.to for mail in mailoutbox] == [[owner.member.user.email]]
    assert state.problem in mailoutbox[0].body
    assert "Broken" in browser.get(PAGE).text
    assert "The store cannot be read" in console_client(support).get("/admin/", follow=True).text

    store.revoked = False
    browser.post(PAGE + "sync/")
    sweep_stores()
    assert "cannot be read" not in browser.get(PAGE).text
    actions = AuditEntry.objects.filter(action__in=["store.broke", "store.recovered"])
    assert actions.count() == 2


def test_an_outage_is_reported_only_if_it_lasts(woocommerce, owner, mailoutbox):
    woocommerce.trouble += [(503, ERROR_PAGE)] * 2
    scheduled_sync()
    assert (mailoutbox, "Trying again" in console_client(owner).get(PAGE).text) == ([], True)

    with time_machine.travel(timezone.now() + timedelta(minutes=31)):
        sweep_stores()

    assert len(mailoutbox) == 1


def test_only_the_shops_own_owner_sees_or_starts_its_sync(woocommerce, reviewer, other_shop):
    due_at = scheduled_sync().due_at
    rival = console_client(make_staff(other_shop, "owner"))

    assert console_client(reviewer).get(PAGE).status_code == 403
    console_client(reviewer).post(PAGE + "sync/")
    assert "No store is connected" in rival.get(PAGE).text
    rival.post(PAGE + "sync/", {"full": ""})
    assert Sync.objects.get().due_at == due_at
