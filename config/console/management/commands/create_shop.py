from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from approvals.connections import use_sandbox
from orders.shops.accounts import first_link, link_days
from orders.shops.commands import Command as BaseCommand
from orders.shops.setup import create_shop


class Command(BaseCommand):
    help = "Create a shop and its owner, and print a link to set the password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="the short name in the chat's address, such as my-shop")
        parser.add_argument("--owner", required=True, metavar="EMAIL")
        parser.add_argument("--name", default="", help="the name that customers see")
        parser.add_argument("--currency", default="USD", help="default: USD")
        parser.add_argument("--timezone", default="UTC", help="such as Europe/London; default: UTC")
        parser.add_argument("--language", default="en", help="such as en-GB or de; default: en")
        parser.add_argument("--gateway", choices=["manual", "sandbox"], default="manual")

    def handle(self, *args: Any, **options: Any) -> None:
        with transaction.atomic():
            owner = create_shop(
                options["slug"],
                owner_email=options["owner"],
                name=options["name"],
                currency=options["currency"],
                timezone=options["timezone"],
                language=options["language"],
            )
            shop = owner.shop
            if options["gateway"] == "sandbox":
                use_sandbox(shop)
        self.stdout.write(f"Created {shop.name} ({shop.slug}), in {shop.currency} and {shop.timezone}.")
        if owner.user.has_usable_password():
            self.stdout.write(f"{owner} already has a password. Sign in and choose the shop:")
        else:
            days = link_days()
            self.stdout.write(
                f"Run “countersign serve”, then set the password for {owner} within {days} days:"
            )
        self.stdout.write(first_link(owner.user))
