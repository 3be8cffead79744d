from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agent import events
from agent.models import Conversation, Message
from agent.runs import LiveRun, begin_run
from orders.shops.actor import Actor
from orders.shops.counters import within_rate
from orders.shops.errors import Invalid, NotFound, RateLimited

MAX_MESSAGE_CHARACTERS = 4_000
CONVERSATIONS_PER_MINUTE = 10  # times the limit on messages


def start_conversation(actor: Actor) -> Conversation:
    limit = CONVERSATIONS_PER_MINUTE * settings.MESSAGES_PER_MINUTE
    if not within_rate(f"conversations:{actor.shop.pk}:{actor.key}", limit=limit, seconds=60):
        raise RateLimited(_("You have started too many conversations. Please wait a minute."))
    return Conversation.objects.create(
        shop=actor.shop, customer_id=actor.customer_id, member=actor.member, visitor_id=actor.visitor_id
    )


def one_of(conversations: QuerySet[Conversation], conversation_id: Any) -> Conversation:
    for conversation in conversations.filter(pk=conversation_id):
        return conversation
    raise NotFound(_("There is no such conversation."))


def check_message(content: str) -> str:
    content = content.strip()
    if not content:
        raise Invalid(_("The message is empty."))
    if len(content) > MAX_MESSAGE_CHARACTERS:
        raise Invalid(
            _("A message can have at most %(limit)d characters.") % {"limit": MAX_MESSAGE_CHARACTERS}
        )
    return content


def post_message(actor: Actor, conversation_id: Any, content: str) -> tuple[Message, LiveRun | None]:
    """Store the message. It begins a run, unless one is under way or a person has the chat."""
    content = check_message(content)
    limit = settings.MESSAGES_PER_MINUTE
    if not within_rate(f"messages:{actor.shop.pk}:{actor.key}", limit=limit, seconds=60):
        raise RateLimited(
            _("You can send %(limit)d messages a minute. Please wait a moment.") % {"limit": limit}
        )

    with transaction.atomic():
        conversation = one_of(Conversation.objects.held_by(actor).select_for_update(), conversation_id)
        changes: dict[str, Any] = {"updated_at": timezone.now()}
        if not conversation.title:
            changes["title"] = " ".join(content.split())[:120]
        live = None
        if conversation.is_running:
            changes["has_unanswered"] = True
        elif conversation.state != Conversation.State.STAFF:
            changes["is_running"] = True
            live = begin_run(actor, conversation, [content])
        message = Message.objects.create(
            conversation=conversation, run=live.run if live else None, role=Message.Role.USER, content=content
        )
        conversation.update(**changes)
    events.publish(conversation.pk, events.CHANGED)
    if live:
        live.answers = message.pk
    return message, live


def add_message(conversation: Conversation, role: Message.Role, content: str, **fields: Any) -> Message:
    """Add a message from staff or the server. The caller holds the conversation's lock."""
    message = Message.objects.create(conversation=conversation, role=role, content=content, **fields)
    conversation.update(updated_at=message.created_at)
    events.publish_on_commit(conversation.pk)
    return message
