"""The servers that are compared, and how a signed-in customer takes one turn on each."""

import asyncio
import json
import sqlite3
import sys
import uuid
from contextlib import closing
from dataclasses import dataclass

import aiohttp
import psutil

from benchmarks.turns.model import ORDER_NUMBER, QUESTION, REPLY
from tests.services import free_port

CSRF = "c" * 32
OPEN_SHOP = """
from datetime import timedelta
from orders.shops.tokens import issue_token
from tests.factories import make_customer, make_order, make_shop
for number in range({customers}):
    shop = make_shop(f"shop-{{number}}")
    customer = make_customer(shop, "customer@example.com")
    lines = [("Desk lamp", 1, 18000), ("Bulb", 2, 3500)]
    make_order(customer, "{order}", 25000, status="shipped", tracking_number="TRACK-1042", lines=lines)
    print(shop.slug, issue_token(shop, customer_id=customer.pk, chat_session=timedelta(days=1))[1])
"""


@dataclass
class Chat:
    url: str
    headers: dict
    watched: aiohttp.ClientResponse | None = None


def start_module(installation, module, *arguments):
    port = free_port()
    command = [sys.executable, "-m", module, str(port), *map(str, arguments)]
    return installation.start(command, f"http://127.0.0.1:{port}").wait_until_ready()


async def events_of(response):
    async for line in response.content:
        if line.startswith(b"data: "):
            yield json.loads(line[6:])


class Contender:
    """`history` is the SQLite file that holds its conversations, in `tables`."""

    def __init__(self, http, server):
        self.http, self.server, self.process = http, server, psutil.Process(server.popen.pid)
        self.marks = {}

    def cpu_seconds(self):
        return sum(self.process.cpu_times()[:2])

    def mark(self):
        with closing(sqlite3.connect(self.history, timeout=30)) as db:
            for table in self.tables:
                self.marks[table] = db.execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchone()[0]

    def rewind(self):
        """Forget the turns since `mark`, so that every sample has the same history."""
        with closing(sqlite3.connect(self.history, timeout=30)) as db, db:
            for table, mark in self.marks.items():
                db.execute(f"DELETE FROM {table} WHERE id > ?", [mark])

    async def take_turn(self, chat):
        headers = {**chat.headers, "Accept": "text/event-stream"}
        async with self.http.post(chat.url, json={"content": QUESTION}, headers=headers) as response:
            assert response.status == 200, await response.text()
            words = [event["text"] async for event in events_of(response) if event["type"] == "delta"]
        assert "".join(words) == REPLY, words


class Peer(Contender):
    name, tables = "openai-agents", ["agent_messages"]

    def __init__(self, http, installation):
        super().__init__(http, start_module(installation, "benchmarks.turns.peer", installation.home))
        self.history = installation.home / "history.sqlite3"

    async def open_chats(self, count):
        return [await self.open_chat() for _ in range(count)]

    async def open_chat(self):
        async with self.http.get(f"{self.server.url}/sign-in") as response:
            cookies = "; ".join(f"{name}={cookie.value}" for name, cookie in response.cookies.items())
            headers = {"Cookie": cookies, "X-CSRFToken": (await response.json())["csrf"]}
        return Chat(f"{self.server.url}/chat/{uuid.uuid4()}", headers)


class Countersign(Contender):
    """Signed in by cookie with CSRF. The answer streams in the response, as the peer's does."""

    name, tables = "Countersign", ["agent_toolcall", "agent_message", "agent_run"]

    def __init__(self, http, installation, customers):
        opened = installation.python(OPEN_SHOP.format(customers=customers, order=ORDER_NUMBER))
        self.sign_ins = [line.split() for line in opened.splitlines()]
        self.history = installation.home / "countersign.sqlite3"
        super().__init__(http, installation.serve())

    async def open_chats(self, count):
        return [await self.open_chat(*self.sign_ins[n % len(self.sign_ins)]) for n in range(count)]

    async def open_chat(self, slug, secret):
        cookies = f"countersign_chat_{slug}={secret}; csrftoken={CSRF}"
        headers = {"Cookie": cookies, "X-CSRFToken": CSRF, "Countersign-Chat": slug}
        conversations = f"{self.server.url}/api/agent/conversations"
        async with self.http.post(conversations, headers=headers) as response:
            assert response.status == 201, await response.text()
            return Chat(f"{conversations}/{(await response.json())['id']}/messages", headers)

    async def watch(self, chat):
        chat.watched = await self.http.get(chat.url.removesuffix("messages") + "events", headers=chat.headers)
        assert chat.watched.status == 200, await chat.watched.text()
        await anext(events_of(chat.watched))


class ChatPage(Countersign):
    """As the page does it: the answer comes down a stream that stays open, for staff decisions too."""

    name = "Countersign's page"

    async def open_chats(self, count):
        chats = await super().open_chats(count)
        await asyncio.gather(*map(self.watch, chats))
        return chats

    async def take_turn(self, chat):
        headers = {**chat.headers, "Prefer": "respond-async"}
        async with self.http.post(chat.url, json={"content": QUESTION}, headers=headers) as response:
            assert response.status == 202, await response.text()
        async for event in events_of(chat.watched):
            if event["type"] == "message" and event["role"] == "assistant":
                assert event["content"] == REPLY, event
                return
        raise AssertionError("The stream ended before the answer.")
