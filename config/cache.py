"""Django's Redis cache, with one client for the whole process.

Under ASGI, Django makes a cache object for each request. Each would connect to Redis anew, and build a new
client for every command.
"""

from functools import cache
from typing import Any

import redis
from django.core.cache.backends.redis import RedisCache, RedisCacheClient
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from orders.shops.counters import BRIEFLY_UNAVAILABLE

TIMEOUT_SECONDS = 2


@cache
def _client(url: str) -> redis.Redis:
    return redis.Redis.from_url(url, socket_timeout=TIMEOUT_SECONDS, socket_connect_timeout=TIMEOUT_SECONDS)


class SharedClient(RedisCacheClient):
    _servers: list[str]

    def get_client(self, key: Any = None, *, write: bool = False) -> redis.Redis:
        return _client(self._servers[0])


class SharedRedisCache(RedisCache):
    def __init__(self, server: str, params: dict[str, Any]) -> None:
        super().__init__(server, params)
        self._class = SharedClient


class RedisOutageMiddleware(MiddlewareMixin):
    """allauth counts sign-ins in the cache, and lets Redis's errors through."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, redis.RedisError):
            return None
        return HttpResponse(BRIEFLY_UNAVAILABLE, status=503, content_type="text/plain; charset=utf-8")
