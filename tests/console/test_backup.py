import json
import threading
from zipfile import ZipFile

import pytest
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection

from agent.knowledge.models import ProductVector
from approvals.models import RefundRequest
from config.console.backups import writing
from config.occupancy import occupying
from orders.models import Order
from orders.shops.models import AuditEntry, Shop
from tests.console.refunds import ask_refund
from tests.factories import make_order, make_shop
from tests.installation import Installation
from tests.services import new_database

SEED = """
from django.utils import timezone
from agent.knowledge.models import ProductVector
from approvals.connections import use_sandbox
from approvals.payouts import advance_payout
from orders.shops.models import Connection
from tests.console.refunds import ask_refund
from tests.factories import *
shop = make_shop("acme")
make_staff(shop, "owner")
use_sandbox(shop)
Connection.objects.create(shop=shop, kind="shopify", is_store=False, secrets={"key": "sesame"})
zoe = make_customer(shop, "zoe@example.com", name="Zoë\\t\\\\N\\n😀")
order = make_order(zoe, "1", lines=[("Mug", 1, 10000)])
advance_payout(ask_refund(order, "20").pk)
vector = {"revision": 1, "source_updated_at": timezone.now(), "numbers": bytes(range(256))}
ProductVector.objects.create(shop=shop, source=order.lines.get().product, **vector)
"""
CARRY_ON = """
from orders.models import Customer
from orders.shops.models import Connection
from tests.console.refunds import ask_refund
from tests.factories import make_order
refund = ask_refund(make_order(Customer.objects.get(), "2"), "5")
print(refund.review_reasons, Connection.objects.get(kind="shopify").secrets)
"""


def tables(backup):
    with ZipFile(backup) as archive:
        return {
            name: sorted(
                json.dumps(row, sort_keys=True)
                for line in archive.read(name).splitlines()[1:]
                for row in json.loads(line)
            )
            for name in archive.namelist()
            if name.startswith("tables/")
        }


def rewritten(backup, change):
    changed = backup.with_name("changed.zip")
    with ZipFile(backup) as old, ZipFile(changed, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return changed


@pytest.fixture
def backup(transactional_db, ada, tmp_path):
    ask_refund(make_order(ada, "1", lines=[("Mug", 1, 10_000)]), "80")
    call_command("backup", str(tmp_path / "backup.zip"))
    return tmp_path / "backup.zip"


@pytest.fixture(autouse=True)
def own_home(settings, tmp_path):
    settings.HOME = tmp_path


@pytest.mark.processes
def test_a_shop_moves_from_sqlite_to_postgresql_whole_and_paused(installation, postgres_server, tmp_path):
    installation.python(SEED)
    catalogue = "locale/de/LC_MESSAGES/django.po"
    (installation.home / catalogue).parent.mkdir(parents=True)
    (installation.home / catalogue).write_text("# ours")
    before = installation.run("backup", tmp_path / "sqlite.zip")
    moved = Installation(tmp_path / "moved", DATABASE_URL=new_database(postgres_server))

    moved.run("restore", before)

    was, now = tables(before), tables(moved.run("backup", tmp_path / "postgresql.zip"))
    assert {name for name in was if was[name] != now[name]} == {
        "tables/shops_shop.jsonl",
        "tables/shops_auditentry.jsonl",
    }
    assert set(was["tables/shops_auditentry.jsonl"]) < set(now["tables/shops_auditentry.jsonl"])
    assert was["tables/approvals_moneyevent.jsonl"]
    assert moved.python(CARRY_ON) == "['paused'] {'key': 'sesame'}"
    assert (moved.home / catalogue).read_text() == "# ours"


def test_a_restore_replaces_only_when_told_and_keeps_what_it_replaced(backup, ada, tmp_path):
    make_order(ada, "2")
    with pytest.raises(CommandError, match="--replace"):
        call_command("restore", backup)
    with occupying(), occupying(), pytest.raises(CommandError, match="A server is running"):
        call_command("restore", backup, "--replace")

    call_command("restore", backup, "--replace")

    assert backup.stat().st_mode & 0o077 == 0
    assert [order.number for order in Order.objects.all()] == ["1"]
    assert Shop.objects.get().payouts_paused_at < AuditEntry.objects.get(action="backup.restored").created_at
    assert len(tables(next(tmp_path.glob("before-restore-*.zip")))["tables/orders_order.jsonl"]) == 2
    for guarded in (AuditEntry.objects.all().delete, lambda: RefundRequest.objects.update(amount_minor=1)):
        with pytest.raises(IntegrityError):
            guarded()


def test_a_backup_is_of_one_moment_and_keeps_no_writer_waiting(transactional_db, ada, tmp_path, monkeypatch):
    dump_table, numbers = writing.dump_table, iter(range(1000))

    def write():
        ask_refund(make_order(ada, str(next(numbers))), "80")
        connection.close()

    def dump_while_another_writes(model, file):
        writer = threading.Thread(target=write)
        writer.start()
        writer.join()
        return dump_table(model, file)

    monkeypatch.setattr(writing, "dump_table", dump_while_another_writes)
    rows = writing.write_backup(tmp_path / "backup.zip").rows

    assert rows["orders_order"] == rows["approvals_refundrequest"] == 0
    assert Order.objects.count() == len(rows)


def test_a_damaged_backup_changes_nothing(backup, ada, tmp_path):
    make_order(ada, "2")
    loses_rows = rewritten(backup, lambda name, data: data.splitlines()[0] if "orderline" in name else data)

    with pytest.raises(CommandError, match=r"nothing was changed.*orders_orderline"):
        call_command("restore", loses_rows, "--replace")

    assert (Order.objects.count(), Shop.objects.get().payouts_paused_at) == (2, None)
    with pytest.raises(IntegrityError):
        AuditEntry.objects.all().delete()


def test_a_backup_of_an_older_schema_is_brought_up_to_date(backup):
    def before_the_help_tables(name, data):
        if name != writing.MANIFEST:
            return data
        manifest = json.loads(data)
        manifest["migrations"] = [step for step in manifest["migrations"] if step[0] != "knowledge"]
        return json.dumps(manifest)

    call_command("restore", rewritten(backup, before_the_help_tables), "--replace")

    assert (Order.objects.count(), ProductVector.objects.count()) == (1, 0)


def test_what_cannot_be_restored_is_named_before_anything_is_touched(backup, tmp_path, monkeypatch):
    cut = tmp_path / "cut.zip"
    cut.write_bytes(backup.read_bytes()[:-100])
    newer = rewritten(backup, lambda name, data: data.replace(b"0001_initial", b"0999_future"))
    monkeypatch.setenv("COUNTERSIGN_SECRET_KEY", "another key")

    for file, cause in [
        (cut, "not whole"),
        (tmp_path / "none", "could not be read"),
        (newer, "newer"),
        (backup, "key"),
    ]:
        with pytest.raises(CommandError, match=cause):
            call_command("restore", file, "--replace")

    assert not list(tmp_path.glob("before-restore-*"))


def test_backup_overwrites_nothing_and_never_passes_off_an_empty_database(transactional_db, tmp_path):
    with pytest.raises(CommandError, match="no shop"):
        call_command("backup", str(tmp_path))
    make_shop("acme")
    first = call_command("backup", str(tmp_path))

    for path, cause in [(first, "exists already"), (f"{tmp_path}/missing/", "could not be written")]:
        with pytest.raises(CommandError, match=cause):
            call_command("backup", path)
