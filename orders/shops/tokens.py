import hashlib
import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from orders.shops import audit
from orders.shops.actor import OWNERS, SCOPE_ROLES, Actor, Scope
from orders.shops.errors import Forbidden, Invalid, NotFound, NotSignedIn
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


def create_token(
    *, actor: Actor, holder: Actor, scopes: Iterable[Scope] = (), name: str = ""
) -> tuple[Token, str]:
    """An API token. Staff make their own: one in a colleague's name would act, and be audited, as them."""
    scopes = set(scopes)
    if holder.shop.pk != actor.shop.pk or (actor.member and holder.member not in (None, actor.member)):
        raise Forbidden(_("Staff make their own tokens."))
    if holder.member is None or actor.member is None:
        actor.require_role(OWNERS)
    for scope in scopes:
        if not holder.has_role(SCOPE_ROLES[scope]):
            roles = ", ".join(sorted(str(role.label).lower() for role in SCOPE_ROLES[scope]))
            raise Invalid(
                _("The “%(scope)s” scope is for these staff roles: %(roles)s.")
                % {"scope": scope.value, "roles": roles}
            )
    with transaction.atomic():
        token, secret = issue_token(
            actor.shop, member=holder.member, customer_id=holder.customer_id, scopes=scopes, name=name
        )
        audit.record("token.created", actor=actor, target=token, holder=holder.key, scopes=token.scopes)
    return token, secret


def managed_tokens(actor: Actor) -> QuerySet[Token]:
    """The API tokens in use that the actor may revoke: their own or, for an owner, the whole shop's."""
    tokens = Token.objects.visible_to(actor).filter(is_chat_session=False, revoked_at=None)
    return tokens if actor.has_role(OWNERS) else tokens.filter(member=actor.member)


def revoke_token(*, actor: Actor, token_id: int) -> None:
    with transaction.atomic():
        token = managed_tokens(actor).select_for_update().filter(pk=token_id).first()
        if token is None:
            raise NotFound(_("There is no such token."))
        token.revoked_at = timezone.now()
        token.save(update_fields=["revoked_at"])
        audit.record("token.revoked", actor=actor, target=token)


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
