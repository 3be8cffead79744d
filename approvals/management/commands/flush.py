from typing import Any

from django.core.management.commands import flush
from django.db import connections, transaction

from approvals.guards import create_guards, drop_guards


class Command(flush.Command):
    """Django empties SQLite row by row, which the guards on the money tables would refuse."""

    def handle(self, **options: Any) -> None:
        connection = connections[options["database"]]
        with transaction.atomic(connection.alias), connection.cursor() as cursor:
            for statement in drop_guards(connection.vendor):
                cursor.execute(statement)
            super().handle(**options)
            for statement in drop_guards(connection.vendor) + create_guards(connection.vendor):
                cursor.execute(statement)
