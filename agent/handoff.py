"""Passing a conversation to a person, and back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import orjson
from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from agent import events
from agent.conversations import add_message, check_message, one_of
from agent.models import Conversation, Message, Run
from agent.runs import stop_run
from orders.shops import audit
from orders.shops.actor import ALL_STAFF, Actor
from orders.shops.errors import Conflict
from orders.shops.text import storable

# Both are sent inside the transaction, so that a receiver can queue its notice in it.
handed_off = Signal()  # conversation=
staff_replied = Signal()  # message=

MAX_CONTEXT_CHARACTERS = 6_000


def hand_off(actor: Actor, conversation_id: Any, summary: str) -> None:
    """Put the conversation in the staff inbox. The agent goes on helping until someone takes it."""
    with transaction.atomic():
        conversation = one_of(Conversation.objects.held_by(actor).select_for_update(), conversation_id)
        if conversation.state == Conversation.State.AGENT:
            conversation.update(
                state=Conversation.State.WAITING, handoff_summary=summary, handed_off_at=timezone.now()
            )
            audit.record("conversation.handed_off", actor=actor, target=conversation)
            handed_off.send(Conversation, conversation=conversation)
            events.publish_on_commit(conversation.pk)


def take_over(actor: Actor, conversation_id: Any) -> None:
    with _customer_chat(actor, conversation_id) as conversation:
        _take(actor, conversation)


def reply_as_staff(actor: Actor, conversation_id: Any, content: str) -> Message:
    """Replying takes the chat over, so that the agent never talks across a person."""
    content = check_message(storable(content))
    with _customer_chat(actor, conversation_id) as conversation:
        _take(actor, conversation)
        message = add_message(conversation, Message.Role.STAFF, content, author=actor.member)
        staff_replied.send(Message, message=message)
    return message


def hand_back(actor: Actor, conversation_id: Any) -> None:
    with _customer_chat(actor, conversation_id) as conversation:
        if conversation.state == Conversation.State.AGENT:
            raise Conflict(_("The agent already has this conversation."))
        if conversation.state == Conversation.State.STAFF:
            _brief_the_agent(conversation)
            with translation.override(actor.shop.language):
                add_message(
                    conversation, Message.Role.NOTICE, _("You are chatting with the assistant again.")
                )
        conversation.update(state=Conversation.State.AGENT, assignee=None)
        audit.record("conversation.handed_back", actor=actor, target=conversation)
        events.publish_on_commit(conversation.pk)


@contextmanager
def _customer_chat(actor: Actor, conversation_id: Any) -> Iterator[Conversation]:
    actor.require_role(ALL_STAFF)
    with transaction.atomic():
        chats = Conversation.objects.visible_to(actor).filter(member=None)
        yield one_of(chats.select_for_update(), conversation_id)


def _take(actor: Actor, conversation: Conversation) -> None:
    if conversation.state != Conversation.State.STAFF:
        stop_run(conversation)
        events.publish_on_commit(conversation.pk, {"type": "stopped"})
        with translation.override(actor.shop.language):
            add_message(conversation, Message.Role.NOTICE, _("A member of staff has joined the chat."))
    elif conversation.assignee == actor.member:
        return
    conversation.update(
        state=Conversation.State.STAFF,
        assignee=actor.member,
        handed_off_at=conversation.handed_off_at or timezone.now(),
    )
    audit.record("conversation.taken_over", actor=actor, target=conversation)


def _brief_the_agent(conversation: Conversation) -> None:
    """What was said meanwhile becomes one finished turn: the agent knows it but does not answer it."""
    unseen = conversation.messages.filter(run=None, role__in=[Message.Role.USER, Message.Role.STAFF])
    said = "\n".join(
        f"{'Staff' if message.author_id else 'Customer'}: {message.content}"
        for message in unseen.order_by("id")
    )
    item = {"role": "context", "content": f"[While a person had this chat]\n{said[-MAX_CONTEXT_CHARACTERS:]}"}
    run = Run.objects.create(
        shop_id=conversation.shop_id, conversation=conversation, transcript=orjson.dumps([item]).decode()
    )
    unseen.update(run=run)
