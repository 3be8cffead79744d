"""A backup is one zip file: every table as of one moment, the secret key, and the translation catalogues."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Literal
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone
from pydantic import AwareDatetime, BaseModel

from config.console.backups.tables import Migration, applied_migrations, apps_after, dump_table, kept_models
from orders.shops.errors import Conflict, Invalid, NotFound
from orders.shops.models import Shop

MANIFEST = "countersign.json"


class Manifest(BaseModel):
    format: Literal[1] = 1
    taken_at: AwareDatetime
    secret_key: str
    migrations: list[Migration]
    rows: dict[str, int]


def table_entry(table: str) -> str:
    return f"tables/{table}.jsonl"


def backup_name(prefix: str) -> str:
    return f"{prefix}-{timezone.now():%Y%m%d-%H%M%S}.zip"


def has_shops() -> bool:
    if "shops_shop" not in connection.introspection.table_names():
        return False
    return Shop.objects.exists()


def write_backup(path: Path) -> Manifest:
    if not has_shops():
        # Most likely the wrong data folder, as under cron. An empty backup would hide that.
        raise NotFound(
            f"There is no shop to back up. Check COUNTERSIGN_HOME ({settings.HOME}) and DATABASE_URL."
        )
    if path.exists():
        raise Conflict(f"{path} exists already. Name a new file, or a folder.")
    try:
        # Readable by this user alone, and under its real name only once it is whole.
        file = NamedTemporaryFile(dir=path.parent, suffix=".partial", delete=False)  # noqa: SIM115
        try:
            with file:
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                    manifest = _fill(archive)
                file.flush()
                os.fsync(file.fileno())
            Path(file.name).replace(path)
        finally:
            Path(file.name).unlink(missing_ok=True)
    except OSError as error:
        raise Invalid(f"{path} could not be written: {error.strerror}.") from error
    return manifest


def _fill(archive: ZipFile) -> Manifest:
    taken_at, rows = timezone.now(), {}
    with _one_moment():
        migrations = applied_migrations()
        for model in kept_models(apps_after(migrations)):
            with archive.open(table_entry(model._meta.db_table), "w", force_zip64=True) as entry:
                rows[model._meta.db_table] = dump_table(model, entry)
    for catalogue in settings.HOME.glob("locale/*/LC_MESSAGES/django.[pm]o"):
        archive.write(catalogue, catalogue.relative_to(settings.HOME))
    manifest = Manifest(taken_at=taken_at, secret_key=settings.SECRET_KEY, migrations=migrations, rows=rows)
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


@contextmanager
def _one_moment() -> Iterator[None]:
    """Every read sees the same state, and no writer waits. `atomic` would take SQLite's write lock."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
        else:
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield
