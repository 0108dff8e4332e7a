"""Django's PostgreSQL backend, made to store whatever text SQLite does.

Templates, scripts and URLs can put NUL in any text, and names of any length. PostgreSQL would refuse both,
so NUL is stored as a code point that Unicode reserves for internal use, and no column has a length.
"""

import re
from typing import Any

from django.db.backends.postgresql import base
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader
from psycopg.types.json import Jsonb, JsonbDumper

_NUL = "\ufdd0"
_ESCAPE = re.compile(rb"\\ud[89ab]..\\ud[c-f]..|(?P<lone>\\ud[89a-f]..)|(?P<nul>\\u0000)|\\\\")


class _TextDumper(Dumper):
    def dump(self, obj: str) -> bytes:
        return obj.replace("\0", _NUL).encode()


class _TextLoader(Loader):
    def load(self, data: Buffer) -> str:
        return str(data, "utf-8").replace(_NUL, "\0")


class _JsonDumper(JsonbDumper):
    """jsonb refuses half a surrogate pair too."""

    def dump(self, obj: Any) -> bytes:
        return _ESCAPE.sub(
            lambda found: _NUL.encode() if found["nul"] else rb"\ufffd" if found["lone"] else found[0],
            bytes(super().dump(obj) or b""),
        )


class _JsonLoader(Loader):
    def load(self, data: Buffer) -> str:
        return str(data, "utf-8").replace(_NUL, r"\u0000")


class DatabaseWrapper(base.DatabaseWrapper):
    data_types = {**base.DatabaseWrapper.data_types, "CharField": "varchar"}

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        adapters = connection.adapters
        adapters.register_dumper(str, _TextDumper)
        adapters.register_dumper(Jsonb, _JsonDumper)
        adapters.register_loader("text", _TextLoader)
        adapters.register_loader("varchar", _TextLoader)
        adapters.register_loader("jsonb", _JsonLoader)
        return connection
