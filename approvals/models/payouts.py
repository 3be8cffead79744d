from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from approvals.models.refunds import RefundRequest
from orders.models import Order
from orders.shops.models import Connection, Member, Shop
from orders.shops.scoping import ShopQuerySet


class PayoutState(models.TextChoices):
    QUEUED = "queued", _("Not sent yet")
    SENT = "sent", _("Being paid")
    WAITING = "waiting", _("Waiting for the gateway")
    UNKNOWN = "unknown", _("Outcome unknown")
    PAID = "paid", _("Paid")
    FAILED = "failed", _("Failed")


IN_FLIGHT = (PayoutState.SENT, PayoutState.WAITING, PayoutState.UNKNOWN)
UNSETTLED = (PayoutState.QUEUED, *IN_FLIGHT)


class PayoutQuerySet(ShopQuerySet["Payout"]):
    def unsettled(self) -> Self:
        return self.filter(state__in=UNSETTLED)

    def to_pay(self) -> Self:
        """What staff pay by hand, claimed or not, oldest first."""
        return self.unsettled().filter(connection=None).order_by("created_at")

    def needing_a_person(self) -> Self:
        return self.filter(state__in=IN_FLIGHT, stuck_at__isnull=False).order_by("stuck_at")


class Payout(models.Model):
    """The paying of one approved request. The request's id is the gateway's idempotency key."""

    refund = models.OneToOneField(RefundRequest, models.PROTECT, primary_key=True, related_name="payout")
    shop = models.ForeignKey(Shop, models.PROTECT, related_name="+", db_index=False)
    order = models.ForeignKey(Order, models.PROTECT, related_name="payouts")
    connection = models.ForeignKey(
        Connection, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    state = models.CharField(_("state"), max_length=10, choices=PayoutState, default=PayoutState.QUEUED)
    created_at = models.DateTimeField(_("approved"), default=timezone.now)

    # When a worker should next take it. Taking it moves this to the end of that worker's lease.
    due_at = models.DateTimeField(null=True, blank=True)
    # Counts the takings, so that a worker can tell that its lease has passed to another.
    turn = models.PositiveIntegerField(default=0)
    sends = models.PositiveIntegerField(default=0)
    sent_at = models.DateTimeField(_("first sent"), null=True, blank=True)
    # Exactly what the gateway is sent, each time.
    variables = models.JSONField(default=dict, blank=True)
    # Whether the store's own refunded figure will come to include it, and that figure at sending.
    is_booked = models.BooleanField(default=False)
    refunded_before_minor = models.BigIntegerField(default=0)

    reference = models.CharField(_("reference"), max_length=255, blank=True)
    stuck_at = models.DateTimeField(_("needs a person since"), null=True, blank=True)
    # Who claimed a manual payout, or settled one that the gateway could not.
    handled_by = models.ForeignKey(
        Member, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )

    objects = PayoutQuerySet.as_manager()

    class Meta:
        verbose_name = _("payout")
        constraints = [
            models.UniqueConstraint(
                fields=["order"], condition=Q(state__in=IN_FLIGHT), name="one_payout_at_a_time"
            )
        ]
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="payout_due"),
            models.Index(fields=["shop", "state"], name="payout_state"),
        ]

    def __str__(self) -> str:
        return str(self.refund)


class MoneyEventKind(models.TextChoices):
    PAID = "paid", _("Paid")
    REVERSED = "reversed", _("Reversed")


class MoneyEvent(models.Model):
    """The books. Rows are only ever added: a bounce is a later row with a negative amount."""

    shop = models.ForeignKey(Shop, models.PROTECT, related_name="+", db_index=False)
    refund = models.ForeignKey(RefundRequest, models.PROTECT, related_name="money_events", db_index=False)
    kind = models.CharField(_("event"), max_length=10, choices=MoneyEventKind)
    occurred_at = models.DateTimeField(_("time"))
    date = models.DateField(_("date"))  # in the shop's time zone as it then was
    amount_minor = models.BigIntegerField(_("amount"))
    currency = models.CharField(_("currency"), max_length=3)
    method = models.CharField(_("method"), max_length=20)
    reference = models.CharField(_("reference"), max_length=255, blank=True)
    # Empty for the policy, and for a gateway.
    approver = models.ForeignKey(
        Member, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    payer = models.ForeignKey(Member, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)

    objects = ShopQuerySet["MoneyEvent"].as_manager()

    class Meta:
        verbose_name = _("money event")
        constraints = [models.UniqueConstraint(fields=["refund", "kind"], name="a_refund_is_paid_once")]
        indexes = [models.Index(fields=["shop", "date"], name="money_event_date")]

    def __str__(self) -> str:
        return f"{self.kind} {self.refund_id}"


class SandboxEntry(models.Model):
    """The sandbox gateway's own ledger. No money is behind it."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+")
    refund = models.OneToOneField(RefundRequest, models.PROTECT, related_name="sandbox_entry")
    order_number = models.CharField(_("order"), max_length=64)
    amount_minor = models.BigIntegerField(_("amount"))
    currency = models.CharField(_("currency"), max_length=3)
    created_at = models.DateTimeField(_("time"), default=timezone.now)
    voided_at = models.DateTimeField(_("voided"), null=True, blank=True)

    objects = ShopQuerySet["SandboxEntry"].as_manager()

    class Meta:
        verbose_name = _("sandbox payment")

    def __str__(self) -> str:
        return f"sandbox_{self.pk}"


class GatewayEvent(models.Model):
    """A gateway's webhook that has been acted on."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="+", db_index=False)
    event_id = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "event_id"], name="one_row_per_event")]

    def __str__(self) -> str:
        return self.event_id
