from collections.abc import Iterable

from orchweb.hot.constraints import Checking
from orchweb.hot.conversions import PROPERTY_TYPE_OF
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Conformance, Property
from orchweb.hot.values import Unknown
from orchweb.resources import fields
from orchweb.resources.base import ResourceType
from orchweb.resources.families import Family
from orchweb.resources.resource import PlanContext, Resource


class Value(ResourceType):
    """Holds a value, so that it is computed once and can be read in several places."""

    name = "OS::Heat::Value"
    family = Family.VALUE
    properties = {
        "value": Property("any", "The value.", required=True, updatable=True),
        "type": fields.choice("A type to convert it to.", *PROPERTY_TYPE_OF, updatable=True),
    }
    attributes = {"value": "The value."}
    attribute_sources = {"value": "value"}

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        value, value_type = resource.properties["value"], resource["type"]
        conformance = Conformance(self.name, Checking(context.bundle.limits))
        if isinstance(value_type, Unknown):
            value = value_type
        elif value_type:
            value = conformance.value(Property(PROPERTY_TYPE_OF[value_type]), value, ("properties", "value"))
        resource.attributes = {"value": value}
        return conformance.problems
