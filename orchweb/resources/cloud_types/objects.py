"""Types whose resource is one object in a cloud."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from orchweb.cloud.protocol import CloudAction, CloudError, CloudObject, Fields, ObjectKind
from orchweb.hot import codes
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import NOT_YET, Value, reveal
from orchweb.resources import fields
from orchweb.resources.base import Step
from orchweb.resources.cloud_types import as_built
from orchweb.resources.cloud_types.base import CloudType
from orchweb.resources.cloud_types.refusals import hint_for
from orchweb.resources.cloud_types.step import SHORTEST_POLL, StepContext
from orchweb.resources.drift import GONE, STATUS, Drift
from orchweb.resources.drift.compare import as_written, differences, is_same
from orchweb.resources.resource import Context, Resource

FIRST_POLL = 1
"""Seconds. An object that is not built at once is seldom ready sooner, and a wide stack has many."""


class ObjectType(CloudType):
    object_kind: ClassVar[ObjectKind]
    create_shows_all: ClassVar[bool] = False
    """Whether the answer to a create holds all that a read would."""

    follows: ClassVar[Mapping[str, Collection[str]]] = {}
    """For an attribute, the properties that change it, beside the one that has its name."""

    # What a type may add to its declaration

    def parent(self, step: StepContext) -> str:
        return ""

    def request(self, step: StepContext) -> dict[str, Any]:
        """The fields of the object as it should be."""
        named = {"name": step.resource.physical_name} if "name" in self.properties else {}
        return named | fields.request(self.properties, step.values)

    def make(self, step: StepContext) -> CloudObject:
        request = self.request(step)
        return step.cloud.create(self.object_kind, request, step.resource.token, **self.within(step))

    def find(self, step: StepContext) -> CloudObject | None:
        """The object that an earlier try made."""
        return step.cloud.find(self.object_kind, step.resource.token, **self.within(step))

    def is_busy(self, found: CloudObject) -> bool:
        return found.get("status") == "BUILD"

    def fault(self, found: CloudObject) -> str | None:
        return "Its status is ERROR." if found.get("status") == "ERROR" else None

    def is_going(self, found: CloudObject) -> bool:
        """Whether the cloud has begun to delete the object."""
        return False

    def is_ruined(self, step: StepContext, found: CloudObject) -> bool:
        """Whether a new object is the only remedy, after an action on this one has failed."""
        return self.fault(found) is not None

    def change(self, step: StepContext, found: CloudObject) -> Step:
        """Start on the pending changes."""
        if changes := self.changes(step):
            step.cloud.update(self.object_kind, step.id, changes, **self.within(step))
        step.applied(*step.pending)
        return None

    def changes(self, step: StepContext) -> dict[str, Any]:
        request = self.request(step)
        return {
            key: request.get(key, field.reset)
            for name in step.pending
            if isinstance(field := self.properties.get(name), fields.Field)
            and (key := fields.key_of(name, field))
            and (key in request or field.reset is not None or field.names)
        }

    def complete(self, step: StepContext, found: CloudObject) -> bool:
        """Bring about what the request could not hold. Return whether the object may have changed."""
        return False

    def before_removal(self, step: StepContext, found: CloudObject) -> Step:
        return None

    def describe(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        return {name: found.get(name) for name in self.attributes if name not in self.fetched_attributes}

    def fetch(self, step: StepContext, found: CloudObject, name: str) -> Value:
        """One of the `fetched_attributes`."""
        return found.get(name)

    def expected(self, step: StepContext) -> dict[str, Value]:
        """By property: what `shown` should give. This makes no call."""
        return fields.expectations(self.properties, step.values)

    def shown(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        """By property: what the object has, in the template's form. This makes no call."""
        return as_written(self.properties, found)

    def compare(self, step: StepContext, found: CloudObject) -> Iterator[Drift]:
        """A type adds here what takes further calls, or is no property."""
        return self._differences(step, found)

    def _differences(self, step: StepContext, found: CloudObject) -> Iterator[Drift]:
        expected, shown = self.expected(step), self.shown(step, found)
        built = as_built.recall(step, expected)
        for name in built.keys() & shown.keys():
            if is_same(self.properties[name], built[name], shown[name]):
                del shown[name]
        return differences(self.properties, expected | as_built.choices(step, expected), shown)

    def has_part(self, data: Mapping[str, Any], attributes: Mapping[str, Any], other: CloudObject) -> bool:
        """Whether another object was made as a part of the one that has this stored state."""
        return False

    # The steps

    def handle_create(self, step: StepContext) -> Step:
        if not step.id:
            earlier = None if step.resource.is_new else self.find(step)
            step.resource.physical_id = (made := earlier or self.make(step))["id"]
            if self.is_busy(made):
                return self.wait_until_ready(step, FIRST_POLL)
            if self.create_shows_all:
                return self._accept(step, made)
        return self.settle(step)

    def handle_update(self, step: StepContext) -> Step:
        if self.is_busy(found := self.read(step)):
            return self.wait_until_ready(step)
        if step.recall("drifted") is None:
            step.note("drifted", self._drifted_before(step, found))
        repaired = step.repairs.keys() - set(step.recall("changed") or ())
        chosen = as_built.choices(step, self.expected(step))
        step.values |= {name: value for name, value in chosen.items() if name in repaired}
        return (self.change(step, found) if step.pending else None) or self.settle(step)

    def _drifted_before(self, step: StepContext, found: CloudObject) -> list[str]:
        """The properties that the object did not have as they were before this update."""
        earlier = step.resource.draft()
        earlier.properties = earlier.previous or earlier.properties
        drifts = self._differences(StepContext(earlier, step.context), found) if earlier.served else ()
        return sorted({drift.name for drift in drifts})

    def settle(self, step: StepContext) -> Step:
        if self.is_busy(found := self.read(step)):
            return self.wait_until_ready(step)
        return self._accept(step, found)

    def _accept(self, step: StepContext, found: CloudObject) -> Step:
        self.require_sound(step, found)
        found = self.read(step) if self.complete(step, found) else found
        sent = step.recall("changed") if step.resource.served else step.values
        as_built.note(step, self.expected(step), self.shown(step, found), sent or (), step.recall("drifted"))
        self.record(step, found)
        step.introduce(self.object_kind, found)
        return None

    def wait_until_ready(self, step: StepContext, at_least: float = SHORTEST_POLL) -> Step:
        return step.wait(f"the {self.object_kind} to be ready", at_least)

    def handle_check(self, step: StepContext) -> Step:
        self._note_as_built(step, found := self.read(step))
        self.record(step, found)
        self.require_sound(step, found)
        step.resource.differences = self._drift(step, found)
        return None

    def handle_drift(self, step: StepContext) -> Iterable[Drift]:
        if (found := self.get(step)) is None or self.is_going(found):
            return [GONE]
        if fault := self.fault(found):
            return [Drift((STATUS,), "in order", fault, in_place=False)]
        return self._drift(step, found)

    def _drift(self, step: StepContext, found: CloudObject) -> list[Drift]:
        if step.resource.external:
            return []
        unresolved = step.unresolved()
        return [_named(step, drift) for drift in self.compare(step, found) if drift.name not in unresolved]

    def _note_as_built(self, step: StepContext, found: CloudObject) -> None:
        if not step.resource.external:
            as_built.note(step, self.expected(step), self.shown(step, found))

    def handle_adopt(self, step: StepContext) -> Step:
        if step.resource.external and self.get(step) is None:  # Heat takes a name for an external id too.
            with suppress(CloudError):
                step.data["id"] = step.cloud.resolve(self.object_kind, step.id)
        if self.get(step) is None:
            step.assume(self.object_kind, step.id)
        self._note_as_built(step, found := self.read(step))
        self.record(step, found)
        return None

    def handle_delete(self, step: StepContext) -> Step:
        found = self.get(step) if step.id else self.find(step)
        if found is None or any(heir.physical_id == found["id"] for heir in self.heirs(step)):
            return None
        step.resource.physical_id = found["id"]
        if not step.recall("deleted"):
            if self.is_going(found):
                return step.wait(f"the {self.object_kind} to go")
            if wait := self.before_removal(step, found):
                return wait
            step.cloud.delete(self.object_kind, step.id, **self.within(step))
            step.note("deleted")
            if self.get(step) is None:
                return None
        elif not self.is_busy(found):
            self.require_sound(step, found)
        return step.wait(f"the {self.object_kind} to go")

    def heirs(self, step: StepContext) -> list[Resource]:
        """The resources that stay, and that may stand for the same object."""
        return list(filter(None, [step.resource.successor]))

    def is_sound(self, resource: Resource, context: Context) -> bool:
        found = self.get(step := StepContext(resource, context))
        return found is not None and not self.is_going(found) and not self.is_ruined(step, found)

    def assumptions(self, resource: Resource) -> Iterator[Problem]:
        yield from super().assumptions(resource)
        if [self.object_kind, resource.physical_id] in resource.data.get("assumed", ()):
            message = "The {kind} {name} is assumed to exist."
            yield codes.ASSUMED(message, kind=str(self.object_kind), name=resource.physical_id)

    def answers_to(self, resource: Resource) -> Iterable[tuple[str, str]]:
        chosen = (
            name for name, field in self.properties.items() if fields.key_of(name, field) in ("name", "id")
        )
        names = [text for name in chosen if isinstance(text := reveal(resource.properties.get(name)), str)]
        return [(constraint, name) for constraint in self.object_kind.constraints for name in names]

    def steady_attributes(self, resource: Resource, changed: Collection[str]) -> Collection[str]:
        unsure = {"show", "status", *changed}
        names = () if "value_specs" in changed else resource.attributes
        return [name for name in names if unsure.isdisjoint([name, *self.follows.get(name, ())])]

    def observe(self, resource: Resource, context: Context, names: Collection[str]) -> None:
        if found := self.get(step := StepContext(resource, context)):
            self.record(step, found, names)

    def attribute(self, resource: Resource, name: str, selector: Selector) -> Value:
        if name in self.fetched_attributes and name not in resource.attributes:
            return resource.unresolved or NOT_YET
        return super().attribute(resource, name, selector)

    # Reading the object

    def get(self, step: StepContext) -> CloudObject | None:
        return step.cloud.get(self.object_kind, step.data.get("id", step.id), **self.within(step))

    def read(self, step: StepContext) -> CloudObject:
        if (found := self.get(step)) is None:
            message = "The {kind} {id} no longer exists."
            raise ProblemError(codes.CLOUD_ERROR(message, kind=str(self.object_kind), id=step.id))
        return found

    def record(self, step: StepContext, found: CloudObject, names: Collection[str] = ()) -> None:
        resource = step.resource
        needed = [name for name in self.fetched_attributes if name in names or name in resource.attributes]
        fetched = {name: self.fetch(step, found, name) for name in needed}
        resource.attributes = step.marked({"show": found} | self.describe(step, found) | fetched)

    def require_sound(self, step: StepContext, found: CloudObject) -> None:
        if fault := self.fault(found):
            step.resource.attributes = step.resource.attributes | step.marked({"show": found})
            message = "The {kind} is in error: {fault}"
            problem = codes.CLOUD_ERROR(
                message, kind=str(self.object_kind), fault=fault, hint=hint_for(fault)
            )
            raise ProblemError(step.blame(problem, fault, self.clues))

    def act(self, step: StepContext, action: CloudAction, arguments: Fields | None = None) -> None:
        step.cloud.act(self.object_kind, step.id, action, arguments)

    def within(self, step: StepContext) -> dict[str, str]:
        return {"parent": parent} if (parent := self.parent(step)) else {}


def _named(step: StepContext, drift: Drift) -> Drift:
    field = step.schema.get(drift.name)
    field = field and (field.items or field)
    if not (isinstance(field, fields.Field) and field.names):
        return drift
    names = []
    for object_id in (value for value in (drift.expected, drift.found) if value and isinstance(value, str)):
        with suppress(CloudError):
            read = partial(step.cloud.get, field.names, object_id)
            name = (step.context.memo.answer(("in full", field.names, object_id), read) or {}).get("name")
            names += [(object_id, name)] if name and name != object_id else []
    return replace(drift, names=tuple(names))
