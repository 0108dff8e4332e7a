"""Tells an address that a test's stack has, or could have, from one that is misspelt."""

import re
from collections.abc import Iterable
from itertools import chain

from orchweb.authoring.rehearsal.stack import Attempt
from orchweb.engine.state import ResourceState
from orchweb.hot import codes
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.problems import Problem
from orchweb.resources.base import NestingType


def names_of(resource: ResourceState) -> list[str]:
    """Its address and, inside a group, that with `*` for the names of members."""
    return list(filter(None, (str(resource.address), resource.membership[0])))


def _by_name(resources: Iterable[ResourceState]) -> dict[str, list[ResourceState]]:
    """Of several states with one address, the last counts."""
    found: dict[str, list[ResourceState]] = {}
    for resource in {state.address: state for state in resources}.values():
        for name in names_of(resource):
            found.setdefault(name, []).append(resource)
    return found


class AddressBook:
    """Learns from each run of a file in turn."""

    def __init__(self) -> None:
        self.present: dict[str, list[ResourceState]] = {}
        """What the stack holds now."""
        self.involved: dict[str, list[ResourceState]] = {}
        """That, and what the latest run planned, made or deleted."""
        self._unopened: tuple[str, ...] = ()
        self._possible: dict[str, None] = {}
        self._groups: set[str] = set()

    def learn(self, attempt: Attempt) -> None:
        validation = attempt.validation
        current = [state for state in attempt.after.walk() if not state.is_retired]
        touched = (event.resource for event in attempt.events if event.resource)
        states = list(chain(attempt.before.walk(), validation.root.walk(), touched, current))
        self.present = _by_name(current)
        self.involved = _by_name(sorted(states, key=lambda state: state.planned or not state.untried))
        opened = {name for state in states if state.nested for name in names_of(state)}
        nesting = (state for state in states if isinstance(state.resource_type, NestingType))
        closed = {name for state in nesting if not state.external for name in names_of(state)} - opened
        self._unopened = tuple(f"{name}." for name in closed) if validation.node else ("",)
        self._groups.update(names_of(state)[-1] for state in states if state.nested and state.nested.is_group)
        self._possible |= dict.fromkeys(self.involved)
        stacks = [validation.node, *(node.child for node in validation.prepared)]
        for stack in filter(None, stacks):
            prefixes = [f"{name}." for name in names_of(owner)] if (owner := stack.state.owner) else [""]
            disabled = stack.template.resources.keys() - stack.nodes.keys()
            self._possible |= dict.fromkeys(prefix + name for prefix in prefixes for name in sorted(disabled))

    def is_involved(self, address: str) -> bool:
        """What lies in a stack that the run never opened cannot be told."""
        return address in self.involved or address.startswith(self._unopened)

    def is_possible(self, address: str) -> bool:
        """Whether a run has had it, its condition disables it, or a group could grow to hold it."""
        family = ""
        for name in address.split("."):
            is_member = family in self._groups and bool(re.fullmatch("0|[1-9][0-9]*", name))
            family = ".".join(filter(None, (family, "*" if is_member else name)))
        is_in_group = family.endswith(".*") and family.removesuffix(".*") in self._groups
        return is_in_group or any(name in self._possible for name in (address, family))

    def unknown(self, address: str, source: SourceRef) -> Problem:
        if address in self._possible:
            return codes.UNKNOWN_RESOURCE("This run has no resource {name}.", name=address, at=source)
        hint = suggest(address, self._possible, "resources")
        return codes.UNKNOWN_RESOURCE("There is no resource {name}.", name=address, at=source, hint=hint)
