"""HOT's intrinsic functions, by name. Importing a module here declares the functions in it."""

from orchweb.hot.functions import (  # noqa: F401
    cloudformation,
    conditions,
    lists,
    lookups,
    maps,
    repeat,
    replacing,
    strings,
    urls,
    yaql,
)
from orchweb.hot.functions.declare import FUNCTIONS, function_of

__all__ = ["FUNCTIONS", "function_of"]
