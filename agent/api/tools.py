"""Tools over HTTP. The body goes to the registry as it came, so that even an invalid call is audited."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Router

from agent.api import shapes
from agent.api.shapes import REFUSALS, Problem, actor_of, json_response
from agent.tools import TOOLS, tools_for
from agent.tools.execution import Called, call_tool
from agent.tools.registry import ToolContext
from orders.query.columns import describe_columns

router = Router(tags=["tools"])


def json_body(schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


@router.get("/tools", response={200: shapes.ToolPage, REFUSALS: Problem})
async def list_tools(request: HttpRequest) -> HttpResponse:
    tools = [
        {name: getattr(tool, name) for name in shapes.ToolOut.model_fields}
        for tool in tools_for(actor_of(request))
    ]
    return json_response({"results": tools, "next": None})


@router.post(
    "/tools/{name}",
    response={200: shapes.ToolAnswer, REFUSALS: shapes.ToolAnswer | Problem},
    openapi_extra=json_body({"type": "object", "description": "As the tool's `parameters` describe."}),
)
async def use_tool(request: HttpRequest, name: str) -> HttpResponse:
    """Send an `Idempotency-Key` header to make `request_refund` safe to repeat."""
    called = await _call(request, name)
    return json_response({"ok": called.ok, "output": called.output}, called.status)


@router.post(
    "/query",
    response={200: shapes.Rows, REFUSALS: Problem},
    openapi_extra=json_body(TOOLS["query_orders"].parameters),
)
async def query(request: HttpRequest) -> HttpResponse:
    """The `query_orders` tool, with its output as the whole answer."""
    called = await _call(request, "query_orders")
    return json_response(called.output if called.ok else {"detail": called.output["error"]}, called.status)


@router.get("/schema", response={200: shapes.QuerySchema, REFUSALS: Problem})
async def schema(request: HttpRequest) -> HttpResponse:
    """What a query can ask for."""
    tool = TOOLS["query_orders"]
    return json_response(
        {"description": tool.description, "columns": describe_columns(), "query": tool.parameters}
    )


async def _call(request: HttpRequest, name: str) -> Called:
    context = ToolContext(actor_of(request), "api", idempotency_key=request.headers.get("Idempotency-Key"))
    return await call_tool(context, name, request.body.decode(errors="replace"))
