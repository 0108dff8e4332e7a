"""Finds what an attribute of a nested stack or a group is made of, by watching its type work it out."""

from collections.abc import Mapping
from contextlib import suppress
from typing import cast

from msgspec import Struct

from orchweb.engine.state import ResourceState, StackState
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Value


class Read(Struct, frozen=True):
    """Of an output, or else of a member: one of its attributes, or with none its id."""

    output: str | None = None
    member: str = ""
    attribute: str | None = None
    steps: Path = ()


def reads_for(resource: ResourceState, name: str, steps: Path) -> list[Read]:
    assert resource.nested
    watched, reads = resource.draft(), list[Read]()
    watched.nested = cast(StackState, _Stack(resource.nested, reads))
    with suppress(ProblemError):
        watched.attribute(name, Selector(steps))
    return reads


class _Member(Struct):
    state: ResourceState
    reads: list[Read]

    @property
    def in_service(self) -> bool:
        return self.state.in_service

    def reference(self) -> Value:
        self.reads.append(Read(member=self.state.name))
        return self.state.reference()

    def attribute(self, name: str, selector: Selector) -> Value:
        self.reads.append(Read(member=self.state.name, attribute=name, steps=tuple(selector.steps)))
        return self.state.attribute(name, selector)


class _Stack:
    """A `ChildStack`."""

    def __init__(self, state: StackState, reads: list[Read]) -> None:
        self._state, self._reads = state, reads
        self.arn, self.file, self.output_names = state.arn, state.file, state.output_names
        self.members: Mapping[str, _Member] = {
            name: _Member(member, reads) for name, member in state.members.items()
        }

    def output(self, name: str) -> Value:
        self._reads.append(Read(output=name))
        return self._state.output(name)
