import errno
import gc
import socket
import threading
from contextlib import suppress

import uvicorn
from django.conf import settings
from django.db import connections
from django.urls import get_resolver

from agent import events
from agent.builtin import intents
from agent.knowledge import embeddings, index
from config.occupancy import occupying
from orders.shops.errors import Refusal


class Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        events.tell_all_listeners(events.CLOSING)  # Open chats would hold the shutdown up; they reconnect.
        await super().shutdown(sockets)


def listen(host: str, port: int) -> socket.socket:
    """Take the port before anything is announced. Without COUNTERSIGN_URL, links then point at it."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        advice = " Choose another with --port." if getattr(error, "errno", 0) == errno.EADDRINUSE else ""
        raise Refusal(f"Cannot listen on {host} port {port}: {error}.{advice}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if not settings.SITE_URL_IS_SET:
        settings.SITE_URL = f"http://127.0.0.1:{listener.getsockname()[1]}"
    return listener


def warm_up() -> None:
    embeddings.warm_up()
    intents.warm_up()
    index.load_indexes()
    connections.close_all()


def run_server(listener: socket.socket) -> None:
    from config.asgi import application

    get_resolver().check()  # Load every page now, not during the first customer's request.
    threading.Thread(target=warm_up, name="embedding-model", daemon=True).start()
    gc.freeze()  # What is loaded by now lives for good; the collector need not walk it again.
    config = uvicorn.Config(
        application,
        lifespan="on",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=15,
    )
    with occupying(), suppress(KeyboardInterrupt):
        Server(config).run([listener])
