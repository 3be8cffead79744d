from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from approvals.models import RefundRequest
from orders.shops.models import Shop
from orders.shops.scoping import ShopQuerySet


class Topic(models.TextChoices):
    TO_REVIEW = "to_review"
    SENT_BACK = "sent_back"
    TO_PAY = "to_pay"
    FAILED = "failed"
    STUCK = "stuck"
    REMINDER = "reminder"
    OUTCOME = "outcome"  # the only one for the customer


class Notice(models.Model):
    """Something that people must be told. It holds no text and no address, so erasure need not touch it."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+", db_index=False)
    topic = models.CharField(max_length=10, choices=Topic)
    # Empty for a reminder, which covers all that has waited too long.
    refund = models.ForeignKey(
        RefundRequest, models.CASCADE, null=True, blank=True, related_name="+", db_index=False
    )
    # The refund's status at the time. Once that has changed, a later notice has the news.
    status = models.CharField(max_length=20, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    # When a worker should next take it; empty once it is done with. Taking it starts a lease, and a turn.
    due_at = models.DateTimeField(null=True, blank=True, default=timezone.now)
    turn = models.PositiveIntegerField(default=0)
    # The keys of the recipients who have had it, so that a retry goes only to the others.
    sent_to = models.JSONField(default=list, blank=True)

    objects = ShopQuerySet["Notice"].as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="notice_due"),
            models.Index(fields=["shop", "created_at"], condition=Q(refund=None), name="notice_reminders"),
        ]

    def __str__(self) -> str:
        return self.topic


class NoticeWebhook(models.Model):
    """Where a shop's staff notices are also posted. The address lets anyone post, so it is sealed."""

    shop = models.OneToOneField(Shop, models.CASCADE, primary_key=True, related_name="+")
    sealed_url = models.TextField()

    objects = ShopQuerySet["NoticeWebhook"].as_manager()

    class Meta:
        verbose_name = _("webhook for notices")

    def __str__(self) -> str:
        return str(self._meta.verbose_name)
