"""What every Django REST Framework endpoint shares: the actor, and errors as `{"detail": "..."}`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, cast

from django.contrib.auth.models import AnonymousUser
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from pydantic import ValidationError
from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response

from orders.shops.actor import Actor
from orders.shops.errors import Invalid, NotSignedIn, Refusal
from orders.shops.http import api_actor
from orders.shops.text import describe_invalid

if TYPE_CHECKING:
    from rest_framework.views import APIView


def actor_of(request: Request) -> Actor:
    return cast(Actor, request.auth)


class ActorAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Actor]:
        return AnonymousUser(), api_actor(request._request)


class HasActor(BasePermission):
    def has_permission(self, request: Request, view: "APIView") -> bool:
        return isinstance(request.auth, Actor)


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = ActorAuthentication
    name = "bearer"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    from rest_framework.views import exception_handler  # It imports this module through the settings.

    if isinstance(error, ValidationError):
        error = Invalid(describe_invalid(error))
    elif isinstance(error, RecursionError):
        error = Invalid("The JSON is nested too deeply.")
    if isinstance(error, Refusal):
        headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, NotSignedIn) else None
        return Response({"detail": str(error)}, status=error.status, headers=headers)
    response = exception_handler(error, context)
    if response is not None:
        response.data = {"detail": "; ".join(_messages(response.data))}
    return response


def _messages(problems: Any, place: str = "") -> Iterator[str]:
    if isinstance(problems, dict):
        for name, inner in problems.items():
            general = name in ("detail", "non_field_errors")
            yield from _messages(inner, place if general else f"{place}.{name}".lstrip("."))
    elif isinstance(problems, list):
        for inner in problems:
            yield from _messages(inner, place)
    else:
        yield f"{place}: {problems}" if place else str(problems)
