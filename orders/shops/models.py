import uuid
from datetime import date
from typing import ClassVar
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib.auth.base_user import BaseUserManager
from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from orders.shops.actor import ActorKind, Role
from orders.shops.encryption import seal, unseal
from orders.shops.scoping import ShopQuerySet


class User(AbstractUser):
    """A staff login. What it may do is in its `Member` rows, never in Django's permissions."""

    username = None  # type: ignore[assignment]
    email = models.EmailField(_("email"), unique=True)

    objects: ClassVar[BaseUserManager["User"]] = BaseUserManager()  # type: ignore[assignment]

    USERNAME_FIELD = "email"
    REQUIRED_FIELDS: ClassVar[list[str]] = []


class Shop(models.Model):
    slug = models.SlugField(unique=True)
    name = models.CharField(_("name"), max_length=120)
    currency = models.CharField(_("currency"), max_length=3)
    timezone = models.CharField(_("time zone"), max_length=64, default="UTC")
    language = models.CharField(_("language"), max_length=10, default="en")
    colour = models.CharField(_("colour"), max_length=7, default="#4338ca")
    greeting = models.CharField(_("greeting"), max_length=300, blank=True)
    instructions = models.TextField(_("extra instructions"), max_length=4000, blank=True)
    # Origins such as https://shop.example. They may embed the chat, and the agent may link to them.
    origins = models.JSONField(_("your sites"), default=list, blank=True)
    daily_token_budget = models.PositiveBigIntegerField(_("daily token budget"), null=True, blank=True)
    conversation_retention_days = models.PositiveIntegerField(
        _("keep conversations for (days)"), null=True, blank=True
    )
    orders_updated_at = models.DateTimeField(null=True, blank=True)
    # Set by a restore. Until the owner clears it, nothing is paid or approved automatically.
    payouts_paused_at = models.DateTimeField(null=True, blank=True)
    # Steps of the set-up checklist that the owner has dealt with or skipped.
    settled_steps = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def today(self) -> date:
        return timezone.localdate(timezone=self.zone)

    @property
    def own_hosts(self) -> frozenset[str]:
        return frozenset(urlsplit(origin).netloc.lower() for origin in [settings.SITE_URL, *self.origins])


class Member(models.Model):
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(_("role"), max_length=10, choices=Role)
    # In the shop's currency; empty means no limit.
    limit_minor = models.PositiveBigIntegerField(null=True, blank=True)
    # Members are deactivated, not deleted, because decisions and audit rows name them.
    is_active = models.BooleanField(_("active"), default=True)

    objects = ShopQuerySet["Member"].as_manager()

    class Meta:
        verbose_name = _("staff member")
        constraints = [models.UniqueConstraint(fields=["shop", "user"], name="one_role_per_shop")]

    def __str__(self) -> str:
        return self.user.email


class Token(models.Model):
    """A bearer credential of a member, a customer, or (with neither) a visitor. Only its hash is kept."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="tokens")
    member = models.ForeignKey(Member, models.CASCADE, null=True, blank=True)
    customer_id = models.BigIntegerField(null=True, blank=True, db_index=True)
    digest = models.CharField(max_length=64, unique=True)
    name = models.CharField(_("name"), max_length=120, blank=True)
    scopes = models.JSONField(default=list, blank=True)
    is_chat_session = models.BooleanField(default=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(_("revoked"), null=True, blank=True)

    objects = ShopQuerySet["Token"].as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(member=None) | Q(customer_id=None), name="token_has_one_holder"
            )
        ]

    def __str__(self) -> str:
        return self.name or f"Token {self.pk}"


class Connection(models.Model):
    """Where refunds are paid, where orders come from, or both. A replaced one stays, for its payouts."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="connections")
    kind = models.CharField(max_length=20)
    url = models.URLField(max_length=500, blank=True)
    options = models.JSONField(default=dict, blank=True)
    sealed_secrets = models.TextField(blank=True)
    is_gateway = models.BooleanField(default=False)
    is_store = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = ShopQuerySet["Connection"].as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["shop"], condition=Q(is_gateway=True), name="one_gateway_per_shop"
            ),
            models.UniqueConstraint(fields=["shop"], condition=Q(is_store=True), name="one_store_per_shop"),
        ]

    def __str__(self) -> str:
        return self.kind

    @property
    def secrets(self) -> dict[str, str]:
        return dict(unseal(self.sealed_secrets)) if self.sealed_secrets else {}

    @secrets.setter
    def secrets(self, value: dict[str, str]) -> None:
        self.sealed_secrets = seal(value)


class AuditEntry(models.Model):
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+", db_index=False)
    created_at = models.DateTimeField(_("time"), default=timezone.now)
    action = models.CharField(_("action"), max_length=60)
    actor_kind = models.CharField(max_length=10, choices=ActorKind)
    member = models.ForeignKey(
        Member, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    customer_id = models.BigIntegerField(null=True, blank=True)
    target_type = models.CharField(max_length=60, blank=True)
    target_id = models.CharField(max_length=64, blank=True)
    details = models.JSONField(_("details"), default=dict, blank=True)

    objects = ShopQuerySet["AuditEntry"].as_manager()

    class Meta:
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit log")
        indexes = [
            # Each way of searching the log reads one index, newest first, and stops at the end of the page.
            models.Index(fields=["shop", "created_at"], name="audit_by_time"),
            models.Index(fields=["shop", "action", "created_at"], name="audit_by_action"),
            models.Index(fields=["shop", "target_id", "created_at"], name="audit_by_target"),
            models.Index(
                fields=["shop", "member", "created_at"],
                name="audit_by_member",
                condition=Q(member__isnull=False),
            ),
            models.Index(
                fields=["shop", "customer_id", "created_at"],
                name="audit_by_customer",
                condition=Q(customer_id__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return self.action
