from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from orders.importers.batches import process_to_itself
from orders.importers.jobs import run_claimed


class Command(BaseCommand):
    help = "Used by the server, to work on a large upload in a process of its own."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("upload")
        parser.add_argument("turn", type=int)

    def handle(self, *args: Any, **options: Any) -> None:
        with process_to_itself():
            run_claimed(options["upload"], options["turn"])
