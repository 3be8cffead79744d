import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponseBase
from starlette.responses import JSONResponse
from starlette.routing import Router
from starlette.types import Receive, Scope, Send

from agent import events, supervisor
from agent.llm.provider import close_clients, configured_llm
from config.worker import start_embedded_worker
from orders.shops.http import CHAT_HEADER

SHUTDOWN_GRACE_SECONDS = 10
MAX_API_BODY_BYTES = 2_500_000
TOKEN_HEADERS = (b"authorization", CHAT_HEADER.lower().encode())


class TokenApiHandler(ASGIHandler):
    """Django without the middleware for pages and sessions, for agent API calls that carry their own token.

    That middleware changes threads twenty times a request, and keeps a thread while a stream is open.
    """

    def load_middleware(self, is_async: bool = False) -> None:
        self._view_middleware = self._template_response_middleware = self._exception_middleware = []  # type: ignore[var-annotated]
        self._middleware_chain = convert_exception_to_response(self.respond)

    async def respond(self, request: HttpRequest) -> HttpResponseBase:
        response: HttpResponseBase = await self._get_response_async(request)  # type: ignore[attr-defined]
        response["Cache-Control"] = "no-store"
        response["X-Content-Type-Options"] = "nosniff"
        return response


class Application:
    def __init__(self) -> None:
        self.site, self.token_api = ASGIHandler(), TokenApiHandler()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await Router(lifespan=self.lifespan)(scope, receive, send)
            return
        path, headers = scope["path"], dict(scope["headers"])
        if not path.startswith("/admin/") and int(headers.get(b"content-length", 0)) > MAX_API_BODY_BYTES:
            detail = f"The request is larger than {MAX_API_BODY_BYTES} bytes."
            await JSONResponse({"detail": detail}, 413)(scope, receive, send)
        elif path == "/mcp":
            # The SDK is a quarter of all that a server would import, and most shops never use it.
            mcp_server = await asyncio.to_thread(import_module, "agent.mcp_server")
            await mcp_server.serve_mcp(scope, receive, send)
        elif path.startswith("/api/agent/") and any(headers.get(name) for name in TOKEN_HEADERS):
            await self.token_api.handle(scope, receive, send)  # type: ignore[arg-type]
        else:
            await self.site(scope, receive, send)  # type: ignore[arg-type]

    @asynccontextmanager
    async def lifespan(self, app: Any) -> AsyncIterator[None]:
        configured_llm()  # Load the SDK, and find a wrong setting, before the first customer does.
        chores = [asyncio.create_task(supervisor.supervise())]
        if settings.REDIS_URL:
            chores.append(asyncio.create_task(events.relay_from_redis()))
        elif settings.EMBEDDED_WORKER:
            await asyncio.to_thread(start_embedded_worker)
        yield
        chores[0].cancel()
        await supervisor.hand_on_runs(SHUTDOWN_GRACE_SECONDS)
        for chore in chores:
            chore.cancel()
        await close_clients()
