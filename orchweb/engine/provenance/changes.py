"""What has changed in the inputs of a resource that fails, and that has worked before."""

from collections.abc import Iterator, Mapping
from itertools import islice, zip_longest

from orchweb.engine.provenance.keys import dotted
from orchweb.engine.provenance.stacks import StackLeads
from orchweb.engine.state import Action, ResourceState, Status
from orchweb.hot.diagnostics.related import Related, Relation
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.values import Secret, Value, describe, reveal

MAX_CHANGES = 4
_LONGEST_QUOTE = 80


def changed_inputs(stack: StackLeads, resource: ResourceState) -> list[Related]:
    is_building = resource.action in (Action.CREATE, Action.UPDATE) and resource.status is Status.IN_PROGRESS
    if resource.planned or not is_building:
        return []
    return list(islice(_changes(stack, resource, resource), MAX_CHANGES))


def _changes(stack: StackLeads, resource: ResourceState, failed: ResourceState) -> Iterator[Related]:
    """Where an input is the id of a resource that was replaced, such as a config, its changes say more."""
    if (before := _as_it_worked(resource)) is None or (found := stack.root.of(resource)) is None:
        return
    owner = "" if resource is failed else f" of {resource.name}"
    for path, old, new in differences(before, resource.properties, ()):
        other = stack.node.tree.find(new) if resource is failed and isinstance(new, str) else None
        if isinstance(other, ResourceState) and (behind := list(_changes(stack, other, failed))):
            yield from behind
            continue
        message = f"{failed.name} has worked before, and {dotted(*path)}{owner} has changed{_how(old, new)}."
        yield Related.at((found[1].definition.source / "properties").below(path), message, Relation.CHANGE)


def _as_it_worked(resource: ResourceState) -> Mapping[str, Value] | None:
    """A failed update leaves the earlier properties in `previous`."""
    for state in (resource, *reversed(resource.predecessors)):
        if state.served and (properties := state.previous or (state is not resource and state.properties)):
            return properties
    return None


def differences(old: Value, new: Value, path: Path) -> Iterator[tuple[Path, Value, Value]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in dict.fromkeys((*new, *old)):
            yield from differences(old.get(key), new.get(key), (*path, key))
    elif reveal(old) != reveal(new):
        yield path, old, new


def _how(old: Value, new: Value) -> str:
    """A value is quoted whole or not at all, since a secret in it can be masked only if it is whole."""
    if isinstance(old, Secret) or isinstance(new, Secret):
        return ""
    quotes = [describe(value, _LONGEST_QUOTE + 1) for value in (old, new)]
    if isinstance(old, str) and isinstance(new, str) and "\n" in old + new:
        pairs = enumerate(zip_longest(old.split("\n"), new.split("\n")), 1)
        return f", first in its line {next(number for number, (was, now) in pairs if was != now)}"
    is_telling = quotes[0] != quotes[1] and max(map(len, quotes)) <= _LONGEST_QUOTE
    return f" from {quotes[0]} to {quotes[1]}" if is_telling else ""
