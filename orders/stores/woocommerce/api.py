"""WooCommerce's REST API, version 3."""

from itertools import count
from typing import Any

from django.utils.translation import gettext as _

from orders.importers.formats.base import without_markup
from orders.stores.base import Json
from orders.stores.http import Answer, Denied, Line, StoreError

PAGE_SIZE = 100
# Amounts come rounded to the decimals that the shop displays, unless more are asked for.
DECIMALS = {"dp": 6}


class Rejected(StoreError):
    """WordPress's own form of error, so it is known how the call ended."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(
            _("WooCommerce said: %(message)s") % {"message": message}, never_ran=status in (400, 404)
        )
        self.status, self.code = status, code


class WooCommerceApi:
    def __init__(self, line: Line) -> None:
        self.line, self.connection, self.secrets = line, line.connection, line.connection.secrets

    def one(self, path: str, **query: Any) -> Json | None:
        try:
            return dict(self._get(path, query).json)
        except Rejected as error:
            if error.status == 404:
                return None
            raise

    def page(self, path: str, number: int, **query: Any) -> tuple[list[Json], int]:
        """The rows, and how many pages there are. A short or empty page need not be the last."""
        answer = self._get(
            path, {"per_page": PAGE_SIZE, "page": number, "orderby": "id", "order": "asc"} | query
        )
        if not isinstance(answer.json, list):
            raise answer.unexpected()
        if not answer.headers.get("X-WP-TotalPages", "").isdecimal():
            raise StoreError(
                _("The store's answer has no X-WP-TotalPages header. Its host may be removing it.")
            )
        return answer.json, int(answer.headers["X-WP-TotalPages"])

    def all(self, path: str, **query: Any) -> list[Json]:
        found: list[Json] = []
        for number in count(1):
            rows, pages = self.page(path, number, **query)
            found += rows
            if number >= pages:
                break
        return found

    def refunds(self, store_id: str) -> list[Json]:
        return self.all(f"orders/{store_id}/refunds", _fields="id,amount,reason,refunded_payment", **DECIMALS)

    def post(self, path: str, body: Json) -> Answer:
        return self._call("POST", path, {}, json=body)

    def _get(self, path: str, query: Json) -> Answer:
        answer: Answer = self.line.patiently(lambda: self._call("GET", path, query))
        return answer

    def _call(self, method: str, path: str, query: Json, **request: Any) -> Answer:
        key, secret = self.secrets["key"], self.secrets["secret"]
        if self.connection.options.get("keys_in_url"):
            query = query | {"consumer_key": key, "consumer_secret": secret}
        else:
            request["auth"] = key, secret
        url = f"{self.connection.url.rstrip('/')}/wp-json/wc/v3/{path}"
        answer = self.line.call(method, url, params=query, **request)
        match answer.json:
            case {"code": str(code), "message": str(message)}:
                raise self._rejection(answer.status, code, self.line.quote(without_markup(message)))
        if answer.status == 404 and method == "GET":
            raise _no_api()
        if answer.json is None or answer.status not in (200, 201):
            raise answer.unexpected()
        return answer

    def _rejection(self, status: int, code: str, message: str) -> StoreError:
        if code == "rest_no_route":
            return _no_api()
        if status not in (401, 403):
            return Rejected(status, code, message)
        advice = _(
            "The key must exist, have Read/Write permission and belong to a shop manager or administrator."
        )
        # This is also what a visitor with no key is told.
        if code == "woocommerce_rest_cannot_view" and not self.connection.options.get("keys_in_url"):
            advice += " " + _("If the host removes the Authorization header, connect with --keys-in-url.")
        return Denied(f"{_('WooCommerce said: %(message)s') % {'message': message}} {advice}", never_ran=True)


def _no_api() -> Denied:
    return Denied(
        _(
            "There is no WooCommerce API at this address. Give the site's home address, and check that"
            " WooCommerce is active and that permalinks are not set to Plain."
        ),
        never_ran=True,
    )
