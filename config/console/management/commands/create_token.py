from argparse import ArgumentParser
from typing import Any

from orders.models import Customer
from orders.shops.actor import Actor, Scope
from orders.shops.commands import Command as BaseCommand
from orders.shops.commands import shop_named
from orders.shops.errors import NotFound
from orders.shops.members import active_members
from orders.shops.text import storable
from orders.shops.tokens import create_token


class Command(BaseCommand):
    help = "Print a new API token. It reads, chats and requests refunds, and does more only by scope."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--shop", required=True, metavar="SLUG", type=storable)
        holder = parser.add_mutually_exclusive_group(required=True)
        holder.add_argument("--customer", metavar="EMAIL", type=storable)
        holder.add_argument("--staff", metavar="EMAIL", type=storable)
        parser.add_argument("--scope", action="append", choices=Scope.values, default=[])

    def handle(self, *args: Any, **options: Any) -> str:
        shop = shop_named(options["shop"])
        operator = Actor.system(shop)
        if (email := options["staff"]) is not None:
            member = active_members().filter(shop=shop, user__email=email.strip().lower()).first()
            if member is None:
                raise NotFound(f"“{email}” is not on the staff of {shop.slug}.")
            holder = Actor.for_member(member)
        else:
            customer = Customer.objects.visible_to(operator).with_email(options["customer"]).first()
            if customer is None:
                raise NotFound(
                    f"{shop.slug} has no customer “{options['customer']}”. Import their orders first."
                )
            holder = Actor.for_customer(shop, customer.pk)
        return create_token(actor=operator, holder=holder, scopes=map(Scope, options["scope"]))[1]
