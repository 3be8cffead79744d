"""Shopify's Admin GraphQL API: tokens, the cost limit, and the failures that come with status 200."""

import re
import time
from typing import Any
from urllib.parse import urljoin

from django.utils.translation import gettext as _

from orders.stores.base import Json
from orders.stores.http import Answer, Denied, Line, StoreError, Throttled, understanding
from orders.stores.shopify.documents import API_VERSION

# Apps made in a store's admin before 2026 have one of these, and no client credentials.
PERMANENT_TOKEN = "shpat_"
RENEW_EARLY_SECONDS = 600

# By address and credentials: the token, and when to renew it. They last a day, and are never written down.
_tokens: dict[tuple[str, str, str], tuple[str, float]] = {}


class TooCostly(StoreError):
    pass


class ShopifyApi:
    def __init__(self, line: Line) -> None:
        self.line, secrets = line, line.connection.secrets
        self.credentials = str(line.connection.url), secrets["client_id"], secrets["client_secret"]
        self.page_sizes: dict[str, int] = {}
        self.rested_at = 0.0

    def read(self, document: str, **variables: Any) -> Json:
        data: Json = self.line.patiently(lambda: self.send(document, **variables))
        return data

    def read_page(self, document: str, **variables: Any) -> Json:
        """As large a page as Shopify's limit on one query's cost allows."""
        while True:
            size = self.page_sizes.setdefault(document, 100)
            try:
                return self.read(document, first=size, **variables)
            except TooCostly:
                if size == 1:
                    raise
                self.page_sizes[document] = size // 2

    def send(self, document: str, **variables: Any) -> Json:
        time.sleep(min(max(self.rested_at - time.monotonic(), 0), self.line.patience))
        answer = self._post(document, variables)
        if answer.status == 401 and self.credentials in _tokens:
            _tokens.pop(self.credentials, None)
            answer = self._post(document, variables)  # Nothing ran, so even a refund may go again.
        if answer.status != 200 or not isinstance(answer.json, dict):
            raise _refusal(answer)
        with understanding():
            cost = (answer.json.get("extensions") or {}).get("cost") or {}
            if errors := answer.json.get("errors"):
                raise self._failure(errors, cost)
            if bucket := cost.get("throttleStatus"):
                # A sync leaves half of the allowance for refunds, which cannot wait.
                self.rested_at = time.monotonic() + _seconds_until(bucket, bucket["maximumAvailable"] / 2)
            return dict(answer.json["data"])

    def _post(self, document: str, variables: Json) -> Answer:
        return self.line.call(
            "POST",
            urljoin(self.credentials[0], f"/admin/api/{API_VERSION}/graphql.json"),
            json={"query": document, "variables": variables},
            headers={"X-Shopify-Access-Token": self._token()},
        )

    def _token(self) -> str:
        url, client_id, secret = self.credentials
        if client_id.startswith(PERMANENT_TOKEN):
            return client_id
        token, renew_at = _tokens.get(self.credentials, ("", 0.0))
        if time.time() < renew_at:
            return token
        grant = {"grant_type": "client_credentials", "client_id": client_id, "client_secret": secret}
        answer = self.line.call("POST", urljoin(url, "/admin/oauth/access_token"), data=grant)
        if answer.status != 200 or answer.json is None:
            raise _refusal(answer, credentials_statuses=(400, 401))
        with understanding():
            token, lifetime = str(answer.json["access_token"]), float(answer.json.get("expires_in", 86399))
            if not re.fullmatch(r"[!-~]+", token):
                raise answer.unexpected()
        _tokens[self.credentials] = token, time.time() + lifetime - RENEW_EARLY_SECONDS
        return token

    def _failure(self, errors: list[Json] | str, cost: Json) -> StoreError:
        listed: list[Json] = [{"message": errors}] if isinstance(errors, str) else errors
        codes = {(error.get("extensions") or {}).get("code") for error in listed}
        text = _("Shopify said: %(message)s") % {"message": self.line.quote(listed[0].get("message"))}
        if "THROTTLED" in codes:
            bucket = cost.get("throttleStatus")
            return Throttled(_seconds_until(bucket, cost["requestedQueryCost"]) if bucket else 2)
        if "MAX_COST_EXCEEDED" in codes:
            return TooCostly(text)
        # With a longer path, it is a field of the answer that was denied, after the operation itself ran.
        if codes & {"ACCESS_DENIED", "SHOP_INACTIVE"}:
            return Denied(text, never_ran=all(len(error.get("path") or ()) <= 1 for error in listed))
        return StoreError(text)


def order_gid(store_id: str) -> str:
    return f"gid://shopify/Order/{store_id}"


def _seconds_until(bucket: Json, points: float) -> float:
    return max(float(points) - float(bucket["currentlyAvailable"]), 0) / float(bucket["restoreRate"])


def _refusal(answer: Answer, credentials_statuses: tuple[int, ...] = (401,)) -> StoreError:
    if answer.status in credentials_statuses:
        return Denied(
            _(
                "Shopify refused the credentials. Check the client ID and secret, and that the app is"
                " installed on this store and belongs to the store's own organization."
            ),
            never_ran=True,
        )
    if answer.status == 404:
        return Denied(_("Shopify has no store at this address. It looks like https://NAME.myshopify.com."))
    if answer.status in (402, 403, 423):
        text = _("Shopify has frozen or locked this store, or denies the app access (status %(status)d).")
        return Denied(text % {"status": answer.status})
    return answer.unexpected()
