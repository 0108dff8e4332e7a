"""The state of a root stack and everything under it, as a tree that is loaded whole."""

import base64
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Any, Self
from uuid import UUID, uuid4

from msgspec import Struct

from orchweb.hot import codes
from orchweb.hot.address import Address
from orchweb.hot.diagnostics.related import Related
from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.secrets.aliases import Aliases
from orchweb.hot.template.reader import MAX_NAME_LENGTH
from orchweb.hot.values import MASK, NOT_YET, Secret, Unknown, Value, Why
from orchweb.resources.base import ResourceType
from orchweb.resources.resource import CHECKPOINT, IMPORTED, MOCKED, PLAYED, Resource, now, shortened

HIDDEN_ID = "hidden_id"
"""The key in a resource's `data` of a physical id that is a secret."""
EVICTED = "evicted"
"""In the `data` of a retired resource: a move has given its name to another, so no update takes it back."""
PSEUDO_PARAMETERS = "pseudo_parameters"
"""In an export, and in the `data` of a stack's owner: the id and the name that the stack had in Heat."""


def bad_stack_name(name: str) -> Problem | None:
    if re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_.-]{0,254}", name):
        return None
    hint = "Start with a letter, and go on with at most 254 letters, digits, dots, dashes or underscores."
    return codes.BAD_NAME("{name!r} cannot be the name of a stack.", name=name[:300], hint=hint)


class Action(StrEnum):
    INIT = "INIT"
    CREATE = "CREATE"
    UPDATE = "UPDATE"
    DELETE = "DELETE"
    ROLLBACK = "ROLLBACK"
    SUSPEND = "SUSPEND"
    RESUME = "RESUME"
    CHECK = "CHECK"
    ADOPT = "ADOPT"
    SNAPSHOT = "SNAPSHOT"
    RESTORE = "RESTORE"
    SIGNAL = "SIGNAL"
    """Handles signals to a stack that is at rest, and leaves the stack's own status alone."""


class Status(StrEnum):
    IN_PROGRESS = "IN_PROGRESS"
    COMPLETE = "COMPLETE"
    FAILED = "FAILED"


class FailureRole(StrEnum):
    """A resource's part in the failure of the latest operation."""

    NONE = ""
    CAUSE = "cause"
    THROUGH = "through"
    """The resource failed, or is bound to, only because of something that it holds or read."""
    BLOCKED = "blocked"


class Fault(Struct, frozen=True):
    """A failure in the form that Heat's status reasons give it: `error_type: path: text`."""

    error_type: str
    path: str
    text: str


class Dependency(Struct, frozen=True):
    on: UUID
    how: str
    """`get_attr`, `get_resource`, `depends_on`, or the rule behind an implicit dependency."""
    line: int


class FileRange(Struct, frozen=True):
    file: str = ""
    line: int = 1
    column: int = 1
    end_line: int = 1

    @classmethod
    def of(cls, source: SourceRef) -> Self:
        source_range = source.range
        return cls(source.file, source_range.line, source_range.column, source_range.end_line)


class OutputState(Struct):
    value: Value = None
    description: str = ""
    location: FileRange = FileRange()
    errors: list[Diagnostic] = []
    """Why the output is broken. Each error lies in this output, or in one that it reads."""
    is_cause: bool = False
    """One of the errors lies in this very output."""
    note: str = ""
    """Why all or part of the value is null, when nothing is wrong with the output itself."""


@dataclass(eq=False, kw_only=True)
class Progress:
    """What stacks and resources have in common."""

    action: Action = Action.INIT
    status: Status = Status.COMPLETE
    reason: str = ""
    fault: Fault | None = None
    operation_id: int | None = None
    """The operation that last acted here. A resumed run skips or continues what bears its own id."""
    created_at: datetime = field(default_factory=now)
    updated_at: datetime = field(default_factory=now)
    planned: bool = False
    """Not stored: validation is working out what the stack or resource would become."""


