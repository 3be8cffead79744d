"""The baseline: openai-agents behind a signed-in, streaming Django view, at its cheapest settings.

It has no audit log, rate limit or lease, and its tools read one row of JSON without a thread or the ORM.

python -m benchmarks.turns.peer PORT FOLDER
"""

import json
import secrets
import sqlite3
import sys
from functools import cache
from pathlib import Path

import agents
import django
import openai
import uvicorn
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.management import call_command
from django.http import HttpResponse, JsonResponse, StreamingHttpResponse
from django.middleware.csrf import get_token
from django.urls import path

from benchmarks.turns.model import ORDER_NUMBER

FOLDER = Path(sys.argv[2])
ORDER = {
    "order_id": ORDER_NUMBER,
    "status": "shipped",
    "total": "250.00",
    "tracking_number": "TRACK-1042",
    "items": [{"product_name": "Desk lamp", "quantity": 1}, {"product_name": "Bulb", "quantity": 2}],
}
orders = sqlite3.connect(FOLDER / "orders.sqlite3")


async def get_order(order_number: str) -> str:
    """Get one order by its number."""
    return orders.execute("SELECT body FROM orders WHERE number = ?", [order_number]).fetchone()[0]


async def query_orders(status: str, limit: int) -> str:
    """List the customer's orders."""


async def request_refund(order_number: str, amount: str, reason: str) -> str:
    """Ask the shop for a refund."""


async def search_products(query: str) -> str:
    """Search the catalogue."""


async def search_help(query: str) -> str:
    """Search the shop's policies."""


async def hand_off(summary: str) -> str:
    """Give the chat to a person."""


TOOLS = [get_order, query_orders, request_refund, search_products, search_help, hand_off]


@cache
def support_agent():
    return agents.Agent(
        name="support",
        instructions="You are the support agent of a shop. Take every fact from a tool.",
        model=agents.OpenAIChatCompletionsModel("scripted", openai.AsyncOpenAI()),
        tools=[agents.function_tool(tool) for tool in TOOLS],
    )


@cache
def history(conversation):
    return agents.SQLiteSession(conversation, FOLDER / "history.sqlite3")


async def chat(request, conversation):
    if not (await request.auser()).is_authenticated:
        return HttpResponse(status=401)
    text = json.loads(request.body)["content"]

    async def words():
        run = agents.Runner.run_streamed(support_agent(), text, session=history(conversation))
        async for event in run.stream_events():
            if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
                yield f"data: {json.dumps({'type': 'delta', 'text': event.data.delta})}\n\n"

    return StreamingHttpResponse(words(), content_type="text/event-stream")


def sign_in(request):
    from django.contrib import auth

    auth.login(request, auth.get_user_model().objects.create(username=secrets.token_hex(8)))
    return JsonResponse({"csrf": get_token(request)})


urlpatterns = [
    path("healthz", lambda request: HttpResponse()),
    path("sign-in", sign_in),
    path("chat/<conversation>", chat),
]


def main():
    options = {"init_command": "PRAGMA journal_mode=WAL", "transaction_mode": "IMMEDIATE", "timeout": 30}
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": FOLDER / "site.sqlite3", "OPTIONS": options}
    settings.configure(
        SECRET_KEY=secrets.token_hex(),
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions"],
        DATABASES={"default": database},
        MIDDLEWARE=[
            "django.middleware.security.SecurityMiddleware",
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.common.CommonMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ],
    )
    django.setup()
    call_command("migrate", verbosity=0)
    agents.set_tracing_disabled(True)
    with orders:
        orders.execute("CREATE TABLE orders (number TEXT PRIMARY KEY, body TEXT)")
        orders.execute("INSERT INTO orders VALUES (?, ?)", [ORDER_NUMBER, json.dumps(ORDER)])
    uvicorn.run(
        get_asgi_application(),
        port=int(sys.argv[1]),
        lifespan="off",
        log_level="warning",
        timeout_keep_alive=120,
    )


if __name__ == "__main__":
    main()
