"""The order book. A `_key` field is its neighbour folded by `fold`, and is what searches compare."""

from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _

from orders.shops.models import Shop
from orders.shops.scoping import ShopQuerySet
from orders.shops.text import fold


def bare_number(number: str) -> str:
    return number.strip().lstrip("#").strip()


class OrderStatus(models.TextChoices):
    """The statuses that rules depend on. A store's other words are kept as they are, in lower case."""

    PENDING = "pending", _("Not sent yet")
    SHIPPED = "shipped", _("Shipped")
    DELIVERED = "delivered", _("Delivered")
    CANCELLED = "cancelled", _("Cancelled")
    UNKNOWN = "unknown", _("Unknown")


class CustomerQuerySet(ShopQuerySet["Customer"]):
    customer_path = "pk"

    def with_email(self, email: str) -> Self:
        return self.filter(email_key=email_key(email)).exclude(email_key="")


def email_key(email: str) -> str:
    # Not `fold`: that would take two different mailboxes, such as maße@ and masse@, for one person.
    return email.strip().lower()


class Customer(models.Model):
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="customers")
    # `customer_id` in files, queries and the API: the shop's own id where it gave one.
    code = models.CharField(_("customer id"), max_length=100)
    code_key = models.TextField()
    name = models.TextField(_("name"), blank=True)
    name_key = models.TextField(blank=True)
    email = models.TextField(_("email"), blank=True)
    email_key = models.TextField(blank=True)
    region = models.TextField(_("region"), blank=True)
    region_key = models.TextField(blank=True)
    erased_at = models.DateTimeField(null=True, blank=True)

    objects = CustomerQuerySet.as_manager()

    class Meta:
        verbose_name = _("customer")
        constraints = [
            models.UniqueConstraint(fields=["shop", "code_key"], name="one_customer_per_code"),
            models.UniqueConstraint(
                fields=["shop", "email_key"], condition=~Q(email_key=""), name="one_customer_per_email"
            ),
        ]

    def __str__(self) -> str:
        return self.name or self.email or self.code

    def with_keys(self) -> Self:
        self.code_key, self.name_key, self.region_key = fold(self.code), fold(self.name), fold(self.region)
        self.email_key = email_key(self.email)
        return self


class ErasedIdentity(models.Model):
    """A keyed hash of an erased customer's email or id, so that an import does not bring the person back."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+")
    customer = models.ForeignKey(Customer, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64)

    objects = ShopQuerySet["ErasedIdentity"].as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["shop", "digest"], name="one_erasure_per_identity")]

    def __str__(self) -> str:
        return self.digest

    @staticmethod
    def digest_of(*, email: str = "", code: str = "") -> str:
        identity = f"email:{email_key(email)}" if email else f"code:{fold(code)}"
        return salted_hmac("countersign.erased", identity, algorithm="sha256").hexdigest()


class ProductQuerySet(ShopQuerySet["Product"]):
    public = True


class Product(models.Model):
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="products")
    # `product_id` in files, queries and the API.
    code = models.CharField(_("product id"), max_length=100)
    code_key = models.TextField()
    name = models.TextField(_("name"))
    name_key = models.TextField()
    category = models.TextField(_("category"), blank=True)
    category_key = models.TextField(blank=True)
    description = models.TextField(_("description"), blank=True)
    # Whoever changes the name, category or description sets this, and the search index follows.
    updated_at = models.DateTimeField(default=timezone.now)

    objects = ProductQuerySet.as_manager()

    class Meta:
        verbose_name = _("product")
        constraints = [models.UniqueConstraint(fields=["shop", "code_key"], name="one_product_per_code")]

    def __str__(self) -> str:
        return self.name

    def with_keys(self) -> Self:
        self.code_key, self.name_key, self.category_key = (
            fold(self.code),
            fold(self.name),
            fold(self.category),
        )
        return self


class OrderQuerySet(ShopQuerySet["Order"]):
    customer_path = "customer_id"

    def numbered(self, number: str) -> Self:
        return self.filter(number_key=fold(bare_number(number)))


class Order(models.Model):
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="orders", db_index=False)
    customer = models.ForeignKey(
        Customer, models.PROTECT, null=True, blank=True, related_name="orders", db_index=False
    )
    # Staff chose this order's customer, so imports keep it.
    customer_is_pinned = models.BooleanField(default=False)
    number = models.CharField(_("order"), max_length=64)
    number_key = models.TextField()
    date = models.DateField(_("date"))  # in the shop's time zone
    month = models.CharField(max_length=7)
    status = models.CharField(_("status"), max_length=64, default=OrderStatus.UNKNOWN)
    currency = models.CharField(_("currency"), max_length=3)
    total_minor = models.BigIntegerField()
    paid_minor = models.BigIntegerField()
    # The owner corrected `paid_minor`, so imports keep it.
    paid_is_pinned = models.BooleanField(default=False)
    # Refunded as far as the store's books know. Imports only ever raise it.
    refunded_minor = models.BigIntegerField(default=0)
    # Our own payouts that the store does not book. Only `approvals` writes it.
    unbooked_minor = models.BigIntegerField(default=0)
    is_disputed = models.BooleanField(default=False)
    payment_reference = models.CharField(_("payment reference"), max_length=255, blank=True)
    tracking_number = models.TextField(_("tracking number"), blank=True)
    tracking_key = models.TextField(blank=True)
    # The store's own id, which is not the number that customers know, and when the store last changed it.
    store_id = models.CharField(max_length=100, blank=True)
    store_updated_at = models.DateTimeField(null=True, blank=True)

    objects = OrderQuerySet.as_manager()

    class Meta:
        verbose_name = _("order")
        constraints = [
            models.UniqueConstraint(fields=["shop", "number_key"], name="one_order_per_number"),
            models.CheckConstraint(
                condition=Q(
                    total_minor__gte=0, paid_minor__gte=0, refunded_minor__gte=0, unbooked_minor__gte=0
                ),
                name="order_amounts_are_not_negative",
            ),
        ]
        indexes = [models.Index(fields=["shop", "date"]), models.Index(fields=["customer", "date"])]

    def __str__(self) -> str:
        return self.number

    @property
    def all_refunded_minor(self) -> int:
        return self.refunded_minor + self.unbooked_minor

    def with_keys(self) -> Self:
        self.number_key, self.tracking_key = fold(self.number), fold(self.tracking_number)
        self.month = self.date.isoformat()[:7]
        return self


class OrderLineQuerySet(ShopQuerySet["OrderLine"]):
    shop_path = "order__shop_id"
    customer_path = "order__customer_id"


class OrderLine(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, related_name="lines")
    product = models.ForeignKey(Product, models.PROTECT, null=True, blank=True, related_name="lines")
    # Empty where the shop's export does not say.
    quantity = models.IntegerField(null=True, blank=True)
    unit_price_minor = models.BigIntegerField(null=True, blank=True)
    total_minor = models.BigIntegerField(null=True, blank=True)  # price times quantity, before discounts
    discount_minor = models.BigIntegerField(default=0)  # this line's share of all discounts

    objects = OrderLineQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.quantity} × {self.product}"
