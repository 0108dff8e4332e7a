"""Types whose resource is one object in a cloud."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, ClassVar

from orchweb.cloud.protocol import CloudError, CloudObject, ObjectKind
from orchweb.hot import codes
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import NOT_YET, Value
from orchweb.resources.base import Step
from orchweb.resources.cloud_types import fields
from orchweb.resources.cloud_types.base import CloudType
from orchweb.resources.cloud_types.work import SHORTEST_POLL, StepContext
from orchweb.resources.resource import Context, Resource

FIRST_POLL = 1
"""Seconds. An object that is not built at once is seldom ready sooner, and a wide stack has many."""


class ObjectType(CloudType):
    kind: ClassVar[ObjectKind]
    create_shows_all: ClassVar[bool] = False
    """Whether the answer to a create holds all that a read would."""

    follows: ClassVar[Mapping[str, Collection[str]]] = {}
    """For an attribute, the properties that change it, beside the one that has its name."""

    # What a type may add to its declaration

    def parent(self, work: StepContext) -> str:
        return ""

    def request(self, work: StepContext) -> dict[str, Any]:
        """The fields of the object as it should be."""
        named = {"name": work.resource.physical_name} if "name" in self.properties else {}
        return named | fields.request(self.properties, work.values)

    def make(self, work: StepContext) -> CloudObject:
        return work.cloud.create(self.kind, self.request(work), work.resource.token, **self.within(work))

    def find(self, work: StepContext) -> CloudObject | None:
        """The object that an earlier try made."""
        return work.cloud.find(self.kind, work.resource.token, **self.within(work))

    def is_busy(self, found: CloudObject) -> bool:
        return found.get("status") == "BUILD"

    def fault(self, found: CloudObject) -> str | None:
        return "Its status is ERROR." if found.get("status") == "ERROR" else None

    def is_going(self, found: CloudObject) -> bool:
        """Whether the cloud has begun to delete it."""
        return False

    def is_ruined(self, work: StepContext, found: CloudObject) -> bool:
        """Whether a new object is the only remedy, after an action on this one has failed."""
        return self.fault(found) is not None

    def change(self, work: StepContext, found: CloudObject) -> Step:
        """Start on the pending changes."""
        if changes := self.changes(work):
            work.cloud.update(self.kind, work.id, changes, **self.within(work))
        work.applied(*work.pending)
        return None

    def changes(self, work: StepContext) -> dict[str, Any]:
        wanted = self.request(work)
        return {
            key: wanted.get(key, field.reset)
            for name in work.pending
            if isinstance(field := self.properties[name], fields.Field)
            and (key := fields.key_of(name, field))
            and (key in wanted or field.reset is not None or field.names)
        }

    def complete(self, work: StepContext, found: CloudObject) -> bool:
        """Bring about what the request could not hold. Return whether the object may have changed."""
        return False

    def before_removal(self, work: StepContext, found: CloudObject) -> Step:
        return None

    def describe(self, work: StepContext, found: CloudObject) -> dict[str, Value]:
        return {name: found.get(name) for name in self.attributes if name not in self.fetched_attributes}

    def fetch(self, work: StepContext, found: CloudObject, name: str) -> Value:
        """One of the `fetched_attributes`."""
        return found.get(name)

    def drift(self, work: StepContext, found: CloudObject) -> dict[str, Value]:
        """The plain properties that the object no longer agrees with, and what it has instead."""
        return {
            name: found[key]
            for name, value in work.values.items()
            if isinstance(value, bool | int | str)
            and value != ""
            and self.properties[name].updatable
            and (key := fields.key_of(name, self.properties[name])) in found
            and found[key] != value
        }

    # The steps

    def build(self, work: StepContext) -> Step:
        if not work.id:
            earlier = None if work.resource.is_new else self.find(work)
            work.resource.physical_id = (made := earlier or self.make(work))["id"]
            if self.is_busy(made):
                return self.wait_until_ready(work, FIRST_POLL)
            if self.create_shows_all:
                return self._accept(work, made)
        return self.settle(work)

    def alter(self, work: StepContext) -> Step:
        if self.is_busy(found := self.read(work)):
            return self.wait_until_ready(work)
        return (self.change(work, found) if work.pending else None) or self.settle(work)

    def settle(self, work: StepContext) -> Step:
        if self.is_busy(found := self.read(work)):
            return self.wait_until_ready(work)
        return self._accept(work, found)

    def _accept(self, work: StepContext, found: CloudObject) -> Step:
        self.require_sound(work, found)
        self.record(work, self.read(work) if self.complete(work, found) else found)
        return None

    def wait_until_ready(self, work: StepContext, at_least: float = SHORTEST_POLL) -> Step:
        return work.wait(f"the {self.kind} to be ready", at_least)

    def inspect(self, work: StepContext) -> Step:
        self.record(work, found := self.read(work))
        self.require_sound(work, found)
        for name, value in work.marked(self.drift(work, found)).items():
            message = "The {kind} has been changed outside the stack: its {name} is now {value}."
            work.resource.warnings.append(
                codes.DRIFT(message, kind=str(self.kind), name=name, value=value, at=("properties", name))
            )
        return None

    def take_over(self, work: StepContext) -> Step:
        if work.resource.external and self.get(work) is None:  # Heat takes a name for an external id too.
            with suppress(CloudError):
                work.data["id"] = work.cloud.resolve(self.kind, work.id)
        if self.get(work) is None:
            work.assume(self.kind, work.id)
        self.record(work, self.read(work))
        return None

    def remove(self, work: StepContext) -> Step:
        found = self.get(work) if work.id else self.find(work)
        if found is None or any(heir.physical_id == found["id"] for heir in self.heirs(work)):
            return None
        work.resource.physical_id = found["id"]
        if not work.recall("deleted"):
            if self.is_going(found):
                return work.wait(f"the {self.kind} to go")
            if wait := self.before_removal(work, found):
                return wait
            work.cloud.delete(self.kind, work.id, **self.within(work))
            work.note("deleted")
            if self.get(work) is None:
                return None
        elif not self.is_busy(found):
            self.require_sound(work, found)
        return work.wait(f"the {self.kind} to go")

    def heirs(self, work: StepContext) -> list[Resource]:
        """The resources that stay, and that may stand for the same object."""
        return list(filter(None, [work.resource.successor]))

    def is_sound(self, resource: Resource, context: Context) -> bool:
        found = self.get(work := StepContext(resource, context))
        return found is not None and not self.is_going(found) and not self.is_ruined(work, found)

    def assumptions(self, resource: Resource) -> Iterator[Problem]:
        yield from super().assumptions(resource)
        if [self.kind, resource.physical_id] in resource.data.get("assumed", ()):
            message = "The {kind} {name} is assumed to exist."
            yield codes.ASSUMED(message, kind=str(self.kind), name=resource.physical_id)

    def steady_attributes(self, resource: Resource, changed: Collection[str]) -> Collection[str]:
        unsure = {"show", "status", *changed}
        names = () if "value_specs" in changed else resource.attributes
        return [name for name in names if unsure.isdisjoint([name, *self.follows.get(name, ())])]

    def observe(self, resource: Resource, context: Context, names: Collection[str]) -> None:
        if found := self.get(work := StepContext(resource, context)):
            self.record(work, found, names)

    def attribute(self, resource: Resource, name: str, selector: Selector) -> Value:
        if name in self.fetched_attributes and name not in resource.attributes:
            return resource.unresolved or NOT_YET
        return super().attribute(resource, name, selector)

    # Reading the object

    def get(self, work: StepContext) -> CloudObject | None:
        return work.cloud.get(self.kind, work.data.get("id", work.id), **self.within(work))

    def read(self, work: StepContext) -> CloudObject:
        if (found := self.get(work)) is None:
            message = "The {kind} {id} no longer exists."
            raise ProblemError(codes.CLOUD_ERROR(message, kind=str(self.kind), id=work.id))
        return found

    def record(self, work: StepContext, found: CloudObject, names: Collection[str] = ()) -> None:
        resource = work.resource
        wanted = [name for name in self.fetched_attributes if name in names or name in resource.attributes]
        fetched = {name: self.fetch(work, found, name) for name in wanted}
        resource.attributes = work.marked({"show": found} | self.describe(work, found) | fetched)

    def require_sound(self, work: StepContext, found: CloudObject) -> None:
        if fault := self.fault(found):
            work.resource.attributes = work.resource.attributes | work.marked({"show": found})
            problem = codes.CLOUD_ERROR("The {kind} is in error: {fault}", kind=str(self.kind), fault=fault)
            raise ProblemError(work.blame(problem, fault, self.clues))

    def within(self, work: StepContext) -> dict[str, str]:
        return {"parent": parent} if (parent := self.parent(work)) else {}
