from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import DatabaseError

from config.console.backups.restoring import read_manifest, restore_backup
from config.console.backups.writing import backup_name, has_shops, write_backup
from config.occupancy import occupying
from orders.shops.commands import Command as BaseCommand
from orders.shops.errors import Conflict


class Command(BaseCommand):
    help = (
        "Restore a backup, into SQLite or PostgreSQL. Stop the server first. Payouts are paused afterwards."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--replace", action="store_true", help="back up the shops here, then replace them"
        )

    def prepare_database(self) -> None:
        try:
            has_shops()
        except DatabaseError as error:
            raise Conflict(
                f"The database here cannot be read ({error}). If it is damaged, restore into an empty one: "
                "name a new COUNTERSIGN_HOME or DATABASE_URL."
            ) from error

    @occupying(alone=True)
    def handle(self, *args: Any, **options: Any) -> None:
        manifest = read_manifest(options["file"])
        if has_shops():
            if not options["replace"]:
                raise Conflict(
                    "There are shops here already. Add --replace to back them up and replace them."
                )
            write_backup(replaced := settings.HOME / backup_name("before-restore"))
            self.stdout.write(f"What was here is in {replaced}")
        restore_backup(options["file"], manifest)
        self.stdout.write(
            f"Restored the backup of {manifest.taken_at:%Y-%m-%d %H:%M} UTC. Start the server again.\n"
            "Payouts and automatic approval are paused until each shop's owner signs in "
            "and checks what was paid since."
        )
