import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from approvals.notices.webhook import remove_webhook, set_webhook
from orders.shops.commands import Command as BaseCommand
from orders.shops.commands import shop_named


class Command(BaseCommand):
    help = (
        "Post a shop's staff notices to a Slack-style incoming webhook too. "
        "Its address is a secret, so it is prompted for, or read from standard input."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--remove", action="store_true", help="stop posting")

    def handle(self, *args: Any, **options: Any) -> None:
        shop = shop_named(options["slug"])
        if options["remove"]:
            remove_webhook(shop)
            self.stdout.write(f"Notices for {shop.name} go by email only.")
            return
        url = getpass("Webhook address: ") if sys.stdin.isatty() else sys.stdin.readline()
        set_webhook(shop, url.strip())
        self.stdout.write(f"A test message was posted. Notices for {shop.name} now go there too.")
