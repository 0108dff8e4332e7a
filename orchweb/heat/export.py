"""A stack in the forms that Heat's API gives it: its template, its environment, and its export."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.blueprint.operator_environments import users_files
from orchweb.engine.state import ResourceState, StackState
from orchweb.hot.bundle import Bundle
from orchweb.hot.environment.reader import read_environments
from orchweb.hot.environment.registry import RegistryEntry, is_template_name
from orchweb.hot.limits import Limits
from orchweb.hot.problems import ProblemError
from orchweb.hot.secrets.aliases import Aliases
from orchweb.hot.values import Value, reveal, transform
from orchweb.hot.versions import KILO
from orchweb.resources.resource import AS_BUILT, CHECKPOINT, REPAIRS, RESTORED, SAVED, UNTIDY

_OF_A_RUN = (AS_BUILT, REPAIRS, CHECKPOINT, SAVED, RESTORED, UNTIDY)


def export(stack: StackState, blueprint: Blueprint, limits: Limits) -> dict[str, Value]:
    """Everything that another engine needs to adopt the stack, secrets included."""
    bundle = blueprint.bundle(limits)
    files = {name: text for name, text in users_files(blueprint).items() if name != blueprint.template}
    exported = _stack(stack, bundle) | {"files": files, "environment": environment_of(blueprint, bundle)}
    retired = (resource for resource in stack.walk() if resource.is_retired and resource.physical_id)
    left_over = [_left_over(resource) for resource in retired if resource.resource_type.calls_cloud]
    return exported | ({"left_over": left_over} if left_over else {})


def _left_over(resource: ResourceState) -> dict[str, Value]:
    """A resource that was replaced or dropped, and still exists. Its data names objects, but no secret."""
    kept = {key: resource.data.get(key) for key in resource.resource_type.kept_data}
    entry = {"address": str(resource.address), "type": resource.type, "resource_id": resource.physical_id}
    return entry | {key: value for key, value in kept.items() if isinstance(value, str)}


def entries_in(exported: Mapping[str, Value], prefix: str = "") -> Iterator[tuple[str, dict[str, Value]]]:
    """Each resource in an export of ours, at every depth, with its path."""
    aliases = Aliases.kept_in(exported.get("resource_data", {}))
    for name, resource in exported.get("resources", {}).items():
        yield (path := prefix + aliases.of(name)), resource
        yield from entries_in(resource, f"{path}/")


def _stack(stack: StackState, bundle: Bundle) -> dict[str, Value]:
    return {
        "name": stack.name,
        "id": str(stack.id),
        "action": stack.action.value,
        "status": stack.status.value,
        "project_id": stack.project_id,
        "template": reveal(template_of(stack, bundle)),
        "resources": {member.exported_name: _resource(member, bundle) for member in stack.members.values()},
    }


def _resource(resource: ResourceState, bundle: Bundle) -> dict[str, Value]:
    exported = {
        "name": resource.name,
        "type": resource.type,
        "action": resource.action.value,
        "status": resource.status.value,
        "resource_id": resource.physical_id or None,
        "metadata": reveal(resource.metadata),
        "resource_data": {key: reveal(value) for key, value in resource.data.items() if key not in _OF_A_RUN},
    }
    return exported | _stack(resource.nested, bundle) if resource.nested else exported


def template_of(stack: StackState, bundle: Bundle) -> Value:
    """The parsed template. A group has no file of its own, so its members are written out, with marks."""
    if not stack.is_group and (document := bundle.parsed(stack.file)):
        return document.data
    resources = {
        name: {
            "type": member.type,
            "properties": {key: value for key, value in member.properties.items() if value is not None},
        }
        for name, member in stack.members.items()
    }
    return {"heat_template_version": KILO, "resources": resources}


def environment_of(blueprint: Blueprint, bundle: Bundle) -> dict[str, Value]:
    """The user's environments merged into one, whose registry names files as the bundle does."""

    def target(entry: Value) -> Value:
        if not isinstance(entry, RegistryEntry):
            return list(entry) if isinstance(entry, tuple) else entry
        with suppress(ProblemError):
            if is_template_name(entry.target):
                return bundle.find(entry.target, entry.source.file)
        return entry.target

    documents = [bundle.document(name)[0] for name in blueprint.environments]
    merged, _ = read_environments(documents, (), lambda name: bundle.declared_types.get(name))
    registry = {**merged.registry.user.entries, "resources": dict(merged.registry.user.resources)}
    return {
        "parameters": {name: setting.value for name, setting in merged.parameters.items()}
        | dict(blueprint.parameters),
        "parameter_defaults": {name: setting.value for name, setting in merged.defaults.items()},
        "resource_registry": transform(registry, target),
        "event_sinks": [],
    }
