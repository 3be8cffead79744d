import pytest

from orders.shops.counters import within_rate
from orders.shops.errors import ServiceDown
from tests.services import free_port


def test_each_key_has_its_own_allowance():
    assert [within_rate(key, limit=2, seconds=60) for key in "aaab"] == [True, True, False, True]


def test_with_redis_down_a_limited_call_is_refused(settings):
    nowhere = f"redis://127.0.0.1:{free_port()}"
    settings.CACHES = {
        "default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": nowhere}
    }

    with pytest.raises(ServiceDown):
        within_rate("a", limit=2, seconds=60)
