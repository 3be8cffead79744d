"""Views and triggers, which cannot live in migrations.

A view blocks changes to the tables beneath it, and SQLite silently drops a table's triggers when a migration
rebuilds it. So both are removed before a migration and installed after it.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.apps import AppConfig
from django.db import connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models.signals import post_migrate, pre_migrate

Statements = Callable[[str], Sequence[str]]


_installed: list[tuple[Statements, Statements]] = []


def keep_installed(app: AppConfig, *, create: Statements, drop: Statements) -> None:
    """Both functions take the database vendor. What `drop` gives must work when there is nothing to drop."""

    def remove(using: str, plan: Sequence[Any] = (), **kwargs: Any) -> None:
        if plan:
            _execute(using, drop)

    def install(using: str, **kwargs: Any) -> None:
        if not has_pending_migrations(using):
            _execute(using, drop, create)

    _installed.append((create, drop))
    pre_migrate.connect(remove, sender=app, weak=False)
    post_migrate.connect(install, sender=app, weak=False)


@contextmanager
def uninstalled(using: str = "default") -> Iterator[None]:
    """For emptying or refilling the whole database. It is one transaction, so the guards are never lost."""
    with transaction.atomic(using):
        _execute(using, *(drop for _create, drop in _installed))
        yield
        if connections[using].vendor == "postgresql":
            connections[using].check_constraints()  # A table with checks still deferred cannot be altered.
        _execute(using, *(step for create, drop in _installed for step in (drop, create)))


def _execute(using: str, *steps: Statements) -> None:
    with transaction.atomic(using), connections[using].cursor() as cursor:
        for step in steps:
            for statement in step(connections[using].vendor):
                cursor.execute(statement)


def has_pending_migrations(using: str = "default") -> bool:
    executor = MigrationExecutor(connections[using])
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
