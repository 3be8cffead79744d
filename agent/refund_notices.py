"""A refund's progress appears by itself in the chats that asked for it."""

from typing import Any

from django.db import transaction
from django.utils import translation
from django.utils.translation import gettext as _

from agent.cards import refund_card, refund_reference
from agent.conversations import add_message
from agent.models import Conversation, Message, ToolCall
from approvals.models import RefundRequest


def announce_refund(refund: RefundRequest, **kwargs: Any) -> None:
    # A successor follows its order, which may have passed to another customer.
    own = [one for one in with_predecessors(refund) if one.customer_id == refund.customer_id]
    calls = ToolCall.objects.filter(refund__in=own).exclude(conversation=None)
    for conversation_id, call in {str(call.conversation_id): call for call in calls.order_by("id")}.items():
        with transaction.atomic():
            # `of`, or PostgreSQL would lock the shop as well.
            chats = Conversation.objects.select_for_update(of=["self"]).select_related("shop")
            for conversation in chats.filter(pk=conversation_id):
                _announce(conversation, call, RefundRequest.objects.select_related("order").get(pk=refund.pk))


def _announce(conversation: Conversation, call: ToolCall, refund: RefundRequest) -> None:
    if call.refund_id == refund.pk and call.run and call.run.lease_expires_at:
        return  # The reply that is on its way will carry the card as it is now.
    news = f"{refund.pk}:{refund.status}"
    notices = conversation.messages.filter(role=Message.Role.NOTICE, data__news__startswith=str(refund.pk))
    told = notices.order_by("-id").values_list("data__news", flat=True).first()
    if news == (told or f"{call.refund_id}:{call.output['status']}"):
        return
    with translation.override(conversation.shop.language):
        text = _("Refund of %(amount)s for order %(order_id)s: %(status_label)s.") % refund_card(refund)
    data = {"cards": [refund_reference(refund.pk)], "news": news}
    add_message(conversation, Message.Role.NOTICE, text, data=data)


def with_predecessors(refund: RefundRequest) -> list[RefundRequest]:
    return [refund, *(with_predecessors(refund.replaces) if refund.replaces else ())]
