from contextvars import Context

import pytest
import redis

from orders.shops.counters import within_rate
from orders.shops.errors import ServiceDown
from tests.services import free_port

BACKEND = "config.cache.SharedRedisCache"


def test_each_key_has_its_own_allowance():
    assert [within_rate(key, limit=2, seconds=60) for key in "aaab"] == [True, True, False, True]


def test_with_redis_down_a_limited_call_is_refused(settings, client, db):
    nowhere = f"redis://127.0.0.1:{free_port()}"
    settings.CACHES = {"default": {"BACKEND": BACKEND, "LOCATION": nowhere}}

    with pytest.raises(ServiceDown):
        within_rate("a", limit=2, seconds=60)
    assert client.post("/accounts/login/", {"login": "a@example.com", "password": "x"}).status_code == 503


@pytest.mark.processes
def test_requests_share_one_connection_to_redis(settings, redis_server):
    settings.CACHES = {"default": {"BACKEND": BACKEND, "LOCATION": redis_server.url}}

    allowed = [Context().run(within_rate, "a", limit=2, seconds=60) for _ in range(3)]

    assert allowed == [True, True, False]
    with redis.Redis.from_url(redis_server.url) as observer:
        # The fixture made one connection, and this is another.
        assert observer.info()["total_connections_received"] == 3
