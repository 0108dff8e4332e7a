from collections.abc import Iterable

from orchweb.hot.constraints import AllowedValues, Checking
from orchweb.hot.conversions import PROPERTY_TYPE_OF
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Conformance, Property
from orchweb.hot.values import Unknown
from orchweb.resources.base import ResourceType
from orchweb.resources.resource import PlanContext, Resource


class Value(ResourceType):
    """Holds a value, so that it is computed once and can be read in several places."""

    name = "OS::Heat::Value"
    properties = {
        "value": Property("any", "The value.", required=True, updatable=True),
        "type": Property(
            "string",
            "A type to convert it to.",
            constraints=[AllowedValues(list(PROPERTY_TYPE_OF))],
            updatable=True,
        ),
    }
    attributes = {"value": "The value."}
    attribute_sources = {"value": "value"}

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        value, kind = resource.properties["value"], resource["type"]
        conformance = Conformance(self.name, Checking(context.bundle.limits))
        if isinstance(kind, Unknown):
            value = kind
        elif kind:
            value = conformance.value(Property(PROPERTY_TYPE_OF[kind]), value, ("properties", "value"))
        resource.attributes = {"value": value}
        return conformance.problems
