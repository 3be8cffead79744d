"""Who is on a shop's staff, and in what role."""

from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from orders.shops import audit
from orders.shops.accounts import first_link, link_days, user_with_email
from orders.shops.actor import OWNERS, Actor, Role
from orders.shops.counters import within_rate
from orders.shops.errors import Conflict, Forbidden, NotFound, RateLimited
from orders.shops.mail import mail_refusals, send_shop_mail
from orders.shops.members import active_members
from orders.shops.models import Member, Shop, Token

INVITATIONS_PER_HOUR = 100


class LastOwner(Conflict):
    def __init__(self) -> None:
        super().__init__(_("A shop always needs an owner. Make someone else an owner first."))


def find_member(actor: Actor, member_id: int) -> Member:
    for member in active_members().filter(shop=actor.shop, pk=member_id):
        return member
    raise NotFound(_("There is no such member of staff."))


def add_member(*, actor: Actor, email: str, role: Role, limit_minor: int | None = None) -> Member:
    with transaction.atomic():
        _lock_staff(actor)
        user = user_with_email(email)
        if active_members().filter(shop=actor.shop, user=user).exists():
            raise Conflict(_("%(email)s is already on the staff.") % {"email": user.email})
        terms = _terms(role, limit_minor)
        member, _created = Member.objects.update_or_create(
            shop=actor.shop, user=user, defaults={"is_active": True, **terms}
        )
        audit.record("member.invited", actor=actor, target=member, currency=actor.shop.currency, **terms)
    return member


def send_invitation(*, actor: Actor, member: Member) -> None:
    actor.require_role(OWNERS)
    if not within_rate(f"invitations:{actor.shop.pk}", limit=INVITATIONS_PER_HOUR, seconds=3600):
        raise RateLimited(_("Too many invitations were sent in the last hour. Send this one again later."))
    with mail_refusals():
        send_shop_mail(
            actor.shop,
            [member.user.email],
            "console/email/invitation.txt",
            member=member,
            link=first_link(member.user),
            days=link_days(),
        )


def change_member(*, actor: Actor, member_id: int, role: Role, limit_minor: int | None = None) -> None:
    with transaction.atomic():
        _lock_staff(actor)
        member = find_member(actor, member_id)
        if role != Role.OWNER:
            _check_another_owner_remains(member)
        terms = _terms(role, limit_minor)
        Member.objects.filter(pk=member.pk).update(**terms)
        audit.record("member.changed", actor=actor, target=member, currency=actor.shop.currency, **terms)


def remove_member(*, actor: Actor, member_id: int) -> None:
    with transaction.atomic():
        _lock_staff(actor)
        member = find_member(actor, member_id)
        _check_another_owner_remains(member)
        Member.objects.filter(pk=member.pk).update(is_active=False)
        # Or inviting them again would bring their old tokens back to life.
        Token.objects.filter(member=member, revoked_at=None).update(revoked_at=timezone.now())
        audit.record("member.removed", actor=actor, target=member)


def _terms(role: Role, limit_minor: int | None) -> dict[str, Any]:
    return {"role": role, "limit_minor": limit_minor if role == Role.REVIEWER else None}


def _lock_staff(actor: Actor) -> None:
    """Changes take turns, or two owners could each remove the other."""
    actor.require_role(OWNERS)
    Shop.objects.select_for_update(no_key=True).get(pk=actor.shop.pk)
    if actor.member and not active_members().filter(pk=actor.member.pk, role=Role.OWNER).exists():
        raise Forbidden(_("You are no longer an owner of this shop."))


def _check_another_owner_remains(member: Member) -> None:
    others = active_members().filter(shop=member.shop, role=Role.OWNER).exclude(pk=member.pk)
    if member.role == Role.OWNER and not others.exists():
        raise LastOwner
