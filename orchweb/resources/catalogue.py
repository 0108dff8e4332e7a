"""Finds resource types and kinds of object by name: the built-in ones, those of packages, and stand-ins.

A built-in type is in the folder of its service, such as `nova` for OS::Nova::Server. Modules are imported
only until the type turns up, so that a command pays for no more than its templates use.
"""

from functools import cache
from importlib import import_module
from os.path import commonprefix
from pathlib import Path
from typing import NoReturn

from orchweb.cloud.protocol import CloudError, ObjectKind
from orchweb.resources import plugins
from orchweb.resources.base import ResourceType
from orchweb.resources.nesting.template import NestedTemplate
from orchweb.resources.stand_ins.facts import heat_type_names
from orchweb.resources.unchecked import Unchecked

TEMPLATE = NestedTemplate()
UNCHECKED = Unchecked()
_FOLDERS = {path.parent.name: path.parent for path in sorted(Path(__file__).parent.glob("*/__init__.py"))}
_found: dict[str, ResourceType] = {}
"""The types of the modules that have been read, under their present and former names."""


@cache
def _unread(folder: str) -> set[str]:
    top = _FOLDERS[folder]
    paths = (path.relative_to(top.parent).with_suffix("") for path in top.rglob("*.py"))
    return {".".join((__package__, *path.parts)).removesuffix(".__init__") for path in paths}


def _read(folder: str, module: str) -> None:
    """Note each class that gives itself a type's name."""
    for member in vars(import_module(module)).values():
        if (
            isinstance(member, type)
            and issubclass(member, ResourceType)
            and "::" in vars(member).get("name", "")
        ):
            resource_type = _found.setdefault(member.name, member())
            _found.update(dict.fromkeys(member.former_names, resource_type))
    _unread(folder).discard(module)


def find_built_in(name: str) -> ResourceType | None:
    folder, _, noun = name.lower().removeprefix("os::").partition("::")

    def likeness(module: str) -> tuple[int, str]:
        return len(commonprefix([noun, module.rpartition(".")[2].replace("_", "")])), module  # noqa: RUF071

    while name not in _found and folder in _FOLDERS and (unread := list(_unread(folder))):
        _read(folder, max(unread, key=likeness))
    return _found.get(name)


@cache
def built_in() -> dict[str, ResourceType]:
    """All of them, under their present names."""
    for folder in _FOLDERS:
        for module in sorted(_unread(folder)):
            _read(folder, module)
    return {found.name: found for found in sorted(_found.values(), key=lambda found: type(found).__name__)}


@cache
def _declare_kinds() -> None:
    """Each service has its kinds of object in its `__init__.py`."""
    for folder in _FOLDERS:
        import_module(f"{__package__}.{folder}")


def _installed() -> dict[str, ResourceType]:
    _declare_kinds()  # First, so that a package which takes the name of one of them is the one to fail.
    return plugins.installed()


def plug_in_types() -> dict[str, ResourceType]:
    return {
        name: resource_type
        for name, resource_type in _installed().items()
        if not find_built_in(name) and not isinstance(resource_type, plugins.Unavailable)
    }


def all_types() -> dict[str, ResourceType]:
    """The types that can be deployed, under their present names."""
    return plug_in_types() | built_in()


def stand_ins() -> dict[str, ResourceType]:
    """Heat's other types. This reads all of their schemas."""
    found = (find_type(name) for name in heat_type_names())
    return {other.name: other for other in found if other and other.stands_in}


def type_names() -> set[str]:
    return {*all_types(), *heat_type_names()}


def find_type(name: str) -> ResourceType | None:
    if resource_type := _found.get(name) or find_built_in(name) or _installed().get(name):
        return resource_type
    from orchweb.resources.stand_ins.acting import stand_in  # Few templates need one.

    return stand_in(name)


def stored_type(name: str) -> ResourceType:
    """The type of a stored resource. If its package is gone, one that refuses to act on it."""
    resource_type = {TEMPLATE.name: TEMPLATE, UNCHECKED.name: UNCHECKED}.get(name) or find_type(name)
    return resource_type or plugins.unavailable(name, plugins.GONE)


def object_kinds() -> list[ObjectKind]:
    _installed()
    return list(ObjectKind.declared.values())


def stored_kind(name: str) -> ObjectKind:
    """The kind that a stored name stands for. If its package is gone, using it raises `CloudError`."""
    if name not in ObjectKind.declared:
        _installed()
    return ObjectKind.declared.get(name) or str.__new__(_MissingKind, name)


class _MissingKind(ObjectKind):
    def __getattr__(self, attribute: str) -> NoReturn:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        raise CloudError(f"The package that declared the kind of object {self} is no longer installed.")
