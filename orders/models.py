"""The order book. A `_key` field is its neighbour folded by `fold`, and is what searches compare."""

from typing import Any, Self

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


def status_label(status: str) -> str:
    return str(OrderStatus(status).label) if status in OrderStatus.values else status.capitalize()


class CustomerQuerySet(ShopQuerySet["Customer"]):
    customer_path = "pk"

    def with_email(self, email: str) -> Self:
        return self.filter(email_key=email_key(email)).exclude(email_key="")


def email_key(email: str) -> str:
    # Not `fold`: that would take two different mailboxes, such as maße@ and masse@, for one person.
    return email.strip().lower()


class Customer(models.Model):
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="customers", db_index=False)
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
        indexes = [
            models.Index(fields=["shop", "id"], name="customers_by_shop"),
            models.Index(fields=["shop", "region_key"], name="customers_by_region"),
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
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="products", db_index=False)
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
        indexes = [
            models.Index(fields=["shop", "id"], name="products_by_shop"),
            models.Index(fields=["shop", "updated_at"], name="products_by_change"),
            models.Index(fields=["shop", "name_key"], name="products_by_name"),
            models.Index(fields=["shop", "category_key"], name="products_by_category"),
        ]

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
        # The trailing columns let the usual sums be read from an index alone, already in their groups.
        indexes = [
            models.Index(
                fields=["shop", "date", "id", "currency", "total_minor", "customer", "status"],
                name="orders_by_date",
            ),
            models.Index(
                fields=["shop", "status", "date", "id", "currency", "total_minor"], name="orders_by_status"
            ),
            models.Index(fields=["shop", "currency", "customer", "total_minor"], name="orders_by_currency"),
            models.Index(fields=["customer", "date"], name="orders_by_customer"),
        ]

    def __str__(self) -> str:
        return self.number

    @property
    def all_refunded_minor(self) -> int:
        return self.refunded_minor + self.unbooked_minor

    @property
    def status_label(self) -> str:
        return status_label(self.status)

    def with_keys(self) -> Self:
        self.number_key, self.tracking_key = fold(self.number), fold(self.tracking_number)
        return self


class OrderLineQuerySet(ShopQuerySet["OrderLine"]):
    shop_path = "order__shop_id"
    customer_path = "order__customer_id"


class OrderLine(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, related_name="lines", db_index=False)
    product = models.ForeignKey(
        Product, models.PROTECT, null=True, blank=True, related_name="lines", db_index=False
    )
    # The order's date, so that one index gives a product's sales by date. A trigger follows its changes.
    date = models.DateField()
    # Empty where the shop's export does not say.
    quantity = models.IntegerField(null=True, blank=True)
    unit_price_minor = models.BigIntegerField(null=True, blank=True)
    total_minor = models.BigIntegerField(null=True, blank=True)  # price times quantity, before discounts
    discount_minor = models.BigIntegerField(default=0)  # this line's share of all discounts

    objects = OrderLineQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["order", "product", "quantity", "total_minor"], name="lines_by_order"),
            models.Index(
                fields=["product", "date", "order", "quantity", "total_minor"], name="lines_by_product"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.quantity} × {self.product}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.date = self.order.date
        super().save(*args, **kwargs)


class OrderViewQuerySet(ShopQuerySet["OrderView"]):
    customer_path = "customer_pk"


class OrderView(models.Model):
    """One row per line; an order with no lines has one too. orders/query/schema.py creates the view.

    An order's amounts repeat on each of its lines, so never sum them here: `run_query` counts them once.
    """

    pk = models.CompositePrimaryKey("order_pk", "line_pk")
    shop_id = models.BigIntegerField()
    order_pk = models.BigIntegerField()
    customer_pk = models.BigIntegerField(null=True)
    product_pk = models.BigIntegerField(null=True)
    line_pk = models.BigIntegerField()  # 0 for an order with no lines

    order_id = models.TextField()
    order_date = models.DateField()
    order_month = models.TextField()
    status = models.TextField()
    total_minor = models.BigIntegerField(db_column="total")
    amount_paid_minor = models.BigIntegerField(db_column="amount_paid")
    amount_refunded_minor = models.BigIntegerField(db_column="amount_refunded")
    currency = models.TextField()
    tracking_number = models.TextField()
    customer_id = models.TextField(null=True)  # noqa: DJ001
    customer_name = models.TextField(null=True)  # noqa: DJ001
    email = models.TextField(null=True)  # noqa: DJ001
    region = models.TextField(null=True)  # noqa: DJ001
    product_id = models.TextField(null=True)  # noqa: DJ001
    product_name = models.TextField(null=True)  # noqa: DJ001
    category = models.TextField(null=True)  # noqa: DJ001
    unit_price_minor = models.BigIntegerField(db_column="unit_price", null=True)
    quantity = models.IntegerField(null=True)
    line_total_minor = models.BigIntegerField(db_column="line_total", null=True)

    objects = OrderViewQuerySet.as_manager()

    class Meta:
        managed = False
        db_table = "order_view"

    def __str__(self) -> str:
        return self.order_id


class WrongColumn(models.Model):
    """A column name that a query tried and that does not exist."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(_("name tried"), max_length=60)
    suggestion = models.CharField(_("column suggested"), max_length=60)
    times = models.PositiveBigIntegerField(_("times"), default=1)
    last_tried_at = models.DateTimeField(_("last tried"), default=timezone.now)

    objects = ShopQuerySet["WrongColumn"].as_manager()

    class Meta:
        verbose_name = _("wrong column name")
        constraints = [models.UniqueConstraint(fields=["shop", "name"], name="one_count_per_wrong_column")]

    def __str__(self) -> str:
        return self.name
