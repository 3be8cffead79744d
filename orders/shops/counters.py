"""Rate counters: in this process, or in Redis when there are several."""

import hashlib
import time

from django.core.cache import cache


def within_rate(key: str, *, limit: int, seconds: int) -> bool:
    """Count one use of `key`, and say whether it is among the first `limit` of its window."""
    name = f"rate:{hashlib.sha256(key.encode(errors='replace')).hexdigest()}"
    # The window opens with its first use; a stored start keeps the count and the window expiring together.
    opened = cache.get_or_set(name, time.time_ns, seconds)
    cache.add(f"{name}:{opened}", 0, seconds + 60)
    return cache.incr(f"{name}:{opened}") <= limit
