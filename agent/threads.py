"""Where async code does its database work. An idle chat holds neither a thread nor a connection."""

from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, ParamSpec, TypeVar

from asgiref.sync import sync_to_async
from django.db import connection

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def in_db_thread(
    work: Callable[Parameters, Result], *args: Parameters.args, **kwargs: Parameters.kwargs
) -> Awaitable[Result]:
    """For quick work. SQLite has one writer, and queueing on one thread beats contending for its lock."""
    result: Awaitable[Result] = _pool("db")(work, args, kwargs)
    return result


def in_slow_thread(
    work: Callable[Parameters, Result], *args: Parameters.args, **kwargs: Parameters.kwargs
) -> Awaitable[Result]:
    """For staff queries and embeddings, which chats must not wait behind."""
    result: Awaitable[Result] = _pool("slow")(work, args, kwargs)
    return result


@cache
def _pool(name: str) -> Callable[..., Awaitable[Any]]:
    is_sqlite = connection.vendor == "sqlite"

    def call(work: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        try:
            return work(*args, **kwargs)
        finally:
            # Opening SQLite costs more than most of our queries. PostgreSQL's go back to its pool.
            if not is_sqlite:
                connection.close()

    executor = ThreadPoolExecutor(1 if is_sqlite and name == "db" else 6, f"agent-{name}")
    return sync_to_async(call, thread_sensitive=False, executor=executor)
