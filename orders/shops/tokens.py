import hashlib
import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from orders.shops.actor import Actor, Scope
from orders.shops.errors import NotSignedIn
from orders.shops.members import active_members
from orders.shops.models import Member, Shop, Token


def token_digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue_token(
    shop: Shop,
    *,
    member: Member | None = None,
    customer_id: int | None = None,
    scopes: Iterable[Scope] = (),
    name: str = "",
    chat_session: timedelta | None = None,
) -> tuple[Token, str]:
    """Return the row and the secret, which cannot be read again. `chat_session` is a sign-in's lifetime."""
    secret = f"cst_{secrets.token_urlsafe(32)}"
    token = Token.objects.create(
        shop=shop,
        member=member,
        customer_id=customer_id,
        digest=token_digest(secret),
        scopes=sorted(scopes),
        name=name,
        is_chat_session=chat_session is not None,
        expires_at=timezone.now() + chat_session if chat_session else None,
    )
    return token, secret


def token_actor(secret: str) -> Actor:
    token = next(iter(Token.objects.select_related("shop").filter(digest=token_digest(secret))), None)
    if token and not token.revoked_at and not (token.expires_at and token.expires_at <= timezone.now()):
        if token.customer_id:
            return Actor.for_customer(token.shop, token.customer_id)
        if not token.member_id:
            return Actor.for_visitor(token.shop, token.pk)
        if member := active_members().filter(pk=token.member_id).first():
            return Actor.for_member(member, frozenset(token.scopes))
    raise NotSignedIn(_("The token is unknown, expired or revoked."))
