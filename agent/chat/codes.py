"""Proving an email address with a code.

Asking for a code never looks the address up. The worker does, so neither the answer nor the time that it
takes can tell a customer's address from a stranger's.
"""

import logging
import re
import secrets
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext as _

from agent.chat.models import SignInCode
from orders.models import Customer, email_key
from orders.shops.background import wake
from orders.shops.encryption import seal, unseal
from orders.shops.errors import Invalid, RateLimited
from orders.shops.mail import send_shop_mail
from orders.shops.models import Shop

log = logging.getLogger(__name__)

DIGITS = 6
MAX_TRIES = 5
LIFETIME = timedelta(minutes=10)
RETRY_AFTER = timedelta(seconds=30)
DAY = timedelta(days=1)
# Counted in the database, since a restart must not hand out fresh guesses.
UNUSED_CODES = {timedelta(minutes=15): 4, DAY: 10}


def request_code(shop: Shop, email: str) -> None:
    from agent.chat.tasks import send_sign_in_codes  # That module runs this one.

    try:
        validate_email(email := email.strip())
    except ValidationError:
        raise Invalid(_("Enter an email address such as name@example.com.")) from None
    now, address = timezone.now(), _digest(shop, email)
    with transaction.atomic():
        # Without the lock, requests made together would each find room under the limit.
        Shop.objects.select_for_update(no_key=True).get(pk=shop.pk)
        earlier = list(SignInCode.objects.filter(address_digest=address).values_list("created_at", flat=True))
        if any(sum(at > now - period for at in earlier) >= most for period, most in UNUSED_CODES.items()):
            raise RateLimited(_("Too many codes have been asked for this address. Please try again later."))
        SignInCode.objects.create(shop=shop, address_digest=address, sealed_address=seal(email), due_at=now)
        wake(send_sign_in_codes)


def check_code(shop: Shop, email: str, code: str) -> Customer:
    """Any of the address's live codes will do, because emails can arrive out of order."""
    if not re.fullmatch(rf"[0-9]{{{DIGITS}}}", code := re.sub(r"[\s-]", "", code)):
        raise Invalid(_("The code has %(digits)d digits.") % {"digits": DIGITS})
    asked = SignInCode.objects.filter(address_digest=_digest(shop, email))
    with transaction.atomic():
        live = asked.filter(created_at__gt=timezone.now() - LIFETIME, tries__lt=MAX_TRIES)
        digests = dict(live.select_for_update().order_by("id").values_list("pk", "code_digest"))
        given = _digest(shop, email, code)
        if sum(constant_time_compare(given, digest) for digest in digests.values()):
            asked.delete()
            for customer in Customer.objects.with_email(email).filter(shop=shop):
                return customer
        asked.filter(pk__in=digests).update(tries=F("tries") + 1)
    if not digests:
        raise Invalid(_("That code has expired or was tried too often. Ask for a new one."))
    raise Invalid(_("That code is not right. Check it and try again."))


def send_due_codes() -> None:
    now = timezone.now()
    due = SignInCode.objects.filter(due_at__lte=now)
    for row in list(due.select_related("shop").order_by("id")[:100]):
        if not due.filter(pk=row.pk).update(due_at=timezone.now() + RETRY_AFTER):
            continue
        try:
            if row.created_at > now - LIFETIME:
                _send(row)
        except (OSError, ValueError) as error:
            log.error("A sign-in code could not be sent (%s). Check EMAIL_URL.", type(error).__name__)
        else:
            SignInCode.objects.filter(pk=row.pk).update(due_at=None, sealed_address="")


def forget_old_codes() -> None:
    SignInCode.objects.filter(created_at__lt=timezone.now() - DAY).delete()


def _send(row: SignInCode) -> None:
    for customer in Customer.objects.with_email(unseal(row.sealed_address)).filter(shop=row.shop):
        code = f"{secrets.randbelow(10**DIGITS):0{DIGITS}}"
        SignInCode.objects.filter(pk=row.pk).update(code_digest=_digest(row.shop, customer.email, code))
        # To the address on record, never to another spelling that happens to match it.
        send_shop_mail(
            row.shop, [customer.email], "chat/email/code.txt", code=code, minutes=LIFETIME.seconds // 60
        )


def _digest(shop: Shop, email: str, code: str = "") -> str:
    value = f"{shop.pk}:{code}:{email_key(email)}"
    return salted_hmac("countersign.sign-in", value, algorithm="sha256").hexdigest()
