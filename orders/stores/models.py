"""How far each store has been read. None of it is about a person, so erasure need not touch it."""

from django.db import models
from django.utils import timezone

from orders.shops.models import Connection
from orders.shops.scoping import ShopQuerySet


class SyncQuerySet(ShopQuerySet["Sync"]):
    shop_path = "connection__shop_id"


class Sync(models.Model):
    connection = models.OneToOneField(Connection, models.CASCADE, primary_key=True, related_name="sync")
    due_at = models.DateTimeField(default=timezone.now)
    # Taking it starts a lease, and a turn. Whoever had an earlier turn stops.
    leased_until = models.DateTimeField(default=timezone.now)
    turn = models.PositiveBigIntegerField(default=0)

    problem = models.TextField(blank=True)
    failing_since = models.DateTimeField(null=True, blank=True)
    # Set once the failure needs a person, with the members who have been told of it.
    broken_at = models.DateTimeField(null=True, blank=True)
    told = models.JSONField(default=list, blank=True)
    # By order number: why the store's version of it was not taken, in our own words.
    remarks = models.JSONField(default=dict, blank=True)

    subscribed_at = models.DateTimeField(null=True, blank=True)
    webhook_problem = models.TextField(blank=True)
    last_event_at = models.DateTimeField(null=True, blank=True)

    objects = SyncQuerySet.as_manager()

    def __str__(self) -> str:
        return str(self.connection)


class Subject(models.TextChoices):
    ORDERS = "orders"
    PRODUCTS = "products"


class Bookmark(models.Model):
    """A pass reads all that changed after `since`, a page at a time."""

    sync = models.ForeignKey(Sync, models.CASCADE, related_name="bookmarks", db_index=False)
    subject = models.CharField(max_length=10, choices=Subject)
    since = models.DateTimeField(null=True, blank=True)  # empty until a full pass has ended
    finished_at = models.DateTimeField(null=True, blank=True)
    # The pass under way, or else the last one. `cursor` is empty between passes.
    cursor = models.JSONField(null=True, blank=True)
    began_at = models.DateTimeField(null=True, blank=True)
    next_since = models.DateTimeField(null=True, blank=True)
    count = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sync", "subject"], name="one_bookmark_per_subject")]

    def __str__(self) -> str:
        return self.subject


class Cue(models.Model):
    """A webhook named this order. What else it said is not used: the order is read afresh."""

    sync = models.ForeignKey(Sync, models.CASCADE, related_name="cues")
    store_id = models.CharField(max_length=20)

    def __str__(self) -> str:
        return self.store_id
