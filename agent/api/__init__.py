"""The agent-shaped API, at /api/agent/."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import translation
from ninja import NinjaAPI
from ninja.errors import ValidationError
from ninja.security.http import HttpAuthBase

from agent.api import conversations, tools
from agent.api.shapes import json_response
from agent.chat.limits import limit_visitor
from agent.threads import in_db_thread
from orders.shops.actor import Actor
from orders.shops.errors import NotSignedIn, Refusal
from orders.shops.http import allow_inline_styles, api_actor
from orders.shops.text import storable


def _admit(request: HttpRequest) -> Actor:
    actor = api_actor(request)
    if request.method == "POST":
        limit_visitor(request, actor)
    return actor


class ActorAuth(HttpAuthBase):
    openapi_scheme = "bearer"

    async def __call__(self, request: HttpRequest) -> Actor:
        actor = await in_db_thread(_admit, request)
        translation.activate(actor.shop.language)
        return actor


authenticate = ActorAuth()
authenticate.is_async = True
api = NinjaAPI(
    title="Countersign agent API",
    version="1",
    urls_namespace="agent-api",
    auth=authenticate,
    docs_decorator=allow_inline_styles,
)
api.add_router("", conversations.router)
api.add_router("", tools.router)


@api.exception_handler(Refusal)
def refuse(request: HttpRequest, refusal: Any) -> HttpResponse:
    response = json_response({"detail": str(refusal)}, refusal.status)
    if isinstance(refusal, NotSignedIn):
        response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(ValidationError)
def refuse_invalid(request: HttpRequest, error: Any) -> HttpResponse:
    problems = (f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors[:5])
    return json_response({"detail": storable("; ".join(problems))}, 400)
