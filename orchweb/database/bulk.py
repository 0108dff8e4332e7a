"""Writes many rows at once, without making a model instance for each. That is five times faster.

Statements have many rows each, rather than being repeated: SQLite's driver gives up the interpreter's lock
for every repeat, and would then wait behind each busy thread while holding the database's.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import UTC
from itertools import chain
from operator import itemgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.backends.base.base import BaseDatabaseWrapper

T = TypeVar("T")

MAX_PARAMETERS = 30_000
"""For one statement. SQLite takes 32,766."""
_PLAIN = (models.CharField, models.TextField, models.IntegerField, models.BooleanField)


def insert(
    model: type[models.Model], rows: Sequence[Mapping[str, Any]], updating: Collection[str] = ()
) -> None:
    """The rows all have the same keys. A row that exists already has the fields `updating` overwritten."""
    if not rows:
        return
    connection, options = connections[DEFAULT_DB_ALIAS], model._meta
    quoted: Callable[[Any], str] = connection.ops.quote_name
    fields = [field for field in options.concrete_fields if field is not options.auto_field]
    columns = {quoted(field.column): _prepared(field, _column(field, rows), connection) for field in fields}
    shared = _take_shared(columns) if connection.vendor == "sqlite" else {}
    start = f"INSERT INTO {quoted(options.db_table)} ({', '.join([*shared, *columns])})"
    blanks, end = f"({', '.join(['%s'] * len(columns))})", ""
    if changed := [quoted(field.column) for field in fields if field.attname in updating]:
        settings = ", ".join(f"{column} = EXCLUDED.{column}" for column in changed)
        end = f"ON CONFLICT ({quoted(options.pk.column)}) DO UPDATE SET {settings}"
    with connection.cursor() as cursor:
        for batch in batches(list(zip(*columns.values(), strict=True)), MAX_PARAMETERS // len(fields)):
            source = f"VALUES {', '.join([blanks] * len(batch))}"
            if shared:  # Without a WHERE, SQLite would take the ON for that of a join.
                source = f"SELECT {'%s, ' * len(shared)}* FROM ({source}) WHERE TRUE"
            cursor.execute(f"{start} {source} {end}", [*shared.values(), *chain(*batch)])


def _take_shared(columns: dict[str, list[Any]]) -> dict[str, Any]:
    """Remove the columns that are the same in every row, as most are, and give their one value.

    Django's driver and SQLite both spend more on a parameter than on storing it.
    """
    alike = [name for name, values in columns.items() if values.count(values[0]) == len(values)]
    return {} if len(alike) == len(columns) else {name: columns.pop(name)[0] for name in alike}


def delete(model: type[models.Model], name: str, values: Collection[object]) -> None:
    """Delete the rows whose field `name` has one of `values`. What refers to them is left to the caller."""
    _where_in("DELETE FROM {table}", model, name, values)


def clear(model: type[models.Model], name: str, values: Collection[object]) -> None:
    """Set the field `name` to null wherever it has one of `values`."""
    _where_in("UPDATE {table} SET {column} = NULL", model, name, values)


def _where_in(statement: str, model: type[models.Model], name: str, values: Collection[object]) -> None:
    connection = connections[DEFAULT_DB_ALIAS]
    field = next(field for field in model._meta.concrete_fields if field.attname == name)
    table, column = map(connection.ops.quote_name, (model._meta.db_table, str(field.column)))
    start = f"{statement.format(table=table, column=column)} WHERE {column} IN"
    for batch in batches(_prepared(field, list(values), connection), MAX_PARAMETERS):
        with connection.cursor() as cursor:
            cursor.execute(f"{start} ({', '.join(['%s'] * len(batch))})", batch)


def _column(field: "models.Field[Any, Any]", rows: Sequence[Mapping[str, Any]]) -> list[Any]:
    name = field.attname
    return list(map(itemgetter(name), rows)) if name in rows[0] else [field.get_default() for _ in rows]


def _prepared(
    field: "models.Field[Any, Any]", values: list[Any], connection: BaseDatabaseWrapper
) -> list[Any]:
    """Rows share most of their values, which are then converted once."""
    if isinstance(field, _PLAIN):
        return values
    if isinstance(field, models.DateTimeField) and connection.vendor == "sqlite":  # The ORM's form, sooner.
        return [time and time.astimezone(UTC).isoformat(" ").removesuffix("+00:00") for time in values]
    keys = [id(value) if value or not isinstance(value, (list, dict)) else type(value) for value in values]
    distinct = dict(zip(keys, values, strict=True))
    stored = {key: field.get_db_prep_save(value, connection) for key, value in distinct.items()}
    return list(map(stored.__getitem__, keys))


def batches(items: list[T], size: int) -> Iterator[list[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
