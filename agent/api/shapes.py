"""The bodies of the agent API, as OpenAPI describes them."""

from typing import Any, Literal
from uuid import UUID

import orjson
from django.http import HttpRequest, HttpResponse
from pydantic import BaseModel, ConfigDict, Field

from orders.shops.actor import Actor
from orders.shops.text import StorableText


def json_response(value: Any, status: int = 200) -> HttpResponse:
    return HttpResponse(orjson.dumps(value, default=str), status=status, content_type="application/json")


def actor_of(request: HttpRequest) -> Actor:
    actor: Actor = request.auth  # type: ignore[attr-defined]
    return actor


class Problem(BaseModel):
    detail: str


REFUSALS = frozenset({400, 401, 403, 404, 409, 413, 429})


class NewMessage(BaseModel):
    model_config = ConfigDict(extra="forbid")

    content: StorableText


class ConversationOut(BaseModel):
    id: UUID
    title: str
    state: Literal["agent", "waiting", "staff"]
    updated_at: str


class ConversationPage(BaseModel):
    results: list[ConversationOut]
    next: str | None


class MessageOut(BaseModel):
    id: int
    role: Literal["user", "assistant", "staff", "notice"]
    content: str
    html: str | None = Field(description="An assistant's Markdown, rendered safely.")
    cards: list[dict[str, Any]]
    suggestions: list[str]
    built_in: bool
    created_at: str


class MessagePage(BaseModel):
    results: list[MessageOut]
    next: str | None


class CallOut(BaseModel):
    name: str
    arguments: Any
    ok: bool


class Answer(BaseModel):
    reply: str = Field(description="Markdown. Empty while a person has the chat.")
    tool_calls: list[CallOut]
    message: MessageOut | None


class Accepted(BaseModel):
    message_id: int


class ToolOut(BaseModel):
    name: str
    description: str
    risk: str
    parameters: dict[str, Any]


class ToolPage(BaseModel):
    results: list[ToolOut]
    next: None


class ToolAnswer(BaseModel):
    ok: bool
    output: dict[str, Any]


class Rows(BaseModel):
    rows: list[dict[str, Any]]
    truncated: bool
    hint: str = Field("", description="Given when a value matched nothing: those that exist.")


class QuerySchema(BaseModel):
    description: str
    columns: list[dict[str, Any]]
    query: dict[str, Any] = Field(description="The JSON Schema of a query.")
