"""What a resource type is given to work with: one resource's own state, and a narrow context."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar, cast
from uuid import UUID, uuid4

import msgspec

from orchweb.cloud.protocol import Cloud, ObjectKind
from orchweb.hot.address import Address
from orchweb.hot.bundle import Bundle
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Schema
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import Value, reveal
from orchweb.resources.drift import Drift
from orchweb.resources.software import SIGN_IN_KEYS, Deployment, SoftwareRecords

if TYPE_CHECKING:  # Only a run has threads, and validation should not wait for their modules.
    from concurrent.futures import Future

    from orchweb.resources.memo import Memo

T = TypeVar("T")

CHECKPOINT = "checkpoint"
"""In `data`: what a rollback needs to know of how the resource was when its stack was last whole."""
SAVED = "saved"
"""In `data`, during a snapshot: the `kind` and `id` of the cloud object that keeps the resource's data."""
RESTORED = "restored"
"""In `data`, during a restore: the entries of the snapshot's `data` that the resource is to get back."""
UNTIDY = "untidy"
"""In `data`: an update has left something for the type's `tidy` to remove during the clean-up."""
IMPORTED = "imported"
"""In `data`: the `baseline` of the import, the deletion `policy` to have, and the values `found`."""
FORMER_PLACES = "former_places"
"""In `data`: the stack's id and the name that the resource had before each move. Guests still use those."""
REPAIRS = "repairs"
"""In `data`, during a repair: each property to apply again, with the ids of the objects to take out of it."""
INHERITED_FROM = "inherited_from"
"""In `data`: the token of the outgoing resource whose object this one has taken over."""
AS_BUILT = "as_built"
"""In `data`: the values that the cloud chose for properties, or made of those that it was sent."""
MOCKED = "mocked"
"""In `data`, in a test: values for attributes, which for a deployment or a wait are also its signal."""
PLAYED = "played"
"""In `data`, in a rehearsal: the deployment's script was really run."""

Claim = tuple[str | None, ...]
"""Names a thing on the cloud that two resources cannot both hold, such as a floating IP's binding."""

skipped_time: ContextVar[timedelta] = ContextVar("skipped_time")
"""A rehearsal in memory puts its clock forward, where a server would sleep."""


def now() -> datetime:
    skipped = skipped_time.get(None)
    return datetime.now(UTC) + skipped if skipped else datetime.now(UTC)


def shortened(name: str, limit: int) -> str:
    """Fit a generated name into `limit` characters. Its end is kept, since that is what makes it unique."""
    return name if len(name) <= limit else f"{name[:2]}-{name[3 - limit :]}"


class Errand(Exception):  # noqa: N818
    """Interrupts a step, for the engine to make a call that blocks. See `Resource.answer`."""

    def __init__(self, question: Hashable, ask: Callable[[], object]) -> None:
        self.question, self.ask = question, ask


class Declaration(Protocol):
    """A `ResourceType`, as the resources of other types see it."""

    @property
    def name(self) -> str: ...

    @property
    def properties(self) -> Schema | None: ...

    @property
    def ignores_properties(self) -> bool: ...

    @property
    def attributes(self) -> Mapping[str, str]: ...

    def claims(self, resource: "Resource") -> Iterable[Claim]: ...


class Member(Protocol):
    """A resource, as functions and the group that holds it see it."""

    @property
    def in_service(self) -> bool: ...

    def reference(self) -> Value: ...

    def attribute(self, name: str, selector: Selector) -> Value: ...


class ChildStack(Protocol):
    """The stack that a resource expanded into."""

    @property
    def arn(self) -> str: ...

    @property
    def file(self) -> str: ...

    @property
    def members(self) -> Mapping[str, Member]: ...

    @property
    def in_use(self) -> Sequence[tuple[str, Member]]:
        """The resources that have been complete, retired ones too, with their names, oldest first."""

    @property
    def output_names(self) -> Collection[str]: ...

    def output(self, name: str) -> Value:
        """Raises `ProblemError` if the output is broken."""


