"""The worker's side of an upload. A job starts from the top each time, since saving twice changes nothing."""

import logging
import subprocess
import sys
import time
import zlib
from dataclasses import asdict
from datetime import datetime, timedelta
from tempfile import TemporaryFile
from typing import IO, Any

from django.conf import settings
from django.db import OperationalError
from django.db.models import F, QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from orders.importers.endings import delete_ended_files, mark_stopped
from orders.importers.files.layout import Layout, Options
from orders.importers.files.order_file import OrderFile
from orders.importers.files.problems import BadFile, MissingColumns, Question
from orders.importers.files.product_file import ProductFile
from orders.importers.files.source import Source
from orders.importers.models import WORKING, Upload, UploadKind, UploadState
from orders.importers.report import Report
from orders.shops.actor import Actor
from orders.shops.errors import Forbidden, Refusal
from orders.shops.members import active_members

logger = logging.getLogger(__name__)

SOURCES: dict[str, type[Source]] = {UploadKind.ORDERS: OrderFile, UploadKind.PRODUCTS: ProductFile}
MAX_ATTEMPTS = 5
MAX_AT_ONCE = 2  # Payouts need workers too.
# Python runs one thread at a time, so a long job inside the web process would slow every chat.
OWN_PROCESS_ABOVE_BYTES = 1_000_000
PROGRESS_SECONDS = 0.5


class TakenOver(Exception):
    """The owner stopped the upload, or another worker has it now."""


def due_uploads() -> QuerySet[Upload]:
    return Upload.objects.filter(state__in=WORKING, leased_until__lte=timezone.now())


def claim_and_run(upload_id: str) -> None:
    if Upload.objects.filter(state__in=WORKING, leased_until__gt=timezone.now()).count() >= MAX_AT_ONCE:
        return  # The sweep comes back for it.
    for turn, size in due_uploads().filter(pk=upload_id).values_list("turn", "size"):
        claim = {"turn": turn + 1, "attempts": F("attempts") + 1, "leased_until": _lease_end()}
        if not due_uploads().filter(pk=upload_id, turn=turn).update(**claim):
            return
        if size <= OWN_PROCESS_ABOVE_BYTES:
            run_claimed(upload_id, turn + 1)
        else:
            command = [sys.executable, "-m", "django", "run_upload", upload_id, str(turn + 1)]
            if settings.DEMO:  # Its settings have already pointed the environment at the demo's data.
                command += ["--settings", "config.settings.server"]
            subprocess.run(command, cwd=settings.PACKAGE.parent, stdin=subprocess.DEVNULL, check=True)


def run_claimed(upload_id: str, turn: int) -> None:
    for upload in Upload.objects.filter(pk=upload_id, turn=turn).select_related("shop"):
        with translation.override(upload.shop.language):
            _Job(upload).run()
    delete_ended_files()


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


class _Job:
    def __init__(self, upload: Upload) -> None:
        self.upload = upload
        self.ours = Upload.objects.filter(pk=upload.pk, turn=upload.turn)
        self.reading: dict[str, Any] = {}
        self.noted_at = 0.0

    def run(self) -> None:
        if self.upload.attempts > MAX_ATTEMPTS:
            mark_stopped(
                self.ours, _("The work on it was cut off several times. The server may be short of memory.")
            )
            return
        try:
            with TemporaryFile() as file:  # It has no name, so a killed process leaves nothing behind.
                self.fetch(file)
                self.work(file)
        except TakenOver:
            return
        except Question as question:
            self.ask(question={"text": str(question), "option": question.option, "answers": question.answers})
        except BadFile as error:
            self.ask(problems=error.problems, lacks_columns=isinstance(error, MissingColumns))
        except Refusal as refusal:
            mark_stopped(self.ours, str(refusal))
        except OperationalError:
            raise  # The database is busy or away. The lease runs out, and the job is tried again.
        except Exception:
            logger.exception("Upload %s failed", self.upload.pk)
            mark_stopped(self.ours, _("Something went wrong. The server's log has the details."))

    def fetch(self, file: IO[bytes]) -> None:
        chunks = self.upload.chunks
        for pk in list(chunks.order_by("pk").values_list("pk", flat=True)):
            for compressed in chunks.filter(pk=pk).values_list("compressed", flat=True):
                file.write(zlib.decompress(compressed))
            self.note()

    def work(self, file: IO[bytes]) -> None:
        upload = self.upload
        member = active_members().filter(pk=upload.member_id).first()
        if member is None:
            raise Forbidden(_("Whoever sent it is no longer on the staff."))
        is_preview = upload.state == UploadState.CHECKING
        source = SOURCES[upload.kind](
            Actor.for_member(member), file, Options(**upload.options), lambda row: self.note(rows_checked=row)
        )
        self.reading = _describe(source.layout)
        with source:
            summary = source.check()
            self.noted_at = 0  # Whatever the clock says, make sure that this is still ours to save.
            self.note(records_in_all=summary.records, records_done=0)
            report = source.save(dry_run=is_preview, progress=lambda done: self.note(records_done=done.count))
        outcome = {
            "format": str(source.layout.format.label),
            "records": summary.records,
            "lines": summary.lines,
            "dates": [summary.first_date, summary.last_date],
            "sums": [
                {"currency": currency, **asdict(sums)} for currency, sums in sorted(summary.sums.items())
            ],
            "left_out": summary.left_out.rows(),
            "notes": summary.notes.rows(),
            **_counts(report),
        }
        if is_preview:
            self.ours.update(state=UploadState.READY, outcome=outcome, reading=self.reading)
        else:
            self.ours.update(state=UploadState.DONE, outcome=outcome, reading={})

    def ask(self, **what: Any) -> None:
        self.ours.update(state=UploadState.STUCK, outcome={}, reading=self.reading | what)

    def note(self, **progress: int) -> None:
        """Show progress and renew the lease."""
        if time.monotonic() - self.noted_at >= PROGRESS_SECONDS:
            if not self.ours.update(leased_until=_lease_end(), **progress):
                raise TakenOver
            self.noted_at = time.monotonic()


def _describe(layout: Layout[Any]) -> dict[str, Any]:
    fields = {position: name for name, position in layout.positions.items()}
    unpacked = layout.format.unpacked_columns(layout.keys)
    return {
        "format": str(layout.format.label),
        "sheet": layout.table.sheet,
        "columns": [
            {"header": header, "example": example, "field": fields.get(position, "")}
            for position, (header, example) in enumerate(zip(layout.headers, layout.examples(), strict=True))
            if position not in unpacked
        ],
    }


def _counts(report: Report) -> dict[str, Any]:
    return asdict(report) | {"conflicts": [[each.number, each.message] for each in report.conflicts[:100]]}
