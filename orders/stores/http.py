"""Calls to a store, and the ways in which they fail. No message holds a secret, or an address with one."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from email.utils import parsedate_to_datetime
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from django.conf import settings
from django.utils.translation import gettext as _

from orders.shops.errors import ServiceDown
from orders.shops.models import Connection
from orders.shops.text import storable

if TYPE_CHECKING:
    import httpx2

MAX_ANSWER_BYTES = 64 * 2**20
# What reading JSON of an unexpected shape raises.
MALFORMED = (LookupError, TypeError, ValueError, ArithmeticError, AttributeError)


class StoreError(ServiceDown):
    """It may pass by itself."""

    def __init__(self, message: str, *, never_ran: bool = False) -> None:
        super().__init__(message)
        # Otherwise, a call that changes something may or may not have done so.
        self.never_ran = never_ran


class Throttled(StoreError):
    def __init__(self, seconds: float) -> None:
        super().__init__(_("The store is limiting how fast it may be called."), never_ran=True)
        self.seconds = min(max(seconds, 0), 3600)


class Denied(StoreError):
    """The credentials, the permissions or the address are wrong, until a person puts them right."""


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    json: Any  # None if the body is anything else

    def unexpected(self) -> StoreError:
        if self.json is None:
            text = _("The store answered with a web page or other text instead of data (status %(status)d).")
        else:
            text = _("The store gave an unexpected answer (status %(status)d).")
        return StoreError(text % {"status": self.status})


class Line:
    """One user's calls to one store. By default, that user is in a hurry."""

    def __init__(
        self,
        connection: Connection,
        *,
        timeout: float = settings.LEASE_SECONDS / 2,
        patience: float = 0,
        before_call: Callable[[], None] = lambda: None,
    ) -> None:
        self.connection, self.timeout, self.before_call = connection, timeout, before_call
        # The longest single wait for a rate limit.
        self.patience = patience
        # The store's own clock at its first answer since this was last cleared.
        self.clock: datetime | None = None

    def call(self, method: str, url: str, **request: Any) -> Answer:
        """One attempt. Redirects are not followed: they would carry the credentials elsewhere."""
        import httpx2

        self.before_call()
        try:
            with _client().stream(method, url, timeout=self.timeout, **request) as response:
                answer = Answer(response.status_code, response.headers, self._read(response))
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            text = _("The store could not be reached (%(error)s).") % {"error": self.quote(error)}
            raise StoreError(text, never_ran=True) from None
        except httpx2.HTTPError as error:
            text = _("The store gave no answer (%(error)s).") % {"error": type(error).__name__}
            raise StoreError(text) from None
        self.clock = self.clock or _http_date(answer.headers.get("Date", ""))
        if answer.status == 429:
            raise Throttled(_retry_after(answer.headers.get("Retry-After", "")))
        if 300 <= answer.status < 400:
            target = urlsplit(answer.headers.get("Location", ""))._replace(query="", fragment="").geturl()
            text = _("The store redirects to “%(address)s”. Connect it by its own address.")
            raise Denied(text % {"address": self.quote(target)})
        return answer

    def patiently(self, read: Callable[[], Any]) -> Any:
        """Try again after a short rate limit. Only for calls that are safe to repeat."""
        for _attempt in range(3):
            try:
                return read()
            except Throttled as throttled:
                if throttled.seconds > self.patience:
                    raise
                time.sleep(throttled.seconds)
        return read()

    def quote(self, said: object) -> str:
        """The store's own words, fit to keep and show."""
        text = " ".join(storable(str(said)).split())
        for secret in filter(None, self.connection.secrets.values()):
            text = text.replace(secret, "[secret]")
        return text[:300]

    def _read(self, response: "httpx2.Response") -> Any:
        body, deadline = bytearray(), time.monotonic() + self.timeout
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_ANSWER_BYTES or time.monotonic() > deadline:
                raise StoreError(_("The store's answer was too long or too slow."))
        with suppress(ValueError, RecursionError):
            return json.loads(body, parse_float=Decimal)
        return None


@contextmanager
def understanding() -> Iterator[None]:
    try:
        yield
    except MALFORMED as error:
        raise StoreError(_("The store's answer could not be understood.")) from error


@cache
def _client() -> "httpx2.Client":
    import httpx2

    return httpx2.Client(
        # WordPress hosts often cache GETs. All shops share this client, so it keeps no cookies.
        headers={"Accept": "application/json", "Cache-Control": "no-cache", "User-Agent": "Countersign"},
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
    )


def _http_date(text: str) -> datetime | None:
    with suppress(ValueError):
        moment = parsedate_to_datetime(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def _retry_after(text: str) -> float:
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    return (moment - datetime.now(UTC)).total_seconds() if (moment := _http_date(text)) else 2
