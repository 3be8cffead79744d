from django.db import models
from django.utils import timezone

from agent.models import Conversation
from orders.shops.models import Member, Shop


class SignInCode(models.Model):
    """One request for a code. A stranger's address gets the same row as a customer's, but no code."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+", db_index=False)
    address_digest = models.CharField(max_length=64, db_index=True)
    sealed_address = models.TextField(blank=True)  # only until the worker has dealt with it
    code_digest = models.CharField(max_length=64, blank=True)
    tries = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(null=True, blank=True, db_index=True)  # empty once it has been sent
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Sign-in code {self.pk}"


class SiteSecret(models.Model):
    """The key with which the shop's own site vouches for a customer's email."""

    shop = models.OneToOneField(Shop, models.CASCADE, primary_key=True, related_name="+")
    sealed = models.TextField()
    changed_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Site secret of shop {self.pk}"


class PendingEmail(models.Model):
    """To a member, that a chat is waiting. Without one, to its customer, with the replies not yet read."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")
    member = models.ForeignKey(Member, models.CASCADE, null=True, blank=True, related_name="+")
    message_id = models.BigIntegerField(null=True, blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Pending email {self.pk}"


class SearchTerm(models.Model):
    """A word that a person wrote in a conversation."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+", db_index=False)
    term = models.CharField(max_length=40)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["shop", "term", "conversation"], name="conversations_by_term")
        ]

    def __str__(self) -> str:
        return self.term


class SearchProgress(models.Model):
    """One row: the messages up to this id have their terms."""

    message_id = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"Up to message {self.message_id}"