class Retired:
    """A stack's resources that were replaced or dropped, and are yet to be deleted."""

    def __init__(self) -> None:
        self._by_name: dict[str, list[ResourceState]] = {}

    def __iter__(self) -> "Iterator[ResourceState]":
        return chain.from_iterable(self._by_name.values())

    def __contains__(self, resource: "ResourceState") -> bool:
        return resource in self.named(resource.name)

    def named(self, name: str) -> "Sequence[ResourceState]":
        return self._by_name.get(name, ())

    def add(self, resource: "ResourceState") -> None:
        self._by_name.setdefault(resource.name, []).append(resource)

    def discard(self, resource: "ResourceState") -> None:
        if resource in self:
            self._by_name[resource.name].remove(resource)


@dataclass(eq=False, kw_only=True)
class StackState(Progress):
    name: str
    project_id: str
    id: UUID = field(default_factory=uuid4)
    owner: "ResourceState | None" = field(default=None, repr=False)
    blueprint_id: int | None = None
    file: str = ""
    description: str = ""
    is_group: bool = False
    parameters: dict[str, Value] = field(default_factory=dict)
    json_parameters: list[str] = field(default_factory=list)
    """The names of those of type json, whose lists are shown as JSON rather than with commas."""
    outputs: dict[str, OutputState] = field(default_factory=dict)
    members: "dict[str, ResourceState]" = field(default_factory=dict)
    retired: Retired = field(default_factory=Retired)
    cleaning_up: bool = False
    """All that the stack is to hold has been built, and the rest is being deleted."""
    deleted_at: datetime | None = None
    trace: "Callable[[Problem, ResourceState | None], Sequence[Related]] | None" = field(
        default=None, repr=False
    )
    """Not stored: finds the places related to a problem, once the stack has been expanded."""

    @property
    def arn(self) -> str:
        return f"arn:openstack:heat::{self.project_id}:stacks/{self.name}/{self.id}"

    @cached_property
    def address(self) -> Address:
        return self.owner.address if self.owner else Address()

    @property
    def resources(self) -> "list[ResourceState]":
        return [*self.members.values(), *self.retired]

    def holds(self, resource: "ResourceState") -> bool:
        return self.members.get(resource.name) is resource or resource in self.retired

    def release(self, resource: "ResourceState") -> None:
        if self.members.get(resource.name) is resource:
            del self.members[resource.name]
        else:
            self.retired.discard(resource)

    def former(self, name: str) -> "list[ResourceState]":
        """The retired resources that could have a name again."""
        return [resource for resource in self.retired.named(name) if EVICTED not in resource.data]

    @property
    def owners(self) -> "list[ResourceState]":
        """The resources that lead here from the root, outermost first."""
        return [*self.owner.stack.owners, self.owner] if self.owner else []

    def walk(self) -> "Iterator[ResourceState]":
        """Every resource, at any depth."""
        for resource in self.resources:
            yield resource
            if resource.nested:
                yield from resource.nested.walk()

    def stacks(self) -> "Iterator[StackState]":
        """This stack, and every stack inside it."""
        return chain([self], (resource.nested for resource in self.walk() if resource.nested))

    def retire(self, name: str, baseline: int | None) -> None:
        """The caller fills or empties its place. The first to go since `baseline` is marked for rollback."""
        resource = self.members[name]
        namesakes = (resource, *self.former(name))
        if not resource.untried and all(namesake.checkpoint(baseline) is None for namesake in namesakes):
            resource.data = resource.data | {CHECKPOINT: {"baseline": baseline}}
        self.retired.add(resource)

    def retire_all_but(self, names: Collection[str], baseline: int | None) -> None:
        for name in [name for name in self.members if name not in names]:
            self.retire(name, baseline)
            del self.members[name]

    @property
    def in_use(self) -> "list[tuple[str, ResourceState]]":
        served = sorted((state for state in self.resources if state.served), key=attrgetter("created_at"))
        return [(resource.name, resource) for resource in served]

    @property
    def output_names(self) -> Collection[str]:
        return self.outputs.keys()

    def output(self, name: str) -> Value:
        output = self.outputs[name]
        if output.errors:
            raise ProblemError(*map(_passed_on, output.errors))
        return Unknown(output.note, Why.NEVER_BUILT) if output.note and output.value is None else output.value


