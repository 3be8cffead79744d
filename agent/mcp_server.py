"""/mcp: the actor's tools, through the same registry. Django's middleware does not run here."""

import json
from typing import Any

import orjson
from mcp import types
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from agent.threads import in_db_thread
from agent.tools import tools_for
from agent.tools.execution import call_tool
from agent.tools.registry import Risk, ToolContext
from orders.shops.actor import Actor
from orders.shops.errors import NotSignedIn
from orders.shops.http import bearer_actor


async def list_tools(ctx: Any, params: Any) -> types.ListToolsResult:
    tools = [
        types.Tool(
            name=tool.name,
            description=tool.description,
            input_schema=tool.parameters,
            annotations=types.ToolAnnotations(read_only_hint=tool.risk == Risk.READ),
        )
        for tool in tools_for(ctx.request.scope["actor"])
    ]
    return types.ListToolsResult(tools=tools)


async def use_tool(ctx: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
    key = ctx.request.headers.get("Idempotency-Key")
    context = ToolContext(ctx.request.scope["actor"], "mcp", idempotency_key=key)
    called = await call_tool(context, params.name, json.dumps(params.arguments or {}))
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=called.output_json)],
        structured_content=orjson.loads(called.output_json),
        is_error=not called.ok,
    )


def _admit(authorization: str) -> Actor:
    actor = bearer_actor(authorization)
    if actor.visitor_id:  # Anyone can get such a token, and only the chat limits them by address.
        raise NotSignedIn("A visitor's token works only in the chat.")
    return actor


SERVER = Server("countersign", on_list_tools=list_tools, on_call_tool=use_tool)
# DNS rebinding borrows a browser's ambient access. Here every request needs a token.
SECURITY = TransportSecuritySettings(enable_dns_rebinding_protection=False)


async def serve_mcp(scope: Scope, receive: Receive, send: Send) -> None:
    try:
        actor = await in_db_thread(_admit, Headers(scope=scope).get("Authorization", ""))
    except NotSignedIn as refusal:
        response = JSONResponse({"detail": str(refusal)}, 401, {"WWW-Authenticate": "Bearer"})
        await response(scope, receive, send)
        return
    # No state outlives a request, so neither need the manager.
    manager = StreamableHTTPSessionManager(
        SERVER, json_response=True, stateless=True, security_settings=SECURITY
    )
    async with manager.run():
        await manager.handle_request({**scope, "actor": actor}, receive, send)
