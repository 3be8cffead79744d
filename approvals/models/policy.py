from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from orders.shops.models import Shop
from orders.shops.scoping import ShopQuerySet


class ReviewReason(models.TextChoices):
    """Why a request needs a person."""

    TRIAL_MODE = "trial_mode", _("Trial mode sends every refund to a person.")
    PAUSED = "paused", _("Payouts are paused after a restore.")
    NOT_FROM_CUSTOMER = "not_from_customer", _("Staff asked for it, not the customer.")
    FOREIGN_CURRENCY = "foreign_currency", _("It is not in the shop's currency.")
    OVER_LIMIT = "over_limit", _("It is above the automatic limit.")
    NOT_FIRST_REFUND = "not_first_refund", _("The order has an earlier refund or request.")
    NOT_SHIPPED = "not_shipped", _("The order is not shipped or delivered.")
    ORDER_TOO_OLD = "order_too_old", _("The order is too old for an automatic refund.")
    NOT_RECEIVED = "not_received", _("The customer says that the order never arrived.")
    CUSTOMER_LIMIT = "customer_limit", _("This customer's recent automatic refunds would pass the limit.")
    DAILY_CAP = "daily_cap", _("Today's automatic refunds would pass the shop's cap.")
    STALE_ORDERS = "stale_orders", _("The shop's orders have not been updated recently.")
    SENT_BACK = "sent_back", _("It was approved, then stopped before it was paid.")
    REISSUED = "reissued", _("It replaces a request whose payment details changed.")


class RefundPolicy(models.Model):
    """A shop's figures for automatic approval. Amounts are in the shop's currency."""

    shop = models.OneToOneField(Shop, models.CASCADE, primary_key=True, related_name="+")
    limit_minor = models.PositiveBigIntegerField(_("automatic limit"))
    daily_cap_minor = models.PositiveBigIntegerField(_("daily cap"))
    max_order_age_days = models.PositiveIntegerField(
        _("oldest order (days)"), default=30, validators=[MaxValueValidator(3650)]
    )
    customer_window_days = models.PositiveIntegerField(
        _("add up a customer's refunds over (days)"),
        default=30,
        validators=[MinValueValidator(1), MaxValueValidator(3650)],
    )
    freshness_hours = models.PositiveIntegerField(
        _("orders must be updated within (hours)"),
        default=48,
        validators=[MinValueValidator(1), MaxValueValidator(24 * 366)],
    )
    trial_mode = models.BooleanField(_("trial mode"), default=False)
    # Empty until the owner has looked at the figures and saved them.
    saved_at = models.DateTimeField(null=True, blank=True)

    objects = ShopQuerySet["RefundPolicy"].as_manager()

    class Meta:
        verbose_name = _("refund rules")
        verbose_name_plural = _("refund rules")

    def __str__(self) -> str:
        return str(self._meta.verbose_name)
