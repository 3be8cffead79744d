"""Servers share the data folder with each other, but not with a restore, which replaces its key and data."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from django.conf import settings
from filelock import ReadWriteLock, Timeout

from orders.shops.errors import Conflict


@contextmanager
def occupying(*, alone: bool = False) -> Iterator[None]:
    lock = ReadWriteLock(settings.HOME / "serving.lock", timeout=1, is_singleton=False)
    with closing(lock), ExitStack() as held:
        try:
            held.enter_context(lock.write_lock() if alone else lock.read_lock())
        except Timeout:
            raise Conflict(
                "A server is running on this data folder. Stop it, and any workers, first."
                if alone
                else "A backup is being restored. Start the server when that has finished."
            ) from None
        yield
