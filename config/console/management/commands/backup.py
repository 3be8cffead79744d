from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from config.console.backups.writing import backup_name, write_backup
from orders.shops.commands import Command as BaseCommand


class Command(BaseCommand):
    help = "Write every shop's data and the secret key to one file. The server can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", nargs="?", default=".", help="a new file, or a folder; default: this one")

    def prepare_database(self) -> None:
        """Never migrate first: the backup before an upgrade must be of the data as it was."""

    def handle(self, *args: Any, **options: Any) -> str:
        path = Path(options["path"])
        if path.is_dir() or options["path"].endswith("/"):
            path /= backup_name("countersign")
        write_backup(path)
        return str(path)
