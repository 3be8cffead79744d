from collections.abc import Iterable
from email.utils import formataddr, parseaddr
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.template import Context, Engine
from django.utils import timezone, translation

from orders.shops.models import Shop


def send_shop_mail(shop: Shop, to: Iterable[str], template: str, **context: Any) -> None:
    """Send plain text in the shop's language. The template's first line is the subject."""
    with translation.override(shop.language), timezone.override(shop.zone):
        values = Context({"shop": shop, "site_url": settings.SITE_URL, **context}, autoescape=False)
        subject, _, body = Engine.get_default().get_template(template).render(values).strip().partition("\n")
    sender = formataddr((" ".join(shop.name.split()), parseaddr(settings.DEFAULT_FROM_EMAIL)[1]))
    for address in to:
        EmailMessage(" ".join(subject.split()), body.strip() + "\n", sender, [address]).send()
