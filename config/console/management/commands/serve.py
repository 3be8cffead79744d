from argparse import ArgumentParser
from typing import Any

from config.serving import run_server
from orders.shops.commands import Command as BaseCommand


class Command(BaseCommand):
    help = "Run the server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, **options: Any) -> None:
        run_server(options["host"], options["port"])
