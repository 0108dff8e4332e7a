"""What is slow to work out for a large stack, kept by this process. Nothing in it is secret."""

from collections.abc import Callable
from typing import TypeVar, cast

from django.core.cache.backends.locmem import LocMemCache

Result = TypeVar("Result")
MEMORY = LocMemCache(__name__, {"OPTIONS": {"MAX_ENTRIES": 2_000}})


def remembered(key: str, work: Callable[[], Result], seconds: int | None = None) -> Result:
    return cast(Result, MEMORY.get_or_set(key, work, seconds))
