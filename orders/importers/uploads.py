"""What an owner can do with an upload: send it, answer its questions, confirm it, stop it."""

import zlib
from dataclasses import asdict
from typing import IO, Any
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from orders.importers.endings import delete_ended_files, mark_stopped
from orders.importers.files.layout import Options
from orders.importers.files.tables import BLOCK, check_size
from orders.importers.models import ENDED, WAITING, Upload, UploadChunk, UploadState
from orders.importers.tasks import work_on_upload
from orders.shops import audit
from orders.shops.actor import Actor, Scope
from orders.shops.background import wake
from orders.shops.errors import Conflict, NotFound
from orders.shops.text import storable

MAX_OPEN_UPLOADS = 10


def find_upload(actor: Actor, upload_id: UUID) -> Upload:
    actor.require_scope(Scope.IMPORT)
    for upload in Upload.objects.visible_to(actor).filter(pk=upload_id):
        return upload
    raise NotFound(_("There is no such upload."))


def receive_upload(*, actor: Actor, kind: str, file: IO[bytes], filename: str, size: int) -> Upload:
    actor.require_scope(Scope.IMPORT)
    check_size(size)
    if Upload.objects.visible_to(actor).exclude(state__in=ENDED).count() >= MAX_OPEN_UPLOADS:
        raise Conflict(_("Too many uploads are unfinished. Import or discard one first."))
    upload = Upload.objects.create(
        shop=actor.shop,
        member_id=actor.member.pk if actor.member else 0,
        kind=kind,
        filename=storable(filename)[:200],
        size=size,
    )
    while block := file.read(BLOCK):  # Each in a transaction of its own, to leave the write lock free.
        UploadChunk.objects.create(upload=upload, compressed=zlib.compress(block, 1))
    _hand_to_worker(upload, (UploadState.RECEIVING,), UploadState.CHECKING, "upload.received", actor)
    return upload


def check_again(*, actor: Actor, upload: Upload, options: Options) -> None:
    actor.require_scope(Scope.IMPORT)
    _hand_to_worker(upload, WAITING, UploadState.CHECKING, "upload.changed", actor, options=asdict(options))


def confirm_upload(*, actor: Actor, upload: Upload) -> None:
    """`upload.turn` is that of the preview which the owner saw."""
    actor.require_scope(Scope.IMPORT)
    _hand_to_worker(upload, (UploadState.READY,), UploadState.IMPORTING, "upload.confirmed", actor)


def stop_upload(*, actor: Actor, upload: Upload) -> None:
    actor.require_scope(Scope.IMPORT)
    rows = Upload.objects.visible_to(actor).filter(pk=upload.pk)
    with transaction.atomic():
        if mark_stopped(rows, _("It was discarded.")):
            audit.record("upload.stopped", actor=actor, target=upload)
    delete_ended_files()


def _hand_to_worker(
    upload: Upload, expected: tuple[str, ...], state: str, action: str, actor: Actor, **changes: Any
) -> None:
    rows = Upload.objects.visible_to(actor).filter(pk=upload.pk, turn=upload.turn, state__in=expected)
    fresh = {"attempts": 0, "rows_checked": 0, "records_done": 0, "leased_until": timezone.now()}
    with transaction.atomic():
        if not rows.update(state=state, turn=F("turn") + 1, member=actor.member, **fresh, **changes):
            raise Conflict(_("This upload has moved on since the page was shown. Here is where it stands."))
        audit.record(action, actor=actor, target=upload)
        wake(work_on_upload, str(upload.pk))
