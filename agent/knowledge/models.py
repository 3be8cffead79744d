from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from orders.models import Customer, Product
from orders.shops.actor import Actor
from orders.shops.models import Shop
from orders.shops.scoping import Row, ShopQuerySet

MAX_TITLE_CHARACTERS = 200


class HelpQuerySet(ShopQuerySet[Row]):
    public = True

    def visible_to(self, actor: Actor) -> Self:
        rows = super().visible_to(actor)
        return rows if actor.sees_whole_shop else rows.filter(staff_only=False)


class Article(models.Model):
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="articles", db_index=False)
    # Kept when the title changes, because chats already link to it.
    slug = models.SlugField(max_length=80, allow_unicode=True, db_index=False)
    title = models.CharField(_("title"), max_length=MAX_TITLE_CHARACTERS)
    body = models.TextField(_("text"))  # Markdown
    staff_only = models.BooleanField(_("staff only"), default=False)
    # The file that it came from, so that importing that file again updates it.
    source_name = models.TextField(blank=True)
    source_digest = models.CharField(max_length=64, blank=True)
    updated_at = models.DateTimeField(_("changed"), default=timezone.now)

    objects = HelpQuerySet["Article"].as_manager()

    class Meta:
        verbose_name = _("help article")
        constraints = [models.UniqueConstraint(fields=["shop", "slug"], name="one_article_per_slug")]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        if self.staff_only:
            return reverse("admin:help_article", args=[self.pk])
        return reverse("help-article", args=[self.shop.slug, self.slug])


class Passage(models.Model):
    """A part of an article that is short enough to embed. Saving the article replaces them all."""

    article = models.ForeignKey(Article, models.CASCADE, related_name="passages")
    # These four repeat the article's, so that search needs no join.
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+", db_index=False)
    title = models.TextField()
    staff_only = models.BooleanField()
    updated_at = models.DateTimeField()
    heading = models.TextField(blank=True)
    anchor = models.TextField()
    text = models.TextField()

    objects = HelpQuerySet["Passage"].as_manager()

    class Meta:
        indexes = [models.Index(fields=["shop", "updated_at", "staff_only"])]

    def __str__(self) -> str:
        return f"{self.title}: {self.heading}" if self.heading else self.title


class SearchState(models.Model):
    """Who is embedding a shop's texts, and how many batches of vectors have been stored."""

    shop = models.OneToOneField(Shop, models.CASCADE, primary_key=True, related_name="+")
    revision = models.BigIntegerField(default=0)
    leased_until = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Revision {self.revision}"


class StoredVector(models.Model):
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+", db_index=False)
    revision = models.BigIntegerField()
    model_id = models.CharField(max_length=16)
    source_updated_at = models.DateTimeField()
    numbers = models.BinaryField()

    class Meta:
        abstract = True
        indexes = [models.Index(fields=["shop", "revision"])]


class ProductVector(StoredVector):
    source = models.OneToOneField(Product, models.CASCADE, primary_key=True, related_name="vector")

    def __str__(self) -> str:
        return f"Vector of product {self.pk}"


class PassageVector(StoredVector):
    source = models.OneToOneField(Passage, models.CASCADE, primary_key=True, related_name="vector")

    def __str__(self) -> str:
        return f"Vector of passage {self.pk}"


class UnansweredQuestion(models.Model):
    """What a customer or visitor looked for in vain. These are their own words, so erasure removes them."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+", db_index=False)
    customer = models.ForeignKey(Customer, models.CASCADE, null=True, blank=True, related_name="+")
    asker = models.CharField(max_length=40)  # `Actor.key`
    text = models.TextField()
    # The same for questions that differ only in case, punctuation, word order and filler words.
    topic = models.CharField(max_length=32)
    asked_at = models.DateTimeField(default=timezone.now)

    objects = ShopQuerySet["UnansweredQuestion"].as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["shop", "topic", "asker"], name="one_question_per_asker")
        ]

    def __str__(self) -> str:
        return self.text
