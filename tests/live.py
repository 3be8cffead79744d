"""The real ASGI application under uvicorn, in a thread of the test process, on the test database."""

import json
import socket
import threading
from contextlib import contextmanager

import httpx2
import uvicorn

from tests.services import wait_until


@contextmanager
def serving():
    from config.routing import Application
    from config.serving import Server

    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    server = Server(uvicorn.Config(Application(), log_config=None, ws="none", timeout_graceful_shutdown=2))
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    wait_until(lambda: server.started, what="uvicorn")
    try:
        yield url
    finally:
        server.should_exit = True
        thread.join()


def http_client(url, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx2.Client(base_url=url, headers=headers, timeout=60, trust_env=False, verify=False)


def read_events(response):
    assert response.status_code == 200, response.read()
    return (json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: "))


class Chat:
    """One conversation, through HTTP."""

    def __init__(self, url, token, conversation_id=None):
        self.http = http_client(url, token)
        self.id = conversation_id or self.http.post("/api/agent/conversations").json()["id"]
        self.path = f"/api/agent/conversations/{self.id}"

    def post(self, content):
        return self.http.post(f"{self.path}/messages", json={"content": content})

    def say(self, content):
        response = self.post(content)
        assert response.status_code == 200, response.text
        return response.json()

    def messages(self):
        return self.http.get(f"{self.path}/messages").json()["results"]

    @contextmanager
    def streaming(self, content):
        options = {"json": {"content": content}, "headers": {"Accept": "text/event-stream"}}
        with self.http.stream("POST", f"{self.path}/messages", **options) as response:
            yield read_events(response)

    @contextmanager
    def watching(self, after=0):
        with self.http.stream(
            "GET", f"{self.path}/events", headers={"Last-Event-ID": str(after)}
        ) as response:
            yield read_events(response)


def next_event(events, kind, **fields):
    return next(event for event in events if event["type"] == kind and fields.items() <= event.items())
