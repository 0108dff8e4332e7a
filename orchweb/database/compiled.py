"""Queries whose SQL is made once.

The ORM spends a millisecond or two on building a query that the database answers in a twentieth of that.
It matters for the few that every request or commit makes.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")


@dataclass(frozen=True)
class _Blank:
    position: int
    field: "models.Field[Any, Any]"


class _Argument(models.Value):
    """Leaves a blank among the query's parameters. Its value only tells its type."""

    def __init__(self, position: int, example: object) -> None:
        super().__init__(example)
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (_Blank(self.position, self.output_field),)


class _Plan:
    def __init__(self, rows: Any) -> None:
        self._rows, self._compiler = rows, rows.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._parameters = self._compiler.as_sql()
        converters = self._compiler.get_converters([column for column, *_ in self._compiler.select])
        self._compiler.get_converters = lambda _: converters

    def fetch(self, arguments: tuple[object, ...]) -> list[Any]:
        connection = connections[DEFAULT_DB_ALIAS]
        parameters = [
            one.field.get_db_prep_value(arguments[one.position], connection)
            if isinstance(one, _Blank)
            else one
            for one in self._parameters
        ]
        compiler, rows = copy(self._compiler), self._rows.all()
        compiler.connection, compiler.as_sql = connection, lambda: (self._sql, parameters)
        rows.query.get_compiler = lambda *_, **__: compiler
        return list(rows)


def compiled(build: "Callable[Arguments, models.QuerySet[Any, Row]]") -> Callable[Arguments, list[Row]]:
    """Decorates a function that makes a queryset, so that it gives the rows.

    The function runs once, and may only pass its arguments to look-ups. They are given by position, are
    never None, and keep their types from call to call.
    """
    plans: list[_Plan] = []

    @wraps(build)
    def fetch(*arguments: Any) -> list[Row]:
        if not plans:
            blanks: Any = [_Argument(*numbered) for numbered in enumerate(arguments)]
            plans.append(_Plan(build(*blanks)))  # type: ignore[call-arg]
        return plans[0].fetch(arguments)

    return fetch  # type: ignore[return-value]
