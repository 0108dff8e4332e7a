"""Ids and times, written out by the database in the form that the API and the pages give them.

To parse them into objects and format those again would take a third of the time of a long list.
"""

from typing import Any

from django.db.models import Func, TextField


class _Text(Func):
    """A column as text. `template` is for SQLite, which already holds ids and times as text."""

    output_field = TextField()
    postgresql_template: str

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template=self.postgresql_template)


class IdText(_Text):
    template = " || '-' || ".join(
        f"substr(%(expressions)s, {start}, {length})"
        for start, length in ((1, 8), (9, 4), (13, 4), (17, 4), (21, 12))
    )
    postgresql_template = "%(expressions)s::text"


class TimeText(_Text):
    template = "replace(substr(%(expressions)s, 1, 19), ' ', 'T') || 'Z'"
    postgresql_template = """to_char(%(expressions)s AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"')"""
