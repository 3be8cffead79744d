"""Rate counters: in this process, or in Redis when there are several."""

import hashlib
import time

from django.core.cache import cache
from django.utils.translation import gettext_lazy as _

from orders.shops.errors import ServiceDown

BRIEFLY_UNAVAILABLE = _("The service is briefly unavailable. Try again in a moment.")


def within_rate(key: str, *, limit: int, seconds: int) -> bool:
    """Count one use of `key`, and say whether it is among the first `limit` of its window."""
    from redis import RedisError

    try:
        return _count(key, seconds) <= limit
    except RedisError as error:
        raise ServiceDown(str(BRIEFLY_UNAVAILABLE)) from error


def _count(key: str, seconds: int) -> int:
    name = f"rate:{hashlib.sha256(key.encode(errors='replace')).hexdigest()}"
    # The window opens with its first use; a stored start keeps the count and the window expiring together.
    opened = cache.get_or_set(name, time.time_ns, seconds)
    cache.add(f"{name}:{opened}", 0, seconds + 60)
    return cache.incr(f"{name}:{opened}")
