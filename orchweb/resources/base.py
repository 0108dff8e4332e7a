"""What a resource type declares and does."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import ClassVar, Literal, Self

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.cloud.facts import Demand, Finder
from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.diagnostics.spelling import misspelling, suggest
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.schema import Schema
from orchweb.hot.template.reader import Template
from orchweb.hot.values import Value, section_of
from orchweb.resources.drift import Drift
from orchweb.resources.families import Family
from orchweb.resources.resource import MOCKED, Claim, Context, PlanContext, Resource, now
from orchweb.resources.siblings import ImplicitDependencies, Sibling

ID_OUTPUT = "OS::stack_id"
"""The output with which a nested template says what `get_resource` gives for it."""


class Wait(Struct, frozen=True):
    """The answer of a step that is not done. The step is called again, perhaps by another worker."""

    reason: str
    """What is awaited, as a phrase."""
    seconds: float | None = None
    """When to call again, at the latest."""
    signal: Resource | None = None
    """Also call again when this resource is signalled."""

    def counted_from(self, start: datetime) -> Self:
        """What is left of the wait, if it began at `start`."""
        return replace(self, seconds=self.seconds and max(self.seconds - (now() - start).total_seconds(), 0))

    @property
    def open_ended(self) -> bool:
        return self.signal is not None or self.seconds is None


Step = Wait | None
"""None means done. A step fails by raising `ProblemError`, with a path inside the resource's definition."""
LogCall = Callable[[], str | None] | None
"""A call to the cloud, which the engine makes in a thread."""


