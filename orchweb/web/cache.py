"""What is slow to work out for a large stack, kept by this process. The cache holds no secret."""

from collections.abc import Callable
from typing import TypeVar, cast

from django.core.cache.backends.locmem import LocMemCache

Result = TypeVar("Result")
CACHE = LocMemCache(__name__, {"OPTIONS": {"MAX_ENTRIES": 2_000}})


def cached(key: str, compute: Callable[[], Result], seconds: int | None = None) -> Result:
    return cast(Result, CACHE.get_or_set(key, compute, seconds))
