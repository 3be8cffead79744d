from contextlib import aclosing
from functools import partial
from typing import Annotated, Any
from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext as _
from ninja import Router
from pydantic import Field

from agent.api import shapes
from agent.api.shapes import REFUSALS, Problem, actor_of, json_response
from agent.conversations import one_of, start_conversation
from agent.models import Conversation
from agent.streams import PAGE, accept_message, event_stream, send_message, watch
from agent.threads import in_db_thread
from agent.timeline import present
from orders.shops.errors import Invalid
from orders.shops.http import api_actor

router = Router(tags=["conversations"])

Position = Annotated[int, Field(ge=0, lt=2**53)]


@router.post("/conversations", response={201: shapes.ConversationOut, REFUSALS: Problem})
async def create_conversation(request: HttpRequest) -> HttpResponseBase:
    """A customer talks to the support agent, and a member of staff to the analyst."""
    return json_response(_summary(await in_db_thread(start_conversation, actor_of(request))), 201)


@router.get("/conversations", response={200: shapes.ConversationPage, REFUSALS: Problem})
async def list_conversations(request: HttpRequest, offset: Position = 0) -> HttpResponseBase:
    """Your own conversations, the latest first."""
    own = Conversation.objects.held_by(actor_of(request)).order_by("-updated_at")
    found: list[Conversation] = await in_db_thread(lambda: list(own[offset : offset + PAGE + 1]))
    return _page(request, [_summary(conversation) for conversation in found], f"offset={offset + PAGE}")


@router.get(
    "/conversations/{conversation_id}/messages", response={200: shapes.MessagePage, REFUSALS: Problem}
)
async def list_messages(request: HttpRequest, conversation_id: UUID, after: Position = 0) -> HttpResponseBase:
    """The messages after the one with id `after`, oldest first."""
    actor = actor_of(request)

    def read() -> list[dict[str, Any]]:
        conversation = one_of(Conversation.objects.visible_to(actor), conversation_id)
        return present(
            list(conversation.messages.filter(pk__gt=after).order_by("id")[: PAGE + 1]), actor.shop
        )

    messages = await in_db_thread(read)
    return _page(request, messages, f"after={messages[:PAGE][-1]['id']}" if messages else "")


@router.post(
    "/conversations/{conversation_id}/messages",
    response={200: shapes.Answer, 202: shapes.Accepted, REFUSALS | {504}: Problem},
)
async def create_message(
    request: HttpRequest, conversation_id: UUID, body: shapes.NewMessage
) -> HttpResponseBase:
    """Send a message and wait for the answer. With `Accept: text/event-stream`, it comes as it is written.

    With `Prefer: respond-async`, the call returns once the message is stored.
    """
    if request.headers.get("Prefer") == "respond-async":
        message_id, _is_running = await accept_message(actor_of(request), conversation_id, body.content)
        return json_response({"message_id": message_id}, 202)
    events = send_message(actor_of(request), conversation_id, body.content)
    if "text/event-stream" in request.headers.get("Accept", ""):
        return await event_stream(events)
    async with aclosing(events):
        async for event in events:
            if event["type"] == "done":
                return json_response({name: event[name] for name in shapes.Answer.model_fields})
    return json_response({"detail": _("Your message is kept. Its answer will be in the conversation.")}, 504)


@router.get(
    "/conversations/{conversation_id}/events",
    response={REFUSALS: Problem},
    openapi_extra={"responses": {200: {"description": "Events", "content": {"text/event-stream": {}}}}},
)
async def watch_events(request: HttpRequest, conversation_id: UUID) -> HttpResponseBase:
    """Every message after `Last-Event-ID` (without it, from the first), and then live events."""
    after = request.headers.get("Last-Event-ID") or "0"
    if not (after.isascii() and after.isdecimal() and len(after) < 16):
        raise Invalid(_("Last-Event-ID must be the id of an earlier event."))
    return await event_stream(
        watch(actor_of(request), partial(api_actor, request), conversation_id, int(after))
    )


def _summary(conversation: Conversation) -> dict[str, Any]:
    return {name: getattr(conversation, name) for name in shapes.ConversationOut.model_fields}


def _page(request: HttpRequest, rows: list[dict[str, Any]], next_query: str) -> HttpResponseBase:
    following = request.build_absolute_uri(f"?{next_query}") if len(rows) > PAGE else None
    return json_response({"results": rows[:PAGE], "next": following})
