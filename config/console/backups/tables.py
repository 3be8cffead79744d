"""Tables as lines of JSON, which read the same whichever database they came from."""

import json
from base64 import b64encode
from collections.abc import Callable, Iterable
from itertools import islice
from typing import IO, Any

import orjson
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import StateApps
from django.db.models import BinaryField, Field, JSONField, Model, TextField
from django.db.models.functions import Cast

ROWS_PER_LINE = 1_000
BINARY_ROWS_PER_LINE = 20  # A piece of an uploaded file can be a megabyte.
WRITTEN_AS_TEXT = {"BinaryField", "DateField", "DateTimeField", "DecimalField", "TimeField", "UUIDField"}

Migration = tuple[str, str]


def applied_migrations() -> list[Migration]:
    loader = MigrationExecutor(connection).loader
    return sorted(loader.applied_migrations.keys() & loader.graph.nodes.keys())


def apps_after(migrations: list[Migration]) -> StateApps:
    """The models as those migrations left them. A backup can be older than the program that reads it."""
    return MigrationExecutor(connection).loader.graph.make_state(migrations).apps  # type: ignore[no-any-return]


def kept_models(apps: StateApps) -> list[type[Model]]:
    # Sessions are left out, so that a restore signs nobody back in.
    models = apps.get_models(include_auto_created=True)
    return [
        model
        for model in models
        if model._meta.managed and not model._meta.proxy and model._meta.app_label != "sessions"
    ]


def dump_table(model: type[Model], file: IO[bytes]) -> int:
    fields = model._meta.local_concrete_fields
    names = [field.attname for field in fields]
    size = BINARY_ROWS_PER_LINE if any(isinstance(field, BinaryField) for field in fields) else ROWS_PER_LINE
    rows, count = model._base_manager.values_list(*map(_as_stored, fields)).iterator(size), 0
    # orjson is several times quicker, but a JSON field may hold a number that is too large for it.
    dumps = _any_json if any(isinstance(field, JSONField) for field in fields) else orjson.dumps
    file.write(orjson.dumps(names) + b"\n")
    while batch := list(islice(rows, size)):
        file.write(dumps(batch, _as_text) + b"\n")
        count += len(batch)
    return count


def load_table(model: type[Model], lines: Iterable[bytes]) -> int:
    batches = map(json.loads, lines)
    by_name = {field.attname: field for field in model._meta.local_concrete_fields}
    fields = [by_name[name] for name in next(batches)]
    converters = [(place, convert) for place, field in enumerate(fields) if (convert := _converter(field))]
    quote, count = connection.ops.quote_name, 0
    table = f"{quote(model._meta.db_table)} ({', '.join(quote(str(field.column)) for field in fields)})"
    with connection.cursor() as cursor:
        for batch in batches:
            for row in batch:
                for place, convert in converters:
                    row[place] = convert(row[place])
            if connection.vendor == "postgresql":
                with connection.wrap_database_errors, cursor.copy(f"COPY {table} FROM STDIN") as copy:
                    for row in batch:
                        copy.write_row(row)
            else:
                cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(fields))})", batch)
            count += len(batch)
    return count


def _as_stored(field: "Field[Any, Any]") -> Cast | str:
    """Every order and line has a date, and parsing those only to write them again is most of the work."""
    return Cast(field.attname, TextField()) if field.get_internal_type() == "DateField" else field.attname


def _any_json(value: object, default: Callable[[object], str]) -> bytes:
    return json.dumps(value, default=default, separators=(",", ":")).encode()


def _as_text(value: object) -> str:
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _converter(field: "Field[Any, Any]") -> Callable[[Any], Any] | None:
    database = connections[DEFAULT_DB_ALIAS]  # The `connection` proxy is slow, once a value.
    if isinstance(field, JSONField):
        adapt = database.ops.adapt_json_value
        return lambda value: None if value is None and field.null else adapt(value, None)
    while field.is_relation:
        field = field.target_field  # type: ignore[attr-defined]
    if field.get_internal_type() in WRITTEN_AS_TEXT:
        return lambda value: field.get_db_prep_save(field.to_python(value), database)
    return None
