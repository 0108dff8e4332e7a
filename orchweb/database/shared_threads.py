"""Threads that query for those which call clouds, since these are too many to have a connection each."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from django.db import close_old_connections

T = TypeVar("T")

_pool = ThreadPoolExecutor(2, "database")


def submit(query: Callable[[], T]) -> Future[T]:
    def run() -> T:
        close_old_connections()
        return query()

    return _pool.submit(run)
