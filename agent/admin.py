"""Customers' conversations in the console. The inbox and the widget's page are in agent/chat/admin.py."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from agent.chat.desk import conversation_page
from agent.chat.search import search_conversations
from agent.chat.transcript import customer_chats
from agent.models import Conversation
from orders.shops.console import MenuItem, Section, site
from orders.shops.http import staff_actor
from orders.shops.model_admin import ShopAdmin

TONES = {"waiting": "cs-warn", "staff": "cs-good"}

site.menu.append(
    MenuItem(Section.RECORDS, _("Conversations"), "forum", "admin:agent_conversation_changelist", position=40)
)


@admin.register(Conversation, site=site)
class ConversationAdmin(ShopAdmin):
    list_display = ["__str__", "who", "standing", "updated_at"]
    list_filter = ["state"]
    list_select_related = ["customer"]
    ordering = ["-updated_at"]
    sortable_by = ["updated_at"]
    search_fields = ["title"]  # This shows the box; `get_search_results` does the search.
    search_help_text = _("Name, email, order number or words")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Conversation]:
        return customer_chats(staff_actor(request)).exclude(title="", state=Conversation.State.AGENT)

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        return search_conversations(queryset, staff_actor(request), search_term), False

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        actor = staff_actor(request)
        try:
            conversation = customer_chats(actor).get(pk=object_id)
        except (Conversation.DoesNotExist, ValidationError):
            raise Http404 from None
        return conversation_page(request, actor, conversation)

    @admin.display(description=_("customer"))
    def who(self, conversation: Conversation) -> str:
        return str(conversation.customer or _("Visitor"))

    @admin.display(description=_("state"))
    def standing(self, conversation: Conversation) -> str:
        tone = TONES.get(conversation.state, "")
        return format_html('<span class="cs-badge {}">{}</span>', tone, conversation.get_state_display())
