from celery import shared_task
from django.conf import settings

from orders.importers.endings import expire_uploads
from orders.importers.jobs import claim_and_run, due_uploads
from orders.shops.background import periodic, wake


@shared_task
def work_on_upload(upload_id: str) -> None:
    claim_and_run(upload_id)


@periodic(settings.SWEEP_SECONDS)
def sweep_uploads() -> None:
    for upload_id in due_uploads().values_list("pk", flat=True):
        wake(work_on_upload, str(upload_id))


@periodic(600)
def sweep_old_uploads() -> None:
    expire_uploads()
