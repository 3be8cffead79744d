import uuid

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from orders.shops.models import Member, Shop
from orders.shops.scoping import ShopQuerySet


class UploadKind(models.TextChoices):
    ORDERS = "orders", _("Orders")
    PRODUCTS = "products", _("Products")


class UploadState(models.TextChoices):
    RECEIVING = "receiving", _("Arriving")
    CHECKING = "checking", _("Being checked")
    STUCK = "stuck", _("Needs you")
    READY = "ready", _("Ready to import")
    IMPORTING = "importing", _("Being imported")
    DONE = "done", _("Imported")
    STOPPED = "stopped", _("Stopped")


WORKING = (UploadState.CHECKING, UploadState.IMPORTING)
WAITING = (UploadState.STUCK, UploadState.READY)
ENDED = (UploadState.DONE, UploadState.STOPPED)


class Upload(models.Model):
    """A file from the console. A row in a working state whose lease has run out is a job to be done."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+")
    member = models.ForeignKey(Member, models.PROTECT, related_name="+", db_index=False)
    kind = models.CharField(max_length=10, choices=UploadKind)
    filename = models.CharField(max_length=200)
    size = models.BigIntegerField()
    options = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=UploadState, default=UploadState.RECEIVING, db_index=True)
    # Rises whenever the row changes hands, so that an earlier worker or an old page can no longer act on it.
    turn = models.PositiveIntegerField(default=0)
    attempts = models.PositiveSmallIntegerField(default=0)
    leased_until = models.DateTimeField(default=timezone.now)
    rows_checked = models.PositiveBigIntegerField(default=0)
    records_done = models.PositiveBigIntegerField(default=0)
    records_in_all = models.PositiveBigIntegerField(default=0)
    # Figures and order numbers, which stay.
    outcome = models.JSONField(default=dict)
    # Columns, problems and questions. They quote the file's cells, so they go when the file does.
    reading = models.JSONField(default=dict)
    stopped_because = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = ShopQuerySet["Upload"].as_manager()

    def __str__(self) -> str:
        return self.filename

    @property
    def is_working(self) -> bool:
        return self.state in WORKING or self.state == UploadState.RECEIVING

    @property
    def is_waiting(self) -> bool:
        return self.state in WAITING


class UploadChunk(models.Model):
    """The file is kept in the database, which is all that the web process and a worker are sure to share."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="chunks")
    compressed = models.BinaryField()

    def __str__(self) -> str:
        return f"{self.upload_id} {self.pk}"