@dataclass(eq=False, kw_only=True)
class Resource:
    """A type may change `physical_id`, `data` and `attributes`. All three are stored after each step."""

    name: str
    resource_type: Declaration
    id: UUID = field(default_factory=uuid4)
    physical_name: str = ""
    properties: dict[str, Value] = field(default_factory=dict)
    """Converted to the schema, with their secret marks, and during validation with unknowns."""
    previous: dict[str, Value] | None = None
    """During an update: the properties as they were."""
    metadata: Value = field(default_factory=dict)
    update_policy: dict[str, Value] = field(default_factory=dict)
    deletion_policy: str = "Delete"
    external: bool = False
    """The resource has an `external_id`, and no properties."""
    physical_id: str = ""
    data: dict[str, Any] = field(default_factory=dict)
    attributes: dict[str, Value] = field(default_factory=dict)
    started_at: datetime = field(default_factory=now)
    """When the current action began."""
    is_new: bool = False
    """Not stored: this task drew its id and has run no step for it, so no object can bear its token."""
    served: bool = False
    """The resource has been complete at some time, and so may hold data."""
    unhealthy: bool = False
    displaced: bool = False
    """A rival has taken what the resource claims. If it is wanted again, `update` takes that back."""
    displaces: list["Resource"] = field(default_factory=list)
    """Not stored: a step adds to these the rivals that it takes something from."""
    warnings: list[Problem] = field(default_factory=list)
    """Not stored: a step adds to these what is worth saying and is no failure."""
    differences: list[Drift] | None = None
    """Not stored: what the type's `drift` gives, once the cloud has been asked."""
    answers: "Mapping[Hashable, Future[Any]] | None" = None
    """Not stored: what came of the step's errands since it last waited."""

    def __getitem__(self, name: str) -> Any:
        """A property's plain value."""
        return reveal(self.properties[name])

    @property
    def token(self) -> str:
        """Labels this resource's cloud object. It is stored before any call that could create one."""
        return str(self.id)

    @property
    def is_handed_back(self) -> bool:
        """A rollback is giving an imported object back the values that it had, which are its properties."""
        return "undoing" in self.data.get(IMPORTED, ())

    def answer(self, question: Hashable, ask: Callable[[], T]) -> T:
        """What `ask` gives or raises, in a thread, once all that the step has done so far is committed.

        The step is interrupted for that, and then run again from its start.
        """
        if not self.answers or question not in self.answers:
            raise Errand(question, ask)
        return cast(T, self.answers[question].result())

    def draft(self) -> Self:
        """A copy for a type to work on."""
        draft = object.__new__(type(self))
        vars(draft).update(vars(self))
        draft.data, draft.attributes = dict(self.data), dict(self.attributes)
        draft.warnings, draft.displaces = [], []
        return draft

    @property
    def address(self) -> Address:
        raise NotImplementedError

    @property
    def stack_path(self) -> str:
        """The name and id of its stack, with a slash between."""
        raise NotImplementedError

    @property
    def child(self) -> ChildStack | None:
        raise NotImplementedError

    @property
    def predecessors(self) -> Sequence["Resource"]:
        """The resources that this one replaces, until they are deleted."""
        raise NotImplementedError

    @property
    def successor(self) -> "Resource | None":
        """The resource that has taken this one's place, or that a rollback has put back."""
        raise NotImplementedError

    def depends_on(self, resource: "Resource") -> bool:
        raise NotImplementedError

    @property
    def failed_check(self) -> bool:
        raise NotImplementedError

    @property
    def unresolved(self) -> Value:
        """What to answer for an attribute that has no value: unknown until built, then null."""
        raise NotImplementedError


Find = Callable[[Value], Resource | None]
"""Looks a resource of the same root stack up by its id, even one that is not known yet."""


class PlanContext(msgspec.Struct, frozen=True):
    """Where a resource is defined."""

    source: SourceRef
    bundle: Bundle
    find: Find
    deploying: bool
    """False when templates are only being checked, perhaps for use elsewhere."""
    secrets: Secrets = msgspec.field(default_factory=Secrets)
    undoing: bool = False
    """The operation is a rollback."""
    earlier: Mapping[str, Value] | None = None
    """In a rollback or a restore: the resource's `data` to go back to, as far as that was kept."""
    rehearsing: bool = False
    only_repairs: bool = False
    """The operation is to put drift right, and to change nothing else."""


class Holders(Protocol):
    """Finds the other resources of the root stack that have a claim. Safe in a thread."""

    def rivals(self, resource: Resource, claim: Claim) -> Sequence[Resource]:
        """The holders that are on their way out, and have to yield."""

    def heirs(self, resource: Resource, claim: Claim) -> Sequence[Resource]:
        """The holders that stay."""

    def is_staying(self, holder: Resource) -> bool:
        """Whether the operation keeps a resource, which is then a rival only while it changes in place."""

    def is_kept(self, physical_id: str) -> bool:
        """Whether an object that exists has to outlast the operation, whatever else is deleted."""


class Context(msgspec.Struct, frozen=True):
    """What a running action can reach. A type that `calls_cloud` runs in a thread, and uses `cloud` alone."""

    cloud: Cloud
    software: SoftwareRecords
    secrets: Secrets
    find: Find
    signal_url: Callable[[Resource], Value]
    """A secret URL, good for that resource only, at which it takes signals with no other credential."""
    poll_access: Callable[[Resource], Mapping[str, Value]]
    """Addresses, CFN keys and a password, all good for that resource alone. Safe in a thread."""
    save: Callable[[Resource], None]
    """Stores a change to the `data` or `attributes` of another resource, one that `find` gave."""
    rebuild: Callable[[Resource, Collection[str]], None]
    """Asks, from a signal, for a group's child stack to follow the group's `data`, and to lose those members.

    Raises `ProblemError`.
    """
    holders: Holders
    memo: "Memo"
    """Lasts as long as one task works on the operation. Safe in a thread."""
    assume: Callable[[ObjectKind, str], None] | None = None
    """In a rehearsal: has the cloud make up an object, with the given name for its id."""
    on_real_cloud: bool = False
    """Elsewhere no guest could reach an object store, so orchweb's own URLs stand in for temporary ones."""
    play: Callable[[Deployment], bool] | None = None
    """In a rehearsal that runs scripts: hands a deployment to the guest, and says whether that took it."""

    @classmethod
    def for_reading(
        cls, cloud: Cloud, poll_access: Callable[[UUID], Mapping[str, Value]] = lambda resource_id: {}
    ) -> "Context":
        """For `is_sound` and `drift` outside a run. Only `observe` needs `poll_access` too."""

        def access(resource: Resource) -> Mapping[str, Value]:
            return poll_access(resource.id)

        from orchweb.resources.memo import Memo

        nothing: Any = None
        return cls(cloud, nothing, Secrets(), nothing, nothing, access, nothing, nothing, nothing, Memo())

    @property
    def rehearsing(self) -> bool:
        return self.assume is not None

    def sign_in_for(self, resource: Resource) -> dict[str, Value]:
        """The credentials with which a guest signals the resource by HEAT_SIGNAL. Not safe in a thread."""
        credentials = {key: value for key, value in self.poll_access(resource).items() if key in SIGN_IN_KEYS}
        self.secrets.add(credentials.get("password"))
        return credentials
