from uuid import uuid4

from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.values import Value
from orchweb.resources.base import ResourceType, Step
from orchweb.resources.resource import Context, Resource


class Nothing(ResourceType):
    """Does nothing, takes any properties and has null for every attribute. It stubs out other types."""

    name = "OS::Heat::None"
    properties = None
    ignores_properties = True

    def create(self, resource: Resource, context: Context) -> Step:
        resource.physical_id = str(uuid4())
        return None

    def attribute(self, resource: Resource, name: str, selector: Selector) -> Value:
        return None
