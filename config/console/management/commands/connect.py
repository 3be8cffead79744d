import json
import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from approvals.connections import check_address, connect_gateway
from approvals.gateways import GATEWAYS, MANUAL, SANDBOX, gateway_class, gateway_for
from approvals.terms import current_gateway
from orders.shops.actor import Actor
from orders.shops.commands import Command as BaseCommand
from orders.shops.commands import shop_named
from orders.shops.errors import Invalid


class Command(BaseCommand):
    help = (
        "Choose how a shop's refunds are paid. Secrets are prompted for,"
        " or read as one JSON object from standard input."
    )
    stealth_options = ("stdin",)

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("kind", choices=[MANUAL, *GATEWAYS])
        parser.add_argument("--url", default="", help="The address of the webhook or the store.")
        for kind in GATEWAYS:
            for flag, meaning in gateway_class(kind).flags.items():
                parser.add_argument(_switch(flag), action="store_true", help=f"For {kind}. {meaning}")

    def handle(self, *args: Any, slug: str, kind: str, url: str, **options: Any) -> None:
        shop, gateway = shop_named(slug), None if kind == MANUAL else gateway_class(kind)
        flags = gateway.flags if gateway else {}
        for other in map(gateway_class, GATEWAYS):
            for flag in other.flags.keys() - flags.keys():
                if options[flag]:
                    raise Invalid(f"{_switch(flag)} does not apply to {kind}.")
        if url and kind in (MANUAL, SANDBOX):
            raise Invalid(f"--url does not apply to {kind}.")
        if url or (gateway and gateway.needs_url):
            check_address(url)  # before anyone types a secret

        before = current_gateway(shop.pk)
        connection = connect_gateway(
            actor=Actor.system(shop),
            kind=kind,
            url=url,
            secrets=_read_secrets(gateway.secret_names, options.get("stdin", sys.stdin)) if gateway else {},
            options={flag: options[flag] for flag in flags},
        )
        if before and before.kind == SANDBOX != kind:
            self.stdout.write("The sandbox's payments are voided. Import or sync your orders again.")
        if not connection:
            self.stdout.write(f"Staff of {shop} now pay refunds by hand.")
            return
        connected = gateway_for(connection)
        self.stdout.write(
            f"{shop} now pays refunds through {connected.label}. {connected.next_steps()}".strip()
        )


def _switch(flag: str) -> str:
    return f"--{flag.replace('_', '-')}"


def _read_secrets(names: tuple[str, ...], stdin: Any) -> dict[str, str]:
    if not names or stdin.isatty():
        return {name: getpass(f"{name}: ").strip() for name in names}
    try:
        given = json.loads(stdin.read())
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict) or not all(isinstance(value, str) for value in given.values()):
        example = json.dumps(dict.fromkeys(names, "..."))
        raise Invalid(f"Standard input must be one JSON object, like {example}")
    return {name: value.strip() for name, value in given.items()}
