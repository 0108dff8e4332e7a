"""Finds resource types by name: the built-in ones, and those of installed packages."""

from functools import cache

from orchweb.resources.base import ResourceType
from orchweb.resources.heat.none import Nothing
from orchweb.resources.heat.random_string import RandomString
from orchweb.resources.heat.resource_group import ResourceGroup
from orchweb.resources.heat.software_config import SoftwareConfig
from orchweb.resources.heat.software_deployment import SoftwareDeployment
from orchweb.resources.heat.test_resource import TestResource
from orchweb.resources.heat.value import Value
from orchweb.resources.nested import NestedTemplate
from orchweb.resources.nova.server import Server
from orchweb.resources.unchecked import Unchecked

ENTRY_POINT_GROUP = "orchweb.resource_types"

TEMPLATE = NestedTemplate()
UNCHECKED = Unchecked()
_BUILT_IN: dict[str, ResourceType] = {
    kind.name: kind()
    for kind in (
        Nothing,
        RandomString,
        ResourceGroup,
        Server,
        SoftwareConfig,
        SoftwareDeployment,
        TestResource,
        Value,
    )
}


@cache
def all_types() -> dict[str, ResourceType]:
    from importlib.metadata import entry_points  # slow to import, and most templates never need it

    added = (point.load()() for point in entry_points(group=ENTRY_POINT_GROUP))
    return {kind.name: kind for kind in added} | _BUILT_IN


def find_type(name: str) -> ResourceType | None:
    return _BUILT_IN.get(name) or all_types().get(name)


def stored_type(name: str) -> ResourceType | None:
    """The type of a stored resource. None if it came from a package that is no longer installed."""
    return {TEMPLATE.name: TEMPLATE, UNCHECKED.name: UNCHECKED}.get(name) or find_type(name)
