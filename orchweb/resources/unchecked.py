"""The stand-in for types that cannot be run, so that validation can go on past them."""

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