class ResourceType:
    """One instance serves every resource of the type, so it keeps no state."""

    name: ClassVar[str]
    former_names: ClassVar[Sequence[str]] = ()
    family: ClassVar[Family | None] = None
    """Chooses the icon. With None, the words in the name do."""
    headlines: ClassVar[Sequence[str]] = ()
    """Forms of the fact that its node shows, such as `{size} GiB`, of attributes or else properties."""
    properties: ClassVar[Schema | None] = {}
    """None if any properties are accepted."""
    ignores_properties: ClassVar[bool] = False
    """The properties are never read, so a mistake in them is only a warning, and a change is no update."""
    stands_in: ClassVar[bool] = False
    """The type is Heat's and orchweb does not build it, so only a rehearsal may run it."""
    update_policy: ClassVar[Schema] = {}
    attributes: ClassVar[Mapping[str, str]] = {}
    """The description of each attribute."""
    attribute_sources: ClassVar[Mapping[str, str]] = {}
    """The property that an attribute is made from, where there is one. A trace goes on there."""
    calls_cloud: ClassVar[bool] = False
    """The steps run concurrently, and only after the intent to run them has been committed."""
    is_link: ClassVar[bool] = False
    """The resource only joins two objects of a cloud, and so can be made again just as it was."""
    holds_data: ClassVar[bool] = False
    """Deleting the resource loses what no template can bring back."""
    restores: ClassVar[Sequence[str]] = ()
    """The keys of a snapshot's `data` that a restore hands back, under `RESTORED`. The first is needed."""
    snapshots_on_delete: ClassVar[bool] = False
    """The type can honour the deletion policy Snapshot."""
    may_outlive_failure: ClassVar[bool] = False
    """After a failure an update keeps the resource, if `is_sound`."""
    outlives_failed_delete: ClassVar[bool] = False
    """An update takes the resource back after its delete has failed, with no cloud to ask."""
    passed_on: ClassVar[Collection[str]] = ()
    """A change to one of these properties changes the attributes of the cloud objects that use it."""
    fetched_attributes: ClassVar[Collection[str]] = ()
    """These attributes cost a cloud call, so `observe` gets them only when something refers to them."""
    fetched_from: ClassVar[Collection[str]] = ()
    """The names of the types whose resources change its `fetched_attributes`."""
    changing_attributes: ClassVar[Collection[str]] = ()
    """Other resources change these, so `observe` gets them again for an output that refers to them."""
    kept_data: ClassVar[Sequence[str]] = ()
    """For a type that `calls_cloud`: the text in an export's `resource_data` that the cloud cannot tell."""
    may_lack_id: ClassVar[bool] = False
    """The resource can be adopted from an export that has no id for it."""
    speaks_for_guest: ClassVar[bool] = False
    """The attributes are what a server has sent, so in a rehearsal they are null or empty."""
    takes_signals: ClassVar[bool] = False
    defers_signals: ClassVar[bool] = False
    """Signals wait until no other operation is running."""

    @property
    def is_cloud_object(self) -> bool:
        return self.calls_cloud and not self.is_link

    @property
    def is_irreplaceable(self) -> bool:
        """Once the resource is deleted, a rollback could only make another."""
        return self.is_cloud_object or self.holds_data

    @property
    def has_lints(self) -> bool:
        """Every rule in `lints` starts from a cloud's object, or from what is meant for a guest."""
        return self.calls_cloud or self.family in (Family.CONFIG, Family.DEPLOYMENT, Family.WAIT)

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        """Work out what follows from the properties alone, and check them against each other.

        This runs before `create` and `update`, and also in validation, where any property may be unknown.
        """
        return ()

    def implicit_dependencies(self, me: Sibling) -> ImplicitDependencies:
        """For a type that `calls_cloud`: the others of such types that it must wait for, unasked."""
        return ()

    def comparable(self, properties: Mapping[str, Value], old: Resource) -> Mapping[str, Value]:
        """Properties in the form that an update compares, where two spellings of one thing are equal."""
        return properties

    def is_always_replaced(self, properties: Mapping[str, Value]) -> bool:
        """Whether every update of its stack replaces the resource."""
        return False

    def forces_replacement(self, name: str, new: Mapping[str, Value], old: Resource) -> bool:
        """Whether a change to the property `name` cannot be made in place. `new` may hold unknowns."""
        return self.properties is not None and name in self.properties and not self.properties[name].updatable

    def erases(self, resource: Resource, changed: Collection[str]) -> bool:
        """For a plan: whether the update in place of these properties destroys the resource's data."""
        return False

    def interruption(self, resource: Resource, changed: Collection[str]) -> str:
        """For a plan: how the update in place of these properties disturbs what uses the resource."""
        return ""

    def foresee_failure(self, resource: Resource) -> Problem | None:
        """For a plan: what is sure to fail the update, or the replacement of its `predecessors`."""
        return None

    def demand(self, resource: Resource, properties: Mapping[str, Value], find: Finder) -> Demand:
        """For a plan: what a resource with these properties takes of the project's quotas, at least."""
        return {}

    def steady_attributes(self, resource: Resource, changed: Collection[str]) -> Collection[str]:
        """For a plan: the attributes that an update in place of these properties leaves as they are."""
        return ()

    def answers_to(self, resource: Resource) -> Iterable[tuple[str, str]]:
        """For a plan: each custom constraint that its object will meet, with the name that it will have."""
        return ()

    def takes_along(self, resource: Resource) -> Iterable[str]:
        """For a plan: the ids of the objects that the cloud deletes along with this one."""
        return ()

    def runs_script(self, resource: Resource, action: str) -> bool:
        """For a plan: whether CREATE, UPDATE or DELETE has a server run something."""
        return False

    def script_path(self, resource: Resource, action: str) -> Path:
        """For a config: where among its properties the text lies that a server runs for an action."""
        return (name,) if (name := self.attribute_sources.get("config")) else ()

    def needs_guest(self, resource: Resource) -> bool:
        """For a plan: whether a server has to reach orchweb for the resource to complete."""
        return False

    def guest_transport(self, resource: Resource) -> str | None:
        """For a plan: the name of the property that says how a server and orchweb talk, if they do."""
        return None

    def uses_swift(self, resource: Resource) -> bool:
        """For a plan: whether a server and orchweb talk through temporary URLs, on a real cloud."""
        return False

    def dead_ends(self, resource: Resource, loopback_url: str | None) -> Iterable[Problem]:
        """For a plan: the calls that a real cloud is to make for the resource, and that will not arrive.

        `loopback_url` is orchweb's address, if the stack has a scaling policy that no cloud can reach there.
        """
        return ()

    def restoration(self, old: Resource, saved: Mapping[str, Value]) -> Literal["keep", "update", "replace"]:
        """The least that a resource needs, to get back the `data` that it has in a snapshot."""
        return "keep"

    def checkpoint(self, resource: Resource) -> dict[str, Value]:
        """What a rollback will need to know of a resource before its update. See `PlanContext.earlier`."""
        return {}

    def claims(self, resource: Resource) -> Iterable[Claim]:
        """For a type that `calls_cloud`: what a resource holds, or is about to. See `Context.holders`."""
        return ()

    def create(self, resource: Resource, context: Context) -> Step:
        resource.physical_id = resource.physical_name
        return None

    def update(self, resource: Resource, context: Context) -> Step:
        return None

    def tidy(self, resource: Resource, context: Context) -> Step:
        """Finish an update that set `UNTIDY`, once the whole tree is built, and unset that."""
        return None

    def delete(self, resource: Resource, context: Context) -> Step:
        """Also called for a resource whose creation failed or was interrupted."""
        return None

    def check(self, resource: Resource, context: Context) -> Step:
        return None

    def suspend(self, resource: Resource, context: Context) -> Step:
        return None

    def resume(self, resource: Resource, context: Context) -> Step:
        return None

    def snapshot(self, resource: Resource, context: Context) -> Step:
        """Save whatever the stack's templates and this resource's `data` would not restore."""
        return None

    def read_export(self, resource: Resource, exported: Mapping[str, Value]) -> None:
        """Before adoption: take what is needed from its entry in an export, be it ours or Heat's."""
        if isinstance(physical_id := exported.get("resource_id"), str):
            resource.physical_id = physical_id
        elif not self.may_lack_id:
            raise ProblemError(codes.RESOURCE_FAILED("The export has no id for {name}.", name=resource.name))
        resource.data |= section_of(exported, "resource_data")

    def adopt(self, resource: Resource, context: Context) -> Step:
        """Take over an object that exists. `physical_id` and `data` are set; fill in the attributes."""
        return None

    def is_sound(self, resource: Resource, context: Context) -> bool:
        """Whether a resource that failed still exists, and is worth keeping. Raises `CloudError`."""
        return False

    def drift(self, resource: Resource, context: Context) -> Iterable[Drift]:
        """For a type that `calls_cloud`: how the object `physical_id` differs from the properties.

        This only reads, and uses nothing of `context` but the cloud. Raises `CloudError`.
        """
        return ()

    def observe(self, resource: Resource, context: Context, names: Collection[str]) -> None:
        """Bring the attributes up to date, `names` among them. Raises `CloudError`."""

    def console_log(self, resource: Resource, others: Iterable[Resource], context: Context) -> LogCall:
        """After a time-out: gets the log of whichever of the root's `others` should have signalled."""
        return None

    def assumptions(self, resource: Resource) -> Iterable[Problem]:
        """In a rehearsal: what has been taken for granted about the resource."""
        return ()

    def mocked_attributes(self, resource: Resource) -> Mapping[str, Value]:
        """In a test: the attributes that follow from what is `MOCKED`."""
        return dict(resource.data[MOCKED])

    def check_mock(self, resource: Resource, name: str, value: Value) -> None:
        """Raises `ProblemError` unless a test can give this to the resource."""
        self.attribute(resource, name, Selector())

    def signal(self, resource: Resource, payload: Value, context: Context) -> str | None:
        """Handle a signal, and say what came of it for the event log."""
        raise NotImplementedError

    def after_signals(self, resource: Resource, context: Context) -> None:
        """Called once for the signals that came together. It may change only other resources."""

    def reference(self, resource: Resource) -> Value:
        """What `get_resource` gives, once there is a physical id."""
        return resource.physical_id

    def attribute_names(self, resource: Resource) -> Collection[str]:
        """What `get_attr` with no attribute gives."""
        return self.attributes

    def attribute(self, resource: Resource, name: str, selector: Selector) -> Value:
        if name not in self.attributes and name != "show":
            hint = suggest(name, self.attributes, "attributes")
            message = "{type} has no attribute {name}."
            about: dict[str, Value] = {"type": self.name, "name": name, "resource": resource.name}
            extras = misspelling(name, self.attributes, position=1)
            raise ProblemError(codes.UNKNOWN_ATTRIBUTE(message, hint=hint, extras=extras, **about))
        return selector.select(resource.attributes.get(name, resource.unresolved))


