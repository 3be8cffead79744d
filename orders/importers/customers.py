"""Whose each order is. People are matched by email, else by the shop's own id, and never by name."""

import re
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from operator import attrgetter
from typing import Protocol

from django.db.models import OuterRef, ProtectedError, QuerySet, Subquery
from django.utils.translation import gettext as _

from orders.importers import bulk
from orders.importers.records import OrderRecord
from orders.importers.report import Report
from orders.models import Customer, ErasedIdentity, Order, email_key
from orders.shops.models import Shop
from orders.shops.text import fold

# Ids that we make up from an order's number: for someone known by email alone, and for someone known by
# neither, whose row only carries the name and region of that one order.
BUYER, GUEST = "buyer-", "guest-"
_NO_ID = re.compile(r"0*(\.0+)?|-+|n/?a|null|none|nan|guest|unknown|anonymous|-1")
COLUMNS = ("code", "code_key", "name", "name_key", "email", "email_key", "region", "region_key")


@dataclass(slots=True, eq=False)
class Person:
    """A customer's row, lighter than the model."""

    id: int = 0
    code: str = ""
    code_key: str = ""
    name: str = ""
    name_key: str = ""
    email: str = ""
    email_key: str = ""
    region: str = ""
    region_key: str = ""
    erased_at: object = None

    @property
    def is_guest(self) -> bool:
        return not self.email_key and self.code.startswith(GUEST)


class Ownership(Protocol):
    customer_id: int | None
    customer_is_pinned: bool


def usable_email(email: str | None) -> str:
    key = email_key(email) if email else ""
    return key if "@" in key[1:-1] else ""


def identity_of(record: OrderRecord) -> tuple[str, str]:
    """The keys of the email and the id. A filler such as "n/a" or 0 would make strangers one customer."""
    code = fold(record.customer_code) if record.customer_code else ""
    return usable_email(record.email), "" if not code or _NO_ID.fullmatch(code) else code


