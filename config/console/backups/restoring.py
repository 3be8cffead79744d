"""Restoring is one transaction: a damaged file or a killed process leaves the database as it was."""

import os
import re
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from config.console.backups.tables import apps_after, kept_models, load_table
from config.console.backups.writing import MANIFEST, Manifest, table_entry
from orders.shops import audit
from orders.shops.actor import Actor
from orders.shops.errors import Conflict, Invalid
from orders.shops.models import Shop
from orders.shops.schema import uninstalled

CATALOGUE = re.compile(r"locale/\w+/LC_MESSAGES/django\.[pm]o")
DAMAGE = (BadZipFile, EOFError, KeyError, ValueError, zlib.error)


def read_manifest(path: Path) -> Manifest:
    """Also checks that this installation can take the backup."""
    try:
        with ZipFile(path) as archive:
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
    except OSError as error:
        raise Invalid(f"{path} could not be read: {error.strerror}.") from error
    except DAMAGE:
        raise Invalid(f"{path} is not a Countersign backup, or is not whole.") from None
    if set(manifest.migrations) - MigrationExecutor(connection).loader.graph.nodes.keys():
        raise Conflict("This backup was made by a newer Countersign. Upgrade, then restore it.")
    if os.environ.get("COUNTERSIGN_SECRET_KEY", "") not in ("", manifest.secret_key):
        raise Conflict(
            "COUNTERSIGN_SECRET_KEY is not this backup's key, so its credentials could not be read. "
            f"Unset it, or set it to the key in the backup's {MANIFEST}."
        )
    return manifest


def restore_backup(path: Path, manifest: Manifest) -> None:
    try:
        # SQLite cannot change its tables in a transaction that began with foreign keys on.
        with ZipFile(path) as archive, connection.constraint_checks_disabled(), transaction.atomic():
            catalogues = {
                name: archive.read(name) for name in archive.namelist() if CATALOGUE.fullmatch(name)
            }
            with uninstalled():
                _rebuild_tables(manifest)
                _load_tables(archive, manifest)
                call_command("migrate", verbosity=0, skip_checks=True)
            _pause_payouts(manifest)
            for name, content in {**catalogues, "secret_key": manifest.secret_key.encode()}.items():
                _replace_file(settings.HOME / name, content)
    except (*DAMAGE, DatabaseError) as error:
        raise Invalid(f"{path} could not be restored, and nothing was changed: {error}") from error


def _rebuild_tables(manifest: Manifest) -> None:
    ours = connection.introspection.django_table_names(only_existing=True, include_views=False)
    cascade = "CASCADE" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        for table in [*ours, "django_migrations"]:
            cursor.execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)} {cascade}")
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    in_order = dict.fromkeys(step for target in manifest.migrations for step in graph.forwards_plan(target))
    executor.migrate(None, plan=[(graph.nodes[step], False) for step in in_order])


def _load_tables(archive: ZipFile, manifest: Manifest) -> None:
    models = kept_models(apps_after(manifest.migrations))
    for model in models:
        table = model._meta.db_table
        with archive.open(table_entry(table)) as lines:
            if load_table(model, lines) != manifest.rows[table]:
                raise ValueError(f"rows of {table} are missing")
    connection.check_constraints()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def _pause_payouts(manifest: Manifest) -> None:
    # Dated from the backup, which is the moment from which the owner has to check.
    Shop.objects.filter(payouts_paused_at=None).update(payouts_paused_at=manifest.taken_at)
    for shop in Shop.objects.all():
        audit.record("backup.restored", actor=Actor.system(shop), taken_at=manifest.taken_at.isoformat())


def _replace_file(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    new = path.with_suffix(".new")
    new.touch(mode=0o600)
    new.write_bytes(content)
    new.replace(path)
