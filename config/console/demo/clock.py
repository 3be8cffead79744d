from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta, tzinfo
from typing import Any
from unittest.mock import patch


@contextmanager
def earlier_by(gap: timedelta) -> Iterator[None]:
    """Set Django's clock back for the whole process, so only before the server starts.

    The audit log and the books refuse to be backdated, and the sample history goes through the real services.
    """

    class Earlier(datetime):
        @classmethod
        def now(cls, tz: tzinfo | None = None) -> Any:
            return datetime.now(tz) - gap

    with patch("django.utils.timezone.datetime", Earlier):
        yield
