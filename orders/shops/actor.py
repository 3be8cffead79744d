from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.shops.errors import Forbidden

if TYPE_CHECKING:
    from orders.shops.models import Member, Shop


class ActorKind(models.TextChoices):
    VISITOR = "visitor", gettext_lazy("Visitor")
    CUSTOMER = "customer", gettext_lazy("Customer")
    STAFF = "staff", gettext_lazy("Staff")
    SYSTEM = "system", gettext_lazy("Countersign")


class Role(models.TextChoices):
    SUPPORT = "support", gettext_lazy("Support")
    REVIEWER = "reviewer", gettext_lazy("Reviewer")
    OWNER = "owner", gettext_lazy("Owner")


class Scope(models.TextChoices):
    REVIEW = "review", gettext_lazy("Approve and reject refunds")
    IMPORT = "import", gettext_lazy("Add and update orders")


ALL_STAFF = frozenset(Role)
REVIEWERS = frozenset({Role.REVIEWER, Role.OWNER})
OWNERS = frozenset({Role.OWNER})
SCOPE_ROLES = {Scope.REVIEW: REVIEWERS, Scope.IMPORT: OWNERS}


@dataclass(frozen=True, slots=True)
class Actor:
    """Who is acting. Only the server builds one, and never from a tool's arguments."""

    shop: "Shop"
    kind: ActorKind
    customer_id: int | None = None
    member: "Member | None" = None
    visitor_id: int | None = None
    scopes: frozenset[str] = frozenset()

    @classmethod
    def for_customer(cls, shop: "Shop", customer_id: int) -> Self:
        return cls(shop, ActorKind.CUSTOMER, customer_id=customer_id)

    @classmethod
    def for_visitor(cls, shop: "Shop", visitor_id: int) -> Self:
        """Someone who has not proved an email. The id is that of their token."""
        return cls(shop, ActorKind.VISITOR, visitor_id=visitor_id)

    @classmethod
    def for_member(cls, member: "Member", scopes: frozenset[str] = frozenset(Scope)) -> Self:
        return cls(member.shop, ActorKind.STAFF, member=member, scopes=scopes)

    @classmethod
    def system(cls, shop: "Shop") -> Self:
        """The policy, a background task, or the operator at the command line."""
        return cls(shop, ActorKind.SYSTEM)

    @property
    def key(self) -> str:
        """Names this actor within the shop, for counters and idempotency keys."""
        own_id = self.member.pk if self.member else self.customer_id or self.visitor_id or 0
        return f"{self.kind}:{own_id}"

    @property
    def sees_whole_shop(self) -> bool:
        return self.kind in (ActorKind.STAFF, ActorKind.SYSTEM)

    def has_role(self, roles: frozenset[Role]) -> bool:
        return self.kind == ActorKind.SYSTEM or (self.member is not None and self.member.role in roles)

    def require_role(self, roles: frozenset[Role]) -> None:
        if not self.has_role(roles):
            names = ", ".join(sorted(str(role.label).lower() for role in roles))
            raise Forbidden(_("This needs one of these staff roles: %(roles)s.") % {"roles": names})

    def require_scope(self, scope: Scope) -> None:
        """A scope narrows a token. It never grants what the member's role does not."""
        self.require_role(SCOPE_ROLES[scope])
        if self.kind != ActorKind.SYSTEM and scope not in self.scopes:
            raise Forbidden(_("This token lacks the “%(scope)s” scope.") % {"scope": scope.value})
