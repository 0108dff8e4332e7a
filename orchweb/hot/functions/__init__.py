"""HOT's intrinsic functions, by name. Importing a module here declares the functions in it."""

from orchweb.hot.functions import conditions, lookups
from orchweb.hot.functions.declare import FUNCTIONS

__all__ = ["FUNCTIONS", "conditions", "lookups"]
