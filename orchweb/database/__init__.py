"""What lets the same code run on SQLite and on PostgreSQL."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import InterfaceError, InternalError, OperationalError, connection, transaction

OUTAGES = (OperationalError, InterfaceError, InternalError)
"""The database is down, full or has ended our session. The same work may well succeed later."""


def is_no_outage(record: logging.LogRecord) -> bool:
    """A filter for the log, where an outage gets one line for each request and needs no traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], OUTAGES))


@contextmanager
def snapshot() -> Iterator[None]:
    """Let several queries see one moment, and hold up no writer. A transaction needs no more."""
    if connection.in_atomic_block:
        yield
        return
    with _without_write_lock(), transaction.atomic():
        if connection.vendor == "postgresql":
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield


@contextmanager
def _without_write_lock() -> Iterator[None]:
    connection.ensure_connection()  # which sets SQLite's mode
    usual = getattr(connection, "transaction_mode", None)
    connection.transaction_mode = None  # type: ignore[attr-defined]
    try:
        yield
    finally:
        connection.transaction_mode = usual  # type: ignore[attr-defined]
