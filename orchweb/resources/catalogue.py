"""Finds resource types and kinds of object by name: the built-in ones, those of packages, and stand-ins."""

from collections.abc import Iterator
from importlib import import_module
from pkgutil import walk_packages
from typing import NoReturn

from orchweb import resources
from orchweb.cloud.protocol import CloudError, ObjectKind
from orchweb.resources import plugins
from orchweb.resources.base import ResourceType
from orchweb.resources.nesting.template import NestedTemplate
from orchweb.resources.stand_ins.acting import stand_in
from orchweb.resources.stand_ins.facts import heat_type_names
from orchweb.resources.unchecked import Unchecked


def _discover() -> Iterator[type[ResourceType]]:
    """Each class in a package below this one that gives itself a type's name, such as OS::Nova::Server."""
    for module in walk_packages(resources.__path__, f"{resources.__name__}."):
        if module.name.rpartition(".")[0] != resources.__name__:
            for member in vars(import_module(module.name)).values():
                is_type = isinstance(member, type) and issubclass(member, ResourceType)
                if is_type and "::" in vars(member).get("name", ""):
                    yield member


TEMPLATE = NestedTemplate()
UNCHECKED = Unchecked()
BUILT_IN = {found.name: found() for found in sorted(_discover(), key=lambda found: found.__name__)}
_BY_ANY_NAME = {
    name: resource_type
    for resource_type in BUILT_IN.values()
    for name in (resource_type.name, *resource_type.former_names)
}


def all_types() -> dict[str, ResourceType]:
    """The types that can be deployed, under their present names."""
    return {
        name: resource_type
        for name, resource_type in plugins.installed().items()
        if name not in _BY_ANY_NAME and not isinstance(resource_type, plugins.Unavailable)
    } | BUILT_IN


def stand_ins() -> dict[str, ResourceType]:
    """Heat's other types. This reads all of their schemas."""
    found = (find_type(name) for name in heat_type_names())
    return {other.name: other for other in found if other and other.stands_in}


def type_names() -> set[str]:
    return {*all_types(), *heat_type_names()}


def find_type(name: str) -> ResourceType | None:
    return _BY_ANY_NAME.get(name) or plugins.installed().get(name) or stand_in(name)


def stored_type(name: str) -> ResourceType:
    """The type of a stored resource. If its package is gone, one that refuses to act on it."""
    resource_type = {TEMPLATE.name: TEMPLATE, UNCHECKED.name: UNCHECKED}.get(name) or find_type(name)
    return resource_type or plugins.unavailable(name, plugins.GONE)


def object_kinds() -> list[ObjectKind]:
    plugins.installed()
    return list(ObjectKind.declared.values())


def stored_kind(name: str) -> ObjectKind:
    """The kind that a stored name stands for. If its package is gone, using it raises `CloudError`."""
    if name not in ObjectKind.declared:
        plugins.installed()
    return ObjectKind.declared.get(name) or str.__new__(_MissingKind, name)


class _MissingKind(ObjectKind):
    def __getattr__(self, attribute: str) -> NoReturn:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        raise CloudError(f"The package that declared the kind of object {self} is no longer installed.")
