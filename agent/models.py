import uuid
from typing import Any, Self

import orjson
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from approvals.models import RefundRequest
from orders.models import Customer
from orders.shops.actor import Actor
from orders.shops.models import Member, Shop
from orders.shops.scoping import ShopQuerySet


class ConversationQuerySet(ShopQuerySet["Conversation"]):
    def visible_to(self, actor: Actor) -> Self:
        """Staff read their customers' chats, but not each other's chats with the analyst."""
        if actor.sees_whole_shop:
            return super().visible_to(actor).filter(Q(member=None) | Q(member=actor.member))
        return self.held_by(actor)

    def held_by(self, actor: Actor) -> Self:
        """The conversations in which the actor is the one who talks to the agent."""
        # Each of these ids belongs to one shop.
        if actor.customer_id:
            return self.filter(customer_id=actor.customer_id)
        if actor.member:
            return self.filter(member=actor.member)
        return self.filter(visitor_id=actor.visitor_id) if actor.visitor_id else self.none()


class Conversation(models.Model):
    """Whatever adds a message or changes a run locks this row first."""

    class State(models.TextChoices):
        AGENT = "agent", _("With the agent")
        WAITING = "waiting", _("Waiting for a person")
        STAFF = "staff", _("With a person")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+", db_index=False)
    customer = models.ForeignKey(
        Customer, models.CASCADE, null=True, blank=True, related_name="conversations"
    )
    member = models.ForeignKey(Member, models.CASCADE, null=True, blank=True, related_name="+")
    visitor_id = models.BigIntegerField(null=True, blank=True, db_index=True)
    title = models.CharField(_("first message"), max_length=120, blank=True)
    state = models.CharField(_("state"), max_length=10, choices=State, default=State.AGENT)
    assignee = models.ForeignKey(Member, models.PROTECT, null=True, blank=True, related_name="+")
    handoff_summary = models.TextField(_("summary"), blank=True)
    handed_off_at = models.DateTimeField(null=True, blank=True)
    is_running = models.BooleanField(default=False)
    has_unanswered = models.BooleanField(default=False)  # messages came in during the run
    created_at = models.DateTimeField(_("started"), default=timezone.now)
    updated_at = models.DateTimeField(_("last message"), default=timezone.now)

    objects = ConversationQuerySet.as_manager()

    class Meta:
        verbose_name = _("conversation")
        indexes = [
            models.Index(fields=["shop", "-updated_at"]),
            models.Index(fields=["shop", "handed_off_at"], condition=~Q(state="agent"), name="staff_inbox"),
        ]

    def __str__(self) -> str:
        return self.title or str(_("New conversation"))

    def update(self, **fields: Any) -> None:
        for name, value in fields.items():
            setattr(self, name, value)
        self.save(update_fields=fields)


class Run(models.Model):
    """One turn: the messages that it answers, the calls that it made, and its answer."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+", db_index=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="runs")
    # A JSON list of `Item`. Text, because PostgreSQL's JSON type refuses some of what models write.
    transcript = models.TextField()
    lease_holder = models.CharField(max_length=32, blank=True)
    lease_expires_at = models.DateTimeField(null=True, blank=True)  # empty once the run has ended
    attempts = models.PositiveSmallIntegerField(default=1)
    source = models.CharField(max_length=300, blank=True)  # the model that answered
    failure = models.CharField(max_length=500, blank=True)  # why the configured model did not
    model_calls = models.PositiveSmallIntegerField(default=0)
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    objects = ShopQuerySet["Run"].as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["conversation"], condition=Q(lease_expires_at__isnull=False), name="one_run_at_a_time"
            )
        ]
        indexes = [models.Index(fields=["shop", "created_at", "input_tokens", "output_tokens"])]

    def __str__(self) -> str:
        return f"Run {self.pk}"


class Message(models.Model):
    """What people see of a conversation. The id is also the event id of its stream."""

    class Role(models.TextChoices):
        USER = "user"
        ASSISTANT = "assistant"
        STAFF = "staff"
        NOTICE = "notice"  # written by the server

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages")
    run = models.ForeignKey(Run, models.CASCADE, null=True, blank=True, related_name="messages")
    role = models.CharField(max_length=10, choices=Role)
    content = models.TextField()
    author = models.ForeignKey(
        Member, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    data = models.JSONField(default=dict, blank=True)  # cards, suggestions, built_in
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.content[:80]


class ToolCall(models.Model):
    """The full record of a call, which erasure may delete. Its audit row stays."""

    class Outcome(models.TextChoices):
        OK = "succeeded", _("Succeeded")
        INVALID = "invalid", _("Invalid")
        REFUSED = "refused", _("Refused")
        FAILED = "failed", _("Failed")

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+", db_index=False)
    conversation = models.ForeignKey(
        Conversation, models.CASCADE, null=True, blank=True, related_name="tool_calls"
    )
    run = models.ForeignKey(Run, models.CASCADE, null=True, blank=True, related_name="tool_calls")
    customer_id = models.BigIntegerField(null=True, blank=True)
    refund = models.ForeignKey(
        RefundRequest, models.SET_NULL, null=True, blank=True, related_name="tool_calls"
    )
    channel = models.CharField(max_length=10)
    name = models.CharField(max_length=64)
    arguments_json = models.TextField()  # as it was sent, so not always valid
    output_json = models.TextField(blank=True)  # outside a chat, kept only for errors
    outcome = models.CharField(max_length=10, choices=Outcome)
    created_at = models.DateTimeField(default=timezone.now)

    objects = ShopQuerySet["ToolCall"].as_manager()

    class Meta:
        indexes = [models.Index(fields=["shop", "created_at"])]

    def __str__(self) -> str:
        return self.name

    @property
    def ok(self) -> bool:
        return self.outcome == self.Outcome.OK

    @property
    def arguments(self) -> Any:
        return parsed_or_text(self.arguments_json)

    @property
    def output(self) -> Any:
        return parsed_or_text(self.output_json)


def parsed_or_text(text: str) -> Any:
    try:
        value = orjson.loads(text)
        orjson.dumps(value)  # It reads deeper nesting than it can write.
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return text
    return value
