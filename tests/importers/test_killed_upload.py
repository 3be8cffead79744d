import sqlite3
from contextlib import closing

import pytest

from tests.services import wait_until

ORDER_COUNT = 12_000
# A worker of its own dies without warning as the first batch of orders commits.
DYING_WORKER = """
import io, os, signal
from orders.importers import jobs, uploads
from orders.importers.models import Upload
from orders.shops.actor import Actor
from orders.shops.setup import create_shop

owner = Actor.for_member(create_shop("acme", owner_email="owner@example.com"))
rows = (f"{n // 3},2026-03-02,u{n // 30}@example.com,Item {n % 3},2.50,1" for n in range(3 * COUNT))
data = "\\n".join(["order_id,order_date,email,product_name,unit_price,quantity", *rows]).encode()
assert len(data) > jobs.OWN_PROCESS_ABOVE_BYTES
uploads.wake = lambda *arguments: None
file = io.BytesIO(data)
upload = uploads.receive_upload(actor=owner, kind="orders", file=file, filename="a", size=len(data))
Upload.objects.update(state="ready")
upload.refresh_from_db()
uploads.confirm_upload(actor=owner, upload=upload)
jobs.OWN_PROCESS_ABOVE_BYTES = len(data)
jobs._Job.note = lambda job, records_done=0, **others: records_done and os.kill(os.getpid(), signal.SIGKILL)
jobs.claim_and_run(str(upload.pk))
"""


@pytest.mark.processes
def test_a_killed_import_leaves_whole_orders_and_the_server_finishes_it(installation):
    def one(sql):
        with closing(sqlite3.connect(installation.home / "countersign.sqlite3")) as database:
            return database.execute(sql).fetchone()

    counts = "SELECT (SELECT count(*) FROM orders_order), (SELECT count(*) FROM orders_orderline)"
    installation.env |= {"COUNTERSIGN_LEASE_SECONDS": "1", "COUNTERSIGN_SWEEP_SECONDS": "0.5"}
    worker = installation.start(
        [
            *installation.program,
            "shell",
            "--no-imports",
            "-c",
            DYING_WORKER.replace("COUNT", str(ORDER_COUNT)),
        ]
    )
    assert worker.popen.wait() == -9, worker.output()
    saved, lines = one(counts)
    assert 0 < saved < ORDER_COUNT
    assert lines == 3 * saved

    del installation.env["COUNTERSIGN_LEASE_SECONDS"]
    installation.serve(wait=False)
    wait_until(lambda: one("SELECT state FROM importers_upload") == ("done",), 180, "the import")

    assert one(counts) == (ORDER_COUNT, 3 * ORDER_COUNT)