class Child(Struct, frozen=True):
    """The stack that a resource expands into."""

    template: Template
    parameters: Mapping[str, Value] = field(default_factory=dict)
    parameters_at: tuple[str, ...] = ("properties",)
    """Where the parameters are written, inside the resource's definition."""
    is_group: bool = False
    isolated: bool = False
    """The child takes its parameters as a root does, and not as the properties of a nested template."""
    waves: Sequence[Sequence[str]] = ()
    """The members to work on together, in turn. Empty for all at once."""
    pause: float = 0
    """Seconds between waves."""
    rolling: bool = False
    """Each wave deletes what it has replaced, before the next begins."""
    spares: Collection[str] = ()
    """Members that exist only while the waves run, to keep enough in service."""


class NestingType(ResourceType):
    """A type whose resources are child stacks. The engine expands, updates and deletes the child."""

    family = Family.STACK

    def child(self, resource: Resource, context: PlanContext) -> Child | None:
        """Raises `ProblemError`. In validation, None says that the child is not known yet."""
        raise NotImplementedError

    def built(self, resource: Resource) -> None:
        """Called each time that the child has been brought in line, with success."""

    def deadline(self, resource: Resource) -> datetime | None:
        """When waits inside the child must end, if that may be before the operation's own deadline."""
        return None

    def read_export(self, resource: Resource, exported: Mapping[str, Value]) -> None:
        """The child is a new stack, whose resources are adopted in their turn."""
