import hashlib
import json
import uuid
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from approvals.models.policy import ReviewReason
from orders.models import Customer, Order
from orders.shops.models import Connection, Member, Shop
from orders.shops.money import format_money
from orders.shops.scoping import ShopQuerySet


class RefundReason(models.TextChoices):
    DAMAGED = "damaged", _("Damaged")
    NOT_RECEIVED = "not_received", _("Not received")
    WRONG_ITEM = "wrong_item", _("Wrong item")
    OTHER = "other", _("Other")


class RefundStatus(models.TextChoices):
    PENDING_APPROVAL = "pending_approval", _("Waiting for approval")
    APPROVED = "approved", _("Approved")
    PAID = "paid", _("Paid")
    REJECTED = "rejected", _("Rejected")
    WITHDRAWN = "withdrawn", _("Withdrawn")
    REPLACED = "replaced", _("Replaced")
    FAILED = "failed", _("Payment failed")
    CLOSED = "closed", _("Closed")


class Channel(models.TextChoices):
    CHAT = "chat", _("Chat")
    API = "api", _("API")
    MCP = "mcp", _("MCP")
    CONSOLE = "console", _("Console")


# These reserve their amount.
OPEN_STATUSES = (RefundStatus.PENDING_APPROVAL, RefundStatus.APPROVED, RefundStatus.FAILED)
# All that will execute. The digest covers them, and the database refuses to change them.
TERMS = (
    "id",
    "shop_id",
    "order_id",
    "order_number",
    "amount_minor",
    "currency",
    "customer_id",
    "connection_id",
    "gateway",
    "payment_reference",
    "store_id",
)
PERSONAL_TEXT = ("note", "rejection_reason", "hold_note", "problem")
_QUEUE_ORDER = ["shop", "status", "created_at", "id"]


class RefundQuerySet(ShopQuerySet["RefundRequest"]):
    customer_path = "customer_id"

    def open(self) -> Self:
        return self.filter(status__in=OPEN_STATUSES)

    def queue(self) -> Self:
        return self.filter(status=RefundStatus.PENDING_APPROVAL).order_by("created_at", "id")


class RefundRequest(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    shop = models.ForeignKey(Shop, models.PROTECT, related_name="refunds", db_index=False)
    order = models.ForeignKey(Order, models.PROTECT, related_name="refunds", verbose_name=_("order"))
    order_number = models.CharField(_("order"), max_length=64)
    amount_minor = models.BigIntegerField(_("amount"))
    currency = models.CharField(_("currency"), max_length=3)
    customer = models.ForeignKey(
        Customer, models.PROTECT, null=True, blank=True, related_name="refunds", verbose_name=_("customer")
    )
    # Empty when a person pays it.
    connection = models.ForeignKey(
        Connection, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    gateway = models.CharField(_("paid through"), max_length=20)
    payment_reference = models.CharField(_("payment reference"), max_length=255, blank=True)
    store_id = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64)

    reason = models.CharField(_("reason"), max_length=20, choices=RefundReason)
    channel = models.CharField(_("asked through"), max_length=10, choices=Channel)
    requester = models.CharField(max_length=40)  # an `Actor.key`
    requested_by = models.ForeignKey(
        Member, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    replaces = models.OneToOneField("self", models.PROTECT, null=True, blank=True, related_name="successor")
    created_at = models.DateTimeField(_("requested"), default=timezone.now)

    status = models.CharField(_("status"), max_length=20, choices=RefundStatus)
    status_changed_at = models.DateTimeField(default=timezone.now)
    # What the policy saw (`policy.Facts`; empty on a successor), and which of its conditions failed.
    facts = models.JSONField(default=dict, blank=True)
    review_reasons = models.JSONField(default=list, blank=True)
    is_automatic = models.BooleanField(_("automatic"), default=False)
    approved_at = models.DateTimeField(null=True, blank=True)
    decided_at = models.DateTimeField(_("decided"), null=True, blank=True)
    decided_by = models.ForeignKey(
        Member, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    held_at = models.DateTimeField(_("on hold since"), null=True, blank=True)

    # The customer may read `rejection_reason`. The other three are for staff.
    note = models.TextField(_("summary"), blank=True)
    rejection_reason = models.TextField(_("reason for the customer"), blank=True)
    hold_note = models.TextField(_("hold note"), blank=True)
    problem = models.TextField(_("what went wrong"), blank=True)

    objects = RefundQuerySet.as_manager()

    class Meta:
        verbose_name = _("refund")
        constraints = [
            models.CheckConstraint(condition=Q(amount_minor__gt=0), name="refund_amount_is_positive"),
        ]
        indexes = [
            models.Index(fields=_QUEUE_ORDER, name="refund_queue"),
            models.Index(fields=_QUEUE_ORDER, condition=Q(held_at__isnull=False), name="refund_held"),
            models.Index(
                fields=_QUEUE_ORDER,
                condition=Q(status="pending_approval") & ~Q(problem=""),
                name="refund_sent_back",
            ),
            models.Index(fields=["shop", "created_at", "id"], name="refund_history"),
            models.Index(
                fields=["shop", "approved_at"], condition=Q(is_automatic=True), name="refund_automatic"
            ),
        ]

    def __str__(self) -> str:
        return f"{format_money(self.amount_minor, self.currency)} · {self.order_number}"

    def digest_of_terms(self) -> str:
        terms = json.dumps([getattr(self, name) for name in TERMS], default=str)
        return hashlib.sha256(terms.encode()).hexdigest()

    @property
    def review_reason_labels(self) -> list[str]:
        return [str(ReviewReason(reason).label) for reason in self.review_reasons]


class RequestKey(models.Model):
    """What a call was answered with. Several keys name one request when they were taken for duplicates."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+", db_index=False)
    requester = models.CharField(max_length=40)
    key = models.CharField(max_length=64)
    arguments_digest = models.CharField(max_length=64)
    refund = models.ForeignKey(RefundRequest, models.CASCADE, related_name="+", db_index=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["shop", "requester", "key"], name="one_refund_per_key")
        ]

    def __str__(self) -> str:
        return self.key
