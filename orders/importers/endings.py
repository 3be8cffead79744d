"""How an upload ends, and its file goes."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from orders.importers.models import ENDED, WORKING, Upload, UploadChunk, UploadState
from orders.shops.models import Shop

KEEP_FILES_FOR = timedelta(days=1)


def mark_stopped(uploads: QuerySet[Upload], reason: str) -> int:
    stopped = {"state": UploadState.STOPPED, "turn": F("turn") + 1, "reading": {}}
    part_done = _("What was saved until then is whole, and stays. Upload the file again to finish.")
    return uploads.filter(state=UploadState.IMPORTING).update(
        **stopped, stopped_because=f"{reason} {part_done}"
    ) + uploads.exclude(state__in=ENDED).update(
        **stopped, stopped_because=f"{reason} {_('Nothing was imported.')}"
    )


def expire_uploads() -> None:
    """A file is full of people's details, so one that nobody comes back for is not kept."""
    abandoned = Upload.objects.filter(created_at__lt=timezone.now() - KEEP_FILES_FOR).exclude(
        state__in=(*WORKING, *ENDED)
    )
    if abandoned.exists():
        mark_stopped(abandoned, _("It was not confirmed within a day."))
    delete_ended_files()


def discard_waiting_uploads(shop: Shop) -> None:
    """For an erasure. An import under way goes on: it respects the erasure, then deletes its file."""
    waiting = Upload.objects.filter(shop=shop).exclude(state=UploadState.IMPORTING)
    mark_stopped(waiting, _("It was discarded when a customer was erased."))
    transaction.on_commit(delete_ended_files)


def delete_ended_files() -> None:
    for pk in list(UploadChunk.objects.filter(upload__state__in=ENDED).values_list("pk", flat=True)):
        UploadChunk.objects.filter(pk=pk).delete()
