"""Reads under a time limit, from one snapshot of the database."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError, connection, transaction
from django.utils.translation import gettext as _

from orders.shops.errors import Invalid

# SQLite asks Python whether to go on after this many steps, which is about every 10 ms.
STEPS_BETWEEN_CHECKS = 500_000


class TooSlow(Invalid):
    def __init__(self, seconds: float) -> None:
        super().__init__(
            _("The query was stopped after %(seconds)g seconds. Narrow it, for example to a range of dates.")
            % {"seconds": seconds}
        )


@contextmanager
def timed_snapshot(seconds: float) -> Iterator[None]:
    deadline = time.monotonic() + seconds
    try:
        with _on_sqlite(deadline) if connection.vendor == "sqlite" else _on_postgresql(seconds):
            yield
    except OperationalError as error:
        if time.monotonic() < deadline:
            raise
        raise TooSlow(seconds) from error


@contextmanager
def _on_sqlite(deadline: float) -> Iterator[None]:
    connection.ensure_connection()
    database = connection.connection
    # Not `atomic`, which takes the write lock. A savepoint opens a transaction that only reads.
    database.execute("SAVEPOINT reading")
    database.set_progress_handler(lambda: time.monotonic() > deadline, STEPS_BETWEEN_CHECKS)
    try:
        yield
    finally:
        database.set_progress_handler(None, 0)
        if database.in_transaction:
            database.execute("RELEASE reading")


@contextmanager
def _on_postgresql(seconds: float) -> Iterator[None]:
    snapshot = "" if connection.in_atomic_block else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; "
    with transaction.atomic(), connection.cursor() as cursor:
        # Compiling these queries takes longer than it saves.
        cursor.execute(
            f"{snapshot}SET LOCAL statement_timeout = %s; SET LOCAL jit = off; SET LOCAL work_mem = '32MB'",
            [int(seconds * 1000) + 1],
        )
        yield
        transaction.set_rollback(True)  # Ends the settings, even inside a caller's transaction.
