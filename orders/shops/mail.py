import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from email.utils import formataddr, parseaddr
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.template import Context, Engine
from django.utils import timezone, translation

from orders.shops.errors import ServiceDown
from orders.shops.models import Shop

logger = logging.getLogger(__name__)


@contextmanager
def mail_refusals() -> Iterator[None]:
    """For mail that someone is waiting on: tell them when the mail server will not take it."""
    try:
        yield
    except OSError as error:
        logger.exception("An email could not be sent.")
        raise ServiceDown(
            translation.gettext("The email could not be sent (%(cause)s). Check EMAIL_URL on the server.")
            % {"cause": type(error).__name__}
        ) from error


def send_shop_mail(shop: Shop, to: Iterable[str], template: str, **context: Any) -> None:
    """Send plain text in the shop's language. The template's first line is the subject."""
    with translation.override(shop.language), timezone.override(shop.zone):
        values = Context({"shop": shop, "site_url": settings.SITE_URL, **context}, autoescape=False)
        subject, _, body = Engine.get_default().get_template(template).render(values).strip().partition("\n")
    sender = formataddr((" ".join(shop.name.split()), parseaddr(settings.DEFAULT_FROM_EMAIL)[1]))
    for address in to:
        EmailMessage(" ".join(subject.split()), body.strip() + "\n", sender, [address]).send()
