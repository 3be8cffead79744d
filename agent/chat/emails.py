"""Email to staff when a chat is waiting, and to a customer who has not seen a person's reply."""

import logging
from datetime import timedelta
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from agent.chat.models import PendingEmail
from agent.models import Conversation, Message
from orders.shops.actor import Actor
from orders.shops.background import wake
from orders.shops.counters import within_rate
from orders.shops.mail import send_shop_mail
from orders.shops.members import active_members

log = logging.getLogger(__name__)

UNREAD_FOR = timedelta(minutes=2)
FIRST_RETRY = timedelta(seconds=30)
MAX_ATTEMPTS = 12  # Each wait is twice the last, which makes about a day and a half.
# Anyone can ask for a person. Past this many in a period, the rest wait and share one email.
PROMPT_EMAILS, PERIOD = 5, timedelta(minutes=15)
MAX_LISTED_CHATS = 10


def queue_for_staff(conversation: Conversation, **kwargs: Any) -> None:
    from agent.chat.tasks import send_chat_emails  # That module runs this one.

    is_prompt = within_rate(f"hand-offs:{conversation.shop_id}", limit=PROMPT_EMAILS, seconds=PERIOD.seconds)
    due_at = timezone.now() + (timedelta() if is_prompt else PERIOD)
    PendingEmail.objects.bulk_create(
        PendingEmail(conversation=conversation, member=member, due_at=due_at)
        for member in active_members().filter(shop_id=conversation.shop_id)
    )
    wake(send_chat_emails)


def queue_for_customer(message: Message, **kwargs: Any) -> None:
    PendingEmail.objects.create(
        conversation_id=message.conversation_id, message_id=message.pk, due_at=timezone.now() + UNREAD_FOR
    )


def mark_read(actor: Actor, conversation_id: Any, message_id: int) -> None:
    own = Conversation.objects.held_by(actor).filter(pk=conversation_id)
    PendingEmail.objects.filter(conversation__in=own, message_id__lte=message_id).delete()


def send_due_emails() -> None:
    due = PendingEmail.objects.filter(due_at__lte=timezone.now())
    for row in list(due.order_by("id")[:100]):
        # One email covers all that its reader is owed. Whoever claims the oldest row sends it.
        if row.member_id:
            owed = PendingEmail.objects.filter(member_id=row.member_id)
        else:
            owed = PendingEmail.objects.filter(conversation_id=row.conversation_id, member=None)
        ids = list(owed.order_by("id").values_list("pk", flat=True))
        retry = {"due_at": timezone.now() + FIRST_RETRY * 2**row.attempts, "attempts": F("attempts") + 1}
        if ids[:1] != [row.pk] or not due.filter(pk=row.pk).update(**retry):
            continue
        batch = owed.filter(pk__lte=ids[-1])
        batch.exclude(pk=row.pk).update(**retry)
        try:
            if row.member_id:
                _tell_member(row.member_id, batch)
            else:
                _tell_customer(batch)
        except (OSError, ValueError) as error:
            log.error("An email about a chat could not be sent (%s). Check EMAIL_URL.", type(error).__name__)
            batch = batch.filter(attempts__gte=MAX_ATTEMPTS)
        batch.delete()


def _tell_member(member_id: int, batch: QuerySet[PendingEmail]) -> None:
    member = active_members().filter(pk=member_id).first()
    waiting = Conversation.objects.filter(
        pk__in=batch.values("conversation_id"), state=Conversation.State.WAITING
    )
    if member and (count := waiting.count()):
        chats = waiting.select_related("customer").order_by("handed_off_at")[:MAX_LISTED_CHATS]
        send_shop_mail(member.shop, [member.user.email], "chat/email/waiting.txt", chats=chats, count=count)


def _tell_customer(batch: QuerySet[PendingEmail]) -> None:
    replies = list(Message.objects.filter(pk__in=batch.values("message_id")).order_by("id"))
    if replies and (customer := replies[0].conversation.customer) and customer.email:
        send_shop_mail(customer.shop, [customer.email], "chat/email/reply.txt", replies=replies)