def _passed_on(cause: Diagnostic) -> Problem:
    return Problem(codes.CATALOGUE[cause.code], Severity.ERROR, "", cause=cause)


@dataclass(eq=False, kw_only=True)
class ResourceState(Resource, Progress):
    resource_type: ResourceType
    stack: StackState = field(repr=False)
    nested: StackState | None = field(default=None, repr=False)
    type: str = ""
    """As the template spells it. `resource_type` is what the registry made of that."""
    description: str = ""
    location: FileRange = field(default_factory=FileRange)
    position: int = 0
    """The resource's order in its template."""
    registry: dict[str, Any] | None = None
    """The registry entry that chose its template."""
    edges: list[Dependency] = field(default_factory=list)
    former_needs: list[str] | None = None
    """The ids that its edges led to before they changed. They order the next clean-up."""
    hooks: list[str] = field(default_factory=list)
    paused_at: str = ""
    """The hook that holds the resource."""
    passed_hooks: list[str] = field(default_factory=list)
    waiting_for: str = ""
    open_ended: bool = False
    """What the resource is `waiting_for`, such as a signal, will not end by itself."""
    role: FailureRole = FailureRole.NONE
    intact: bool = False
    """The resource failed before anything was done to it, and so is what it was before."""
    stale: bool = False
    """A signal has changed its `data`, and its child stack has yet to follow."""
    drift: list[Value] = field(default_factory=list)
    """How its object differed when it was last compared, as the JSON of diagnostics."""
    sound: bool | None = None
    """Not stored: whether the cloud says that it has outlived a failure, once that has been asked."""
    source: SourceRef | None = field(default=None, repr=False)
    """Not stored: its definition, once a template has been read."""

    @property
    def shown_id(self) -> str:
        """The physical id, unless it is a hidden value, as an `external_id` or a key pair's name can be."""
        for value in (self.data.get(HIDDEN_ID), *self.properties.values()) if self.physical_id else ():
            if isinstance(value, Secret):
                ends = (
                    re.split("[:=]", self.physical_id) if self.resource_type.calls_cloud else ()
                )  # of a link
                if value.value in (self.physical_id, *ends):
                    return MASK
        return self.physical_id

    def __post_init__(self) -> None:
        if not self.physical_name:
            suffix = base64.b32encode(self.id.bytes[:10]).decode().lower()[:12]
            self.physical_name = shortened(f"{self.stack.name}-{self.name}-{suffix}", MAX_NAME_LENGTH)

    @property
    def address(self) -> Address:
        return self.stack.address / self.name

    @property
    def lineage(self) -> "list[ResourceState]":
        """The resource's owners, outermost first, and then the resource."""
        return [*self.stack.owners, self]

    @property
    def membership(self) -> tuple[str, str] | tuple[None, None]:
        """Inside a group: the address with `*` for the names of members, and those names."""
        lineage = self.lineage
        if not (names := [link.name for link in lineage if link.stack.is_group]):
            return None, None
        return ".".join("*" if link.stack.is_group else link.name for link in lineage), ".".join(names)

    def walk(self) -> "Iterator[ResourceState]":
        """The resource, and every resource inside it."""
        yield self
        yield from self.nested.walk() if self.nested else ()

    @property
    def is_retired(self) -> bool:
        """The resource, or a stack that holds it, is waiting to be deleted."""
        return any(link in link.stack.retired for link in self.lineage)

    @property
    def is_importing(self) -> bool:
        """The resource is to take over an object, and has not yet done so in full."""
        return IMPORTED in self.data and not self.served

    @property
    def is_worth_sparing(self) -> bool:
        """A run may destroy the resource only if its plan says so."""
        return self.served and (self.resource_type.calls_cloud or self.resource_type.holds_data)

    @property
    def is_retained(self) -> bool:
        """Deleting the resource only forgets it."""
        return self.external or self.deletion_policy == "Retain"

    def keep_data(self, policy: str) -> None:
        """Take on a deletion policy, if that keeps more than the present one."""
        if policy == "Retain" or (
            policy == "Snapshot" and self.resource_type.snapshots_on_delete and not self.is_retained
        ):
            self.deletion_policy = policy

    def checkpoint(self, baseline: int | None) -> dict[str, Value] | None:
        """What was noted when it first changed after the operation `baseline`, if it has."""
        noted: dict[str, Value] | None = self.data.get(CHECKPOINT)
        return noted if noted and noted["baseline"] == baseline else None

    @property
    def exported_name(self) -> str:
        """The name that Heat knows it by, where ours is the alias of a hidden one."""
        return Aliases.kept_in(owner.data).original(self.name) if (owner := self.stack.owner) else self.name

    @property
    def stack_path(self) -> str:
        return f"{self.stack.name}/{self.stack.id}"

    @property
    def child(self) -> StackState | None:
        return self.nested

    @property
    def predecessors(self) -> "list[ResourceState]":
        return [old for old in self.stack.former(self.name) if old is not self and old.physical_id]

    @property
    def successor(self) -> "ResourceState | None":
        current = self.stack.members.get(self.name)
        return current if current and current.id != self.id else None  # A step works on a copy.

    def depends_on(self, other: Resource) -> bool:
        return any(edge.on == other.id for edge in self.edges)

    @property
    def failed_check(self) -> bool:
        return self.action is Action.CHECK and self.status is Status.FAILED

    @property
    def may_be_sound(self) -> bool:
        """The last action did not end well, and only the cloud can say whether that did any harm."""
        doubtful = self.status is not Status.COMPLETE and not self.intact
        may_outlive = self.resource_type.may_outlive_failure and bool(self.physical_id)
        return doubtful and may_outlive and not self.unhealthy

    @property
    def unbegun(self) -> bool:
        """The type has never been asked to create the resource."""
        return self.action is Action.INIT or (self.intact and self.action is Action.CREATE)

    @property
    def is_placeholder(self) -> bool:
        """A nested stack or a group that is `unbegun`, and that already holds what was moved into it."""
        return bool(self.nested and self.physical_id) and self.unbegun

    @property
    def untried(self) -> bool:
        """The resource is `unbegun`, and can be forgotten at no loss."""
        return self.unbegun and not self.is_placeholder

    @property
    def in_service(self) -> bool:
        return self.planned or not (self.unbegun or self.status is Status.FAILED)

    @property
    def unresolved(self) -> Value:
        if self.planned:
            return NOT_YET
        if self.unbegun or (not self.physical_id and self.status is not Status.COMPLETE):
            why = "was never started" if self.action is Action.INIT else "failed before it was built"
            return Unknown(f"The resource {self.address} {why}.", Why.NEVER_BUILT)
        return None

    def reference(self) -> Value:
        if self.physical_id and (self.planned or not self.is_placeholder):
            return self.resource_type.reference(self)
        if self.planned:
            return Unknown(f'{{"get_resource": "{self.name}"}}', referent=self)
        return self.unresolved or self.name

    def attribute(self, name: str, selector: Selector) -> Value:
        if self.is_placeholder and not self.planned:
            return self.unresolved
        if MOCKED in self.data and name in (mocked := self.resource_type.mocked_attributes(self)):
            return self.unresolved or selector.select(mocked[name])
        return self.resource_type.attribute(self, name, selector)

    def has_heard(self, name: str) -> bool:
        """In a rehearsal: whether a mock, or a script that really ran, stands behind an attribute."""
        return any(PLAYED in inner.data or name in inner.data.get(MOCKED, ()) for inner in self.walk())

    def all_attributes(self) -> Value:
        if self.unresolved and not self.nested:
            return self.unresolved
        if self.status is Status.FAILED and not self.planned:
            return None
        return {name: self.attribute(name, Selector()) for name in self.resource_type.attribute_names(self)}

    def new_stack(self, *, planned: bool = False) -> StackState:
        return StackState(
            name=self.physical_name,
            project_id=self.stack.project_id,
            owner=self,
            planned=planned,
            parameters=dict(self.data.get(PSEUDO_PARAMETERS, {})),
        )

    def absorb(self, draft: Self) -> None:
        """Make a type's work on a draft real."""
        self.physical_id, self.data, self.attributes = draft.physical_id, draft.data, draft.attributes
