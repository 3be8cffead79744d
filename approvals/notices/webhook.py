"""The optional webhook for staff notices, in the format of Slack's incoming webhooks."""

from html import escape

from django.db import transaction

from approvals.connections import check_address
from approvals.gateways.base import TIMEOUT_SECONDS
from approvals.notices.models import NoticeWebhook
from orders.shops import audit
from orders.shops.actor import Actor
from orders.shops.encryption import seal, unseal
from orders.shops.errors import Invalid, Refusal
from orders.shops.models import Shop
from orders.shops.tls import trusted_certificates


class WebhookFailed(Refusal):
    """Its text never holds the address, which is a secret."""

    status = 502


def set_webhook(shop: Shop, url: str) -> None:
    """For the operator alone. The address is kept only if it takes a test message."""
    try:
        check_address(url)
    except Invalid:  # Its words are about an option of the connect command.
        raise Invalid(
            "The address must be a full URL that uses https, with no user name or password."
        ) from None
    post_lines(url, [f"Refund notices for {shop.name} will appear here."])
    with transaction.atomic():
        NoticeWebhook.objects.update_or_create(shop=shop, defaults={"sealed_url": seal(url)})
        audit.record("notice_webhook.set", actor=Actor.system(shop))


def remove_webhook(shop: Shop) -> None:
    with transaction.atomic():
        if NoticeWebhook.objects.filter(shop=shop).delete()[0]:
            audit.record("notice_webhook.removed", actor=Actor.system(shop))


def webhook_url(shop: Shop) -> str:
    webhook = NoticeWebhook.objects.filter(shop=shop).first()
    return str(unseal(webhook.sealed_url)) if webhook else ""


def post_lines(url: str, lines: list[str]) -> None:
    import httpx2

    # Slack reads <…> as a mention or a disguised link, and asks for just &, < and > to be escaped.
    body = {"text": escape("\n".join(lines), quote=False), "mrkdwn": False, "unfurl_links": False}
    try:
        with httpx2.stream(
            "POST", url, json=body, timeout=TIMEOUT_SECONDS, verify=trusted_certificates()
        ) as response:
            if not response.is_success:
                raise WebhookFailed(f"The webhook answered with status {response.status_code}.")
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise WebhookFailed(f"The webhook gave no answer ({type(error).__name__}).") from None
