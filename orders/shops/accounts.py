"""Staff logins. One login can be on the staff of several shops."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from orders.shops.background import wake
from orders.shops.errors import Invalid
from orders.shops.models import User
from orders.shops.tasks import send_password_link

MAX_EMAIL_LENGTH = 254


class StaffAccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def send_password_reset_mail(self, user: Any, email: str, context: dict[str, Any]) -> None:
        # In the background: a slow or failing mail server would show which addresses have a login.
        wake(send_password_link, user.pk, get_language())


def user_with_email(email: str) -> User:
    """The login for an address. A new one has no password until its holder sets one."""
    email = email.strip().lower()
    try:
        validate_email(email if len(email) <= MAX_EMAIL_LENGTH else "")
    except ValidationError:
        raise Invalid(_("“%(email)s” is not an email address.") % {"email": email[:80]}) from None
    return User.objects.get_or_create(email=email, defaults={"password": make_password(None)})[0]


def first_link(user: User) -> str:
    """Where to set a password or, for someone who has one, to sign in."""
    return settings.SITE_URL + reverse("account_login") if user.has_usable_password() else password_link(user)


def link_days() -> int:
    return int(settings.PASSWORD_RESET_TIMEOUT // 86_400)


def password_link(user: User) -> str:
    """Sets the password once, and stops working as soon as the password changes.

    Only the operator and the address's own mailbox may see it. Shown to a shop's owner, it would let them
    claim an address that is, or later becomes, on another shop's staff.
    """
    from allauth.account.forms import default_token_generator
    from allauth.account.utils import user_pk_to_url_str

    key = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return settings.SITE_URL + reverse("account_reset_password_from_key", kwargs=key)
