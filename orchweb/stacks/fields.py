"""The field types for everything that may hold a secret."""

import base64
import json
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from django.conf import settings
from django.db import models
from django.utils.crypto import salted_hmac

from orchweb.hot.diagnostics.source import Path
from orchweb.hot.values import Secret, Value

_EMPTY = ("null", "{}", "[]")
"""These are stored as they are: they hide nothing, and are most of what is stored."""
_COMPRESS_FROM = 4_096


@cache
def cipher() -> MultiFernet:
    def derive(secret: str | bytes) -> Fernet:
        key = salted_hmac("orchweb.stored-values", "", secret, algorithm="sha256").digest()
        return Fernet(base64.urlsafe_b64encode(key))

    return MultiFernet(map(derive, [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]))


def _serialise(value: Value) -> str:
    """JSON of the plain value and the paths of its secrets. Marks kept apart cannot clash with data."""
    marked: list[Secret] = []

    def unmark(item: Value) -> Value:
        if not isinstance(item, Secret):
            raise TypeError(f"A {type(item).__name__} cannot be stored.")
        marked.append(item)
        return item.value

    text = json.dumps(value, default=unmark, check_circular=False, separators=(",", ":"))
    return f"[{text},{json.dumps([*islice(_secret_paths(value), len(marked))]) if marked else '[]'}]"


def _secret_paths(value: Value) -> Iterator[Path]:
    """The shallowest first, so that the search can mostly end before it comes to the bulk of a value."""
    pending: deque[tuple[Path, Value]] = deque([((), value)])
    while pending:
        path, item = pending.popleft()
        if isinstance(item, Secret):
            yield path
        elif isinstance(item, dict | list):
            parts = item.items() if isinstance(item, dict) else enumerate(item)
            pending += [((*path, step), part) for step, part in parts if type(part) is not str]


def _deserialise(text: bytes) -> Value:
    stored = json.loads(text)
    for path in stored[1]:
        holder, step = stored, 0
        for further in path:
            holder, step = holder[step], further
        holder[step] = Secret(holder[step])
    return stored[0]


class EncryptedField(models.Field[Value, Value]):
    """A template value, encrypted at rest, that comes back with its secret marks. It cannot be searched."""

    empty_strings_allowed = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{**kwargs, "editable": False})

    def get_internal_type(self) -> str:
        return "TextField"

    def get_prep_value(self, value: Value) -> str:
        if value is None or value in ({}, []):
            return "null" if value is None else str(value)
        plain = _serialise(value).encode()
        return cipher().encrypt(zlib.compress(plain, 1) if len(plain) > _COMPRESS_FROM else plain).decode()

    def from_db_value(self, stored: str | None, expression: Any, connection: Any) -> Value:
        if stored is None or stored in _EMPTY:
            return json.loads(stored or "null")
        plain = cipher().decrypt(stored)
        return _deserialise(plain if plain.startswith(b"[") else zlib.decompress(plain))


@cache
def _deterministic_ciphers() -> list[AESSIV]:
    """The current key's comes first."""
    keys = [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    return [AESSIV(salted_hmac("orchweb.stored-ids", "", key, algorithm="sha512").digest()) for key in keys]


def _sealed(text: str, key: AESSIV) -> str:
    return base64.b64encode(key.encrypt(json.dumps(text).encode(), None)).decode()


class EncryptedIdField(models.Field[str, str]):
    """A text, encrypted at rest, that can be looked up whole. Like texts are stored alike."""

    def get_internal_type(self) -> str:
        return "TextField"

    def get_prep_value(self, value: str) -> str:
        return _sealed(value, _deterministic_ciphers()[0])

    def from_db_value(self, stored: str, expression: Any, connection: Any) -> str:
        for key in _deterministic_ciphers():
            with suppress(InvalidTag):
                return str(json.loads(key.decrypt(base64.b64decode(stored), None)))
        raise InvalidToken


@EncryptedIdField.register_lookup
class _UnderAnyKey(models.Lookup[str]):
    """Until a rotation has ended, a row may be encrypted with an earlier key."""

    lookup_name = "exact"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        column, parameters = self.process_lhs(compiler, connection)
        sealed = [_sealed(self.rhs, key) for key in _deterministic_ciphers()]
        return f"{column} IN ({', '.join(['%s'] * len(sealed))})", (*parameters, *sealed)


def protect_unless_deleted(collector: Any, field: Any, stacks: Any, using: str) -> None:
    """A project takes the records of its deleted stacks along, and cannot go while it has another."""
    if live := stacks.filter(parent=None, deleted_at=None):
        models.PROTECT(collector, field, live, using)
    models.CASCADE(collector, field, stacks, using)