class People:
    """The customers of one batch. They are locked before its orders, as they are for a refund."""

    def __init__(self, shop: Shop, identities: Sequence[tuple[str, str]], owner_ids: Iterable[int]) -> None:
        self.shop = shop
        self.by_id: dict[int, Person] = {}
        self.by_email: dict[str, Person] = {}
        self.by_code: dict[str, Person] = {}
        self.added: list[Person] = []
        self.changed: set[Person] = set()
        self.replaced_guests: list[int] = []
        self.contested: set[str] = set()  # orders that a record gives to someone else
        # The date, number and record of each one's newest order in this batch.
        self.newest: dict[Person, tuple[date, str, OrderRecord]] = {}
        emails, codes = (
            {email for email, _code in identities} - {""},
            {code for _email, code in identities} - {""},
        )
        self.customers = Customer.objects.filter(shop=shop)
        self._load(self.customers.filter(email_key__in=bulk.among(emails)).exclude(email_key=""))
        self._load(self.customers.filter(code_key__in=bulk.among(codes - self.by_code.keys())))
        # Read after the locks, so that an erasure either shows here or waits for this batch.
        self.erased = self._erased(emails - self.by_email.keys(), codes)
        self.load_ids({*owner_ids, *self.erased.values()})

    def load_ids(self, ids: set[int]) -> None:
        self._load(Customer.objects.filter(pk__in=bulk.among(ids - self.by_id.keys())))

    def _load(self, customers: QuerySet[Customer]) -> None:
        for row in customers.select_for_update(no_key=True).values_list("id", *COLUMNS, "erased_at"):
            person = self.by_id[row[0]] = Person(*row)
            self.by_code[person.code_key] = person
            if person.email_key:
                self.by_email[person.email_key] = person

    def _erased(self, emails: set[str], codes: set[str]) -> dict[tuple[str, str], int]:
        identities = ErasedIdentity.objects.filter(shop=self.shop)
        if not identities.exists():
            return {}
        digests = {ErasedIdentity.digest_of(email=email): (email, "") for email in emails}
        digests |= {ErasedIdentity.digest_of(code=code): ("", code) for code in codes}
        found = identities.filter(digest__in=bulk.among(digests)).values_list("digest", "customer_id")
        return {digests[digest]: customer_id for digest, customer_id in found}

    def owner_of(
        self,
        record: OrderRecord,
        key: str,
        identity: tuple[str, str],
        order: Ownership | None,
        report: Report,
    ) -> Person | None:
        current = self.by_id[order.customer_id] if order and order.customer_id else None
        if (order and order.customer_is_pinned) or (current and current.erased_at):
            return current
        email, code = identity
        person = self._find(email, code) if email or code else current
        if current and person is not current:
            if current.is_guest:
                self.replaced_guests.append(current.id)
            else:
                self.contested.add(key)
                report.add_conflict(
                    record.number,
                    _("It belongs to another customer here, and stays theirs. Staff can set its email."),
                )
                return current
        if person is None:
            if not (email or code or record.customer_name or record.region):
                return None
            person = Person(code=(BUYER if email else GUEST) + record.number)
            self.added.append(person)
        if not person.erased_at:
            self._describe(person, record, key, email, code)
        return person

    def _find(self, email: str, code: str) -> Person | None:
        if person := self.by_email.get(email):
            return person
        if self.erased and (erased_id := self.erased.get((email, "")) or self.erased.get(("", code))):
            return self.by_id[erased_id]
        person = self.by_code.get(code)
        # The same id under another email may be another person, who must not see these orders.
        return None if person and email and person.email_key else person

    def _describe(self, person: Person, record: OrderRecord, key: str, email: str, code: str) -> None:
        if email and not person.email_key:
            person.email, person.email_key = (record.email or "").strip(), email
            self.by_email[email] = person
            self.changed.add(person)
        if code and code not in self.by_code and person.code.startswith((BUYER, GUEST)):
            person.code, person.code_key = (record.customer_code or "").strip(), code
            self.by_code[code] = person
            self.changed.add(person)
        if record.customer_name and not person.name:
            person.name = record.customer_name
            self.changed.add(person)
        if record.region and not person.region:
            person.region = record.region
            self.changed.add(person)
        newest = self.newest.get(person)
        if newest is None or (record.date, key) > newest[:2]:
            self.newest[person] = (record.date, key, record)

    def was_changed_by(self, record: OrderRecord, person: Person | None) -> bool:
        return person in self.changed and person in self.newest and self.newest[person][2] is record

    def save(self) -> None:
        self._follow_newest_orders()
        self._name_the_unnumbered()
        for person in self.changed.union(self.added):
            person.name_key, person.region_key = fold(person.name), fold(person.region)
        bulk.update(Customer, COLUMNS, [person for person in self.changed if person.id])
        for person, pk in zip(self.added, bulk.reserve_ids(Customer, len(self.added)), strict=True):
            person.id = pk
        values, shop_id = attrgetter("id", *COLUMNS), self.shop.pk
        bulk.insert(
            Customer, ("shop_id", "id", *COLUMNS), [(shop_id, *values(person)) for person in self.added]
        )

    def _follow_newest_orders(self) -> None:
        """People move and marry. Their newest order decides, in whatever order the files come."""
        differing = [
            person
            for person, (_date, _key, record) in self.newest.items()
            if (record.customer_name or person.name) != person.name
            or (record.region or person.region) != person.region
        ]
        orders = Order.objects.filter(customer=OuterRef("pk")).order_by("-date", "-number_key")
        stored = Customer.objects.filter(pk__in=[person.id for person in differing if person.id]).values_list(
            "pk", Subquery(orders.values("date")[:1]), Subquery(orders.values("number_key")[:1])
        )
        latest = {pk: (day, key) for pk, day, key in stored if day} if differing else {}
        for person in differing:
            day, key, record = self.newest[person]
            if (day, key) >= latest.get(person.id, (day, key)):
                person.name, person.region = (
                    record.customer_name or person.name,
                    record.region or person.region,
                )
                self.changed.add(person)

    def _name_the_unnumbered(self) -> None:
        unnumbered = {fold(person.code): person for person in self.added if not person.code_key}
        taken = set(
            self.customers.filter(code_key__in=bulk.among(unnumbered)).values_list("code_key", flat=True)
        )
        for key, person in unnumbered.items():
            if key in taken or key in self.by_code:
                person.code += f"-{secrets.token_hex(4)}"
            person.code_key = fold(person.code)

    def remove_replaced_guests(self) -> None:
        """Their orders now have real customers. A name left behind would outlive that customer's erasure."""
        if not self.replaced_guests:
            return
        guests = Customer.objects.filter(pk__in=self.replaced_guests, orders=None)
        try:
            guests.delete()
        except ProtectedError:
            guests.update(name="", name_key="", region="", region_key="")
