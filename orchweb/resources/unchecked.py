"""Stand-ins for types that cannot be run, so that validation can go on past them."""

from functools import cache
from importlib.resources import files

from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.values import Value
from orchweb.resources.base import ResourceType
from orchweb.resources.resource import Resource


class Unchecked(ResourceType):
    """Takes any properties, and knows nothing of its attributes."""

    name = "unchecked"
    properties = None

    def attribute(self, resource: Resource, name: str, selector: Selector) -> Value:
        return resource.unresolved


@cache
def heat_types() -> dict[str, str]:
    """Every type that Heat has, with its support status there."""
    lines = files(__package__).joinpath("heat_types.txt").read_text().splitlines()
    return dict(line.split() for line in lines if not line.startswith("#"))
