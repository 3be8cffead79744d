"""The analyst's pages. Its messages are sent through the agent API, like anyone's."""

from collections import defaultdict
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.translation import gettext_lazy as _

from agent.analyst.editor import as_address, form_parts, read_query
from agent.analyst.ready_made import ready_made
from agent.analyst.results import show_result
from agent.conversations import MAX_MESSAGE_CHARACTERS, one_of
from agent.llm import provider
from agent.markdown import render_markdown
from agent.models import Conversation, Message, ToolCall
from orders.query.run import full_result, run_query
from orders.query.spec import MAX_LIMIT, Query
from orders.shops import audit
from orders.shops.actor import Actor
from orders.shops.console import MenuItem, Section, site
from orders.shops.errors import Invalid
from orders.shops.exports import csv_download

TITLE = _("Analyst")
SHOWN_MESSAGES = 60
EARLIER_CHATS = 15

site.menu.append(MenuItem(Section.INSIGHT, TITLE, "query_stats", "admin:analyst", position=20))


@site.page("analyst/", "analyst")
@site.page("analyst/<uuid:conversation_id>/", "analyst_chat")
def chat(request: HttpRequest, actor: Actor, conversation_id: UUID | None = None) -> HttpResponse:
    if not (conversation_id or provider.is_configured()):
        return query_form(request, actor)  # type: ignore[return-value]
    own = Conversation.objects.held_by(actor)
    conversation = one_of(own, conversation_id) if conversation_id else None
    return site.render(
        request,
        "analyst/chat.html",
        title=TITLE,
        conversation=conversation,
        turns=_turns(actor, conversation) if conversation else [],
        earlier=own.exclude(title="").order_by("-updated_at")[:EARLIER_CHATS],
        questions=ready_made(actor.shop),
        max_length=MAX_MESSAGE_CHARACTERS,
    )


def _turns(actor: Actor, conversation: Conversation) -> list[dict[str, Any]]:
    messages = list(conversation.messages.order_by("-id")[:SHOWN_MESSAGES])[::-1]
    calls = defaultdict(list)
    for call in conversation.tool_calls.filter(run__in={one.run_id for one in messages}).order_by("id"):
        calls[call.run_id].append({"call": call, "result": _result_of(call)})
    return [
        {"html": render_markdown(message.content, actor.shop), "calls": calls[message.run_id]}
        if message.role == Message.Role.ASSISTANT
        else {"question": message.content}
        for message in messages
    ]


def _result_of(call: ToolCall) -> dict[str, Any] | None:
    if call.name != "query_orders" or not call.ok:
        return None
    return show_result(Query.model_validate_json(call.arguments_json), call.output)


@site.page("analyst/query/", "analyst_query")
def query_form(request: HttpRequest, actor: Actor) -> HttpResponse:
    context: dict[str, Any] = {}
    addresses = {question: as_address(query) for question, query in ready_made(actor.shop).items()}
    if "limit" in request.GET:
        try:
            query = read_query(request.GET)
            context["result"] = show_result(query, run_query(actor, query))
        except Invalid as refusal:
            context["problem"] = str(refusal)
        else:
            step = min(query.limit, MAX_LIMIT)
            for name, offset in [("previous", max(query.offset - step, 0)), ("next", query.offset + step)]:
                context[name] = as_address(query.model_copy(update={"offset": offset}))
            context["offset"] = query.offset
            asked = as_address(query)
            context["question"] = next((words for words in addresses if addresses[words] == asked), "")
    return site.render(
        request,
        "analyst/query.html",
        title=TITLE,
        has_llm=provider.is_configured(),
        form=form_parts(request.GET),
        ready_made=addresses.items(),
        **context,
    )


@site.page("analyst/query.csv", "analyst_csv")
def download(request: HttpRequest, actor: Actor) -> HttpResponseBase:
    with full_result(actor, read_query(request.GET)) as (header, rows):
        response = csv_download(f"{actor.shop.slug}-query-{actor.shop.today()}.csv", header, rows)
    audit.record("query.exported", actor=actor, columns=header)
    return response
