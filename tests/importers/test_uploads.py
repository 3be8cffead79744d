from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from orders.importers import jobs, tasks, uploads, writer
from orders.importers.endings import discard_waiting_uploads
from orders.importers.files import tables
from orders.importers.models import Upload, UploadChunk
from orders.models import Order, Product
from orders.shops.models import AuditEntry, Member, Shop
from tests.factories import console_client, make_staff
from tests.importers.files import ORDERS, orders
from tests.importers.test_formats import SAMPLES, check_sample_figures


class Console:
    def __init__(self, actor, run_tasks):
        self.client, self.run_tasks = console_client(actor), run_tasks

    def post(self, url, *, work=True, **data):
        with self.run_tasks(execute=work):
            response = self.client.post(url, data, headers={"Referer": f"http://testserver{url}"})
        return self.client.get(response.url) if response.status_code == 302 else response

    def upload(self, content, name="orders.csv", kind="orders", **how):
        file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
        page = self.post("/admin/imports/", kind=kind, file=file, **how)
        self.url = page.request["PATH_INFO"]
        return page.text

    def press(self, **data):
        return self.post(self.url, **{"turn": Upload.objects.latest("created_at").turn} | data).text

    def sweep(self):
        with self.run_tasks(execute=True):
            tasks.sweep_uploads()


@pytest.fixture
def console(owner, django_capture_on_commit_callbacks):
    return Console(owner, django_capture_on_commit_callbacks)


def test_a_preview_changes_nothing_and_confirming_twice_imports_once(console, owner, monkeypatch):
    monkeypatch.setattr(uploads, "BLOCK", 100)

    preview = console.upload(ORDERS + "C1,2026-03-18,,-5,,,Mug,5,-1\n")
    assert "$1,299.99" in preview
    assert "Credit notes" in preview
    assert not Order.objects.exists()
    turn = Upload.objects.get().turn
    console.press(confirm="", turn=turn)
    console.press(confirm="", turn=turn)

    assert orders("number") == [("1001",), ("1002",)]
    assert AuditEntry.objects.get(action="orders.imported").member == owner.member
    assert not UploadChunk.objects.exists()
    assert "example.com" not in str(Upload.objects.values().get())


@pytest.mark.parametrize("name", SAMPLES)
def test_sample_files_give_their_known_figures_by_upload(console, sample_data, name):
    console.upload((sample_data / name).read_bytes())
    console.press(confirm="")

    check_sample_figures(sample_data, name)


def test_the_owner_matches_columns_and_answers_a_question(console):
    assert "Match the columns below" in console.upload("Beleg,Tag,Betrag\nA7,01/02/2026,5\n")
    assert "1 February 2026" in console.press(column_0="order_id", column_1="order_date", column_2="total")
    assert "moved on" in console.press(confirm="")
    assert "Ready to import" in console.press(answer="dmy")
    console.press(confirm="")

    assert [(number, day.month) for number, day in orders("number", "date")] == [("A7", 2)]


def test_only_the_preview_that_was_seen_can_be_confirmed(console):
    console.upload(ORDERS)
    seen = Upload.objects.get().turn

    assert "new preview" in console.press(confirm="", column_3="")
    assert "moved on" in console.press(confirm="", turn=seen)
    assert not Order.objects.exists()


def test_products_are_uploaded_too(console):
    console.upload("product_id,product_name\nM1,Mug\n", kind="products")
    console.press(confirm="")

    assert Product.objects.get().name == "Mug"


def test_a_files_text_stays_text(console):
    page = console.upload(
        "order_id,order_date,total,<script>a</script>\n1,<script>b</script>,5,x\n", "<img src=x>.csv"
    )

    assert "Row 2, column “order_date”: “&lt;script&gt;b" in page
    assert not any(markup in page for markup in ("<script>a", "<script>b", "<img src=x"))


def test_an_empty_or_oversized_file_is_refused_at_once(console, monkeypatch):
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 10)

    assert "The file is empty" in console.upload("")
    assert "errorlist" in console.upload(ORDERS)
    assert not Upload.objects.exists()


def test_only_this_shops_owners_reach_an_upload(console, reviewer, other_shop):
    console.upload(ORDERS)
    rival = console_client(make_staff(other_shop, "owner"))

    for client, status in ((console_client(reviewer), 403), (rival, 404)):
        assert client.get(console.url).status_code == status
        assert client.get(f"{console.url}progress/").status_code == status
        assert client.post(console.url, {"confirm": "", "turn": 2}).status_code == status
        assert client.post(f"{console.url}stop/").status_code == status
    assert "orders.csv" not in rival.get("/admin/imports/").text
    assert Upload.objects.get().state == "ready"


def test_the_sweep_starts_a_job_whose_message_was_lost_but_not_one_that_is_held(console):
    console.upload(ORDERS, work=False)
    Upload.objects.update(leased_until=timezone.now() + timedelta(seconds=30))
    console.sweep()
    assert console.client.get(f"{console.url}progress/").json()["working"]

    Upload.objects.update(leased_until=timezone.now())
    console.sweep()
    assert Upload.objects.get().state == "ready"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda: Upload.objects.update(attempts=jobs.MAX_ATTEMPTS), "cut off several times"),
        (lambda: Member.objects.update(role="support"), "needs one of these staff roles"),
        (lambda: Member.objects.update(is_active=False), "no longer on the staff"),
    ],
)
def test_a_job_that_cannot_go_on_stops_and_says_why(console, change, reason):
    console.upload(ORDERS)
    console.press(confirm="", work=False)
    change()

    console.sweep()

    assert reason in Upload.objects.get(state="stopped").stopped_because
    assert (Order.objects.count(), UploadChunk.objects.count()) == (0, 0)


def test_stopping_an_import_keeps_only_whole_orders(console, owner, monkeypatch):
    monkeypatch.setattr(writer, "BATCH_ROWS", 1)
    monkeypatch.setattr(jobs, "PROGRESS_SECONDS", 0)
    console.upload(ORDERS)
    note = jobs._Job.note

    def stop_after_the_first_batch(job, **progress):
        if progress.get("records_done"):
            uploads.stop_upload(actor=owner, upload=job.upload)
        note(job, **progress)

    monkeypatch.setattr(jobs._Job, "note", stop_after_the_first_batch)

    assert "Upload the file again to finish" in console.press(confirm="")
    assert Order.objects.get().lines.count() == 2


@pytest.mark.parametrize("cause", ["age", "erasure"])
def test_a_waiting_file_is_not_kept(console, shop, cause):
    console.upload(ORDERS)
    tasks.sweep_old_uploads()
    assert UploadChunk.objects.exists()

    with console.run_tasks(execute=True):
        if cause == "age":
            Upload.objects.update(created_at=timezone.now() - timedelta(hours=25))
            tasks.sweep_old_uploads()
        else:
            discard_waiting_uploads(shop)

    assert (UploadChunk.objects.count(), Upload.objects.get().reading) == (0, {})


def test_stale_orders_are_announced_until_the_next_import(console):
    Shop.objects.update(orders_updated_at=timezone.now() - timedelta(days=3))

    assert "last updated 3\xa0days ago" in console.upload(ORDERS)
    assert "days ago" not in console.press(confirm="")
