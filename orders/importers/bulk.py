"""The one place below the ORM. Building a model instance for each row would take most of an import's time."""

import json
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

from django.db import connection
from django.db.models import Model
from django.db.models.expressions import RawSQL

# Older builds of SQLite take no more values in one statement.
MAX_SQLITE_VALUES = 999


def among(values: Collection[str] | Collection[int]) -> Any:
    """For `__in`: the values as one parameter, which the ORM would otherwise prepare one by one."""
    if len(values) < 10:
        return list(values)
    if connection.vendor == "sqlite":
        return RawSQL("SELECT value FROM json_each(%s)", [json.dumps(list(values))])
    kind = "text" if isinstance(next(iter(values)), str) else "bigint"
    return RawSQL(f"SELECT unnest(%s::{kind}[])", [list(values)])


def reserve_ids(model: type[Model], count: int) -> Sequence[int]:
    """Ids for rows that this transaction is about to insert."""
    if not count:
        return []
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":  # The transaction holds the only write lock.
            cursor.execute("SELECT seq FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
            (last,) = cursor.fetchone() or (0,)
            return range(last + 1, last + 1 + count)
        cursor.execute(
            "SELECT nextval(pg_get_serial_sequence(%s, 'id')) FROM generate_series(1, %s)",
            [model._meta.db_table, count],
        )
        return [pk for (pk,) in cursor.fetchall()]


def insert(model: type[Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Values must be in the database's own form, as `connection.ops` adapts them."""
    if not rows:
        return
    table, names = model._meta.db_table, ", ".join(map(connection.ops.quote_name, columns))
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            step, marks = MAX_SQLITE_VALUES // len(columns), f"({', '.join('?' * len(columns))})"
            for start in range(0, len(rows), step):
                part = rows[start : start + step]
                statement = f"INSERT OR FAIL INTO {table} ({names}) VALUES {', '.join([marks] * len(part))}"
                connection.connection.execute(statement, list(chain.from_iterable(part)))
            return
        with cursor.copy(f"COPY {table} ({names}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def update(model: type[Model], columns: Sequence[str], instances: Sequence[Any]) -> None:
    """Like `bulk_update`, which builds a CASE expression that grows with the batch."""
    if not instances:
        return
    settings = ", ".join(f"{connection.ops.quote_name(column)} = %s" for column in columns)
    fields: list[Any] = [model._meta.get_field(column) for column in columns]
    with connection.cursor() as cursor:
        rows = [
            [*(field.get_db_prep_save(getattr(row, field.attname), cursor.db) for field in fields), row.id]
            for row in instances
        ]
        cursor.executemany(f"UPDATE {model._meta.db_table} SET {settings} WHERE id = %s", rows)


def refresh_statistics(*models: type[Model]) -> None:
    """A planner that still thinks these tables are small would pass over their indexes."""
    if connection.vendor == "sqlite":  # Its statistics are fixed in orders/query/schema.py.
        return
    with connection.cursor() as cursor:
        for model in models:
            cursor.execute(f"ANALYZE {model._meta.db_table}")
