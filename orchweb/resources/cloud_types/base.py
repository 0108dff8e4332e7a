"""What every type that calls a cloud shares: names, errors, retries and resumable updates."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from msgspec.structs import replace

from orchweb.cloud.facts import Demand, Finder, Quota
from orchweb.cloud.protocol import CloudError, ConflictError, PassingError
from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.schema import Schema
from orchweb.hot.values import Secret, Value, is_known, masked, reveal, section_of
from orchweb.resources import fields
from orchweb.resources.base import ResourceType, Step, Wait
from orchweb.resources.cloud_types import versions
from orchweb.resources.cloud_types.names import for_lack_of_rights, problem_of
from orchweb.resources.cloud_types.refusals import is_about_policy
from orchweb.resources.cloud_types.step import StepContext, values_of
from orchweb.resources.drift import Drift
from orchweb.resources.fields import Field
from orchweb.resources.holdings import HolderType
from orchweb.resources.resource import Context, PlanContext, Resource

PAUSES = (1, 2, 4, 8, 16, 30, 30)
"""Seconds between tries, while the cloud has a passing fault."""
PAUSES_IN_USE = (0.5, 1, 2, 4)
"""What was using an object may let go of it a moment after its own deletion is reported."""


class CloudType(ResourceType, HolderType, versions.VersionedType):
    """Wraps each step in retries, and locates its errors. A subclass writes the `handle_` methods inside.

    Each is called until it is done.
    """

    properties: ClassVar[Schema]
    calls_cloud = True
    may_outlive_failure = True
    clues: ClassVar[Mapping[str, str]] = {}
    """Phrases of the cloud's that do not name the property to blame, and that property."""
    quota: ClassVar[Quota | None] = None
    """Each resource takes one of this."""
    needs_admin: ClassVar[bool] = False
    """A cloud's default policy lets only an administrator make such an object."""

    def further_demand(self, values: Mapping[str, Any], find: Finder) -> Demand:
        """What it takes besides, by its canonical values. Any part of them may be unknown."""
        return {}

    def privileged(self, values: Mapping[str, Any]) -> Path | None:
        """Where a resource asks for what a cloud's default policy keeps for administrators."""
        return ("type",) if self.needs_admin else None

    def reclaimed(self, step: StepContext) -> Iterable[str]:
        """The properties to apply again, once another resource has displaced this one."""
        return ()

    def check_values(self, values: Mapping[str, Any]) -> Iterable[Problem]:
        """Check the canonical values against each other. Any part of them may be unknown."""
        return ()

    def handle_create(self, step: StepContext) -> Step:
        raise NotImplementedError

    def handle_update(self, step: StepContext) -> Step:
        """Apply `step.pending`. Also finishes a creation that failed after the object was made."""
        raise NotImplementedError

    def handle_delete(self, step: StepContext) -> Step:
        raise NotImplementedError

    def handle_check(self, step: StepContext) -> Step:
        raise NotImplementedError

    def handle_adopt(self, step: StepContext) -> Step:
        raise NotImplementedError

    def handle_drift(self, step: StepContext) -> Iterable[Drift]:
        """Called once, and only reads."""
        return ()

    def is_busy_with(self, error: CloudError) -> bool:
        """Whether a refusal only says to come back later."""
        return False

    def plan(self, resource: Resource, context: PlanContext) -> Iterator[Problem]:
        yield from fields.mistakes(self.name, self.properties, resource.properties)
        for problem in self.check_values(values_of(resource)):
            is_hidden = len(problem.path) > 2 and isinstance(
                resource.properties.get(str(problem.path[1])), Secret
            )
            yield (
                replace(problem, path=problem.path[:2]) if is_hidden else problem
            )  # Its keys are secret too.

    def comparable(self, properties: Mapping[str, Value], old: Resource) -> Mapping[str, Value]:
        return values_of(old, properties)

    def demand(self, resource: Resource, properties: Mapping[str, Value], find: Finder) -> Demand:
        values = values_of(resource, properties)
        if not fields.absent(values.get("tenant_id")):  # The quota is then another project's.
            return {}
        return {**({self.quota: 1} if self.quota else {}), **self.further_demand(values, find)}

    def assumptions(self, resource: Resource) -> Iterator[Problem]:
        assumed, message = resource.data.get("assumed", ()), "The {kind} {value} is assumed to exist."
        for path, field, value in fields.walk(self.properties, resource.properties):
            if [field.names, reveal(value)] in assumed:
                yield codes.ASSUMED(message, kind=str(field.names), value=value, name=masked(value), at=path)
        if not resource.external and (at := self.privileged(values_of(resource))):
            yield codes.ASSUMED("The credentials are assumed to be an administrator's.", at=at)

    def read_export(self, resource: Resource, exported: Mapping[str, Value]) -> None:
        data = section_of(exported, "resource_data")
        kept = {key: data[key] for key in self.kept_data if isinstance(data.get(key), str)}
        super().read_export(resource, {**exported, "resource_data": kept})

    def create(self, resource: Resource, context: Context) -> Step:
        return self.attempt(self._create, resource, context)

    def update(self, resource: Resource, context: Context) -> Step:
        return self.attempt(self._update, resource, context)

    def delete(self, resource: Resource, context: Context) -> Step:
        return self.attempt(self.handle_delete, resource, context, PAUSES_IN_USE)

    def check(self, resource: Resource, context: Context) -> Step:
        return self.attempt(self.handle_check, resource, context)

    def adopt(self, resource: Resource, context: Context) -> Step:
        return self.attempt(self._adopt, resource, context)

    def drift(self, resource: Resource, context: Context) -> list[Drift]:
        """This also serves for an object that the resource does not have yet. Unknowns are not compared."""
        draft = resource.draft()
        unknown = {name for name, value in resource.properties.items() if not is_known(value)}
        draft.properties = resource.properties | dict.fromkeys(unknown)
        unknown |= {field.spells for name in unknown if isinstance(field := self.properties[name], Field)} - {
            ""
        }
        step = StepContext(draft, context)
        if not resource.served:
            step.look_up_names(lenient=True)
        return [drift for drift in self.handle_drift(step) if drift.name not in unknown]

    def _create(self, step: StepContext) -> Step:
        versions.require(step.cloud, self.features(step.resource))
        step.look_up_names()
        return self.handle_create(step)

    def _update(self, step: StepContext) -> Step:
        if not step.recall("compared"):
            try:
                step.look_up_names()
            finally:
                before = values_of(step.resource, step.resource.previous)
                changed = [name for name, value in step.values.items() if value != before[name]]
                changed += self.reclaimed(step) if step.resource.displaced else ()
                step.data["pending"] = list(dict.fromkeys(step.pending + changed))
            step.note("compared")
            step.note("changed", step.pending)
            step.note("repairing", list(step.repairs))
        versions.require(step.cloud, self.features(step.resource))
        if wait := self.handle_update(step):
            return wait
        step.applied(*step.pending)
        step.forget_unused_names()
        return None

    def _adopt(self, step: StepContext) -> Step:
        versions.require(step.cloud, self.features(step.resource))
        step.look_up_names(lenient=True)  # An image, say, may be long gone.
        return self.handle_adopt(step)

    def attempt(
        self,
        handler: Callable[[StepContext], Step],
        resource: Resource,
        context: Context,
        in_use: Sequence[float] = (),
    ) -> Step:
        step = StepContext(resource, context)
        try:
            wait = handler(step)
        except CloudError as error:
            if self.is_busy_with(error):
                return step.wait(f"the cloud, which says: {error}")
            if is_about_policy(str(error)) and (at := self.privileged(step.values)):
                raise ProblemError(for_lack_of_rights(error).inside(*at)) from error
            tries = step.recall("tries") or 0
            pauses = PAUSES if isinstance(error, PassingError) else in_use
            if tries < len(pauses) and isinstance(error, PassingError | ConflictError):
                step.note("tries", tries + 1)
                return Wait(f"another try, because the cloud said: {error}", pauses[tries])
            raise ProblemError(step.blame(problem_of(error), str(error), self.clues)) from error
        step.note("tries", 0)
        if wait is None:
            del step.data["progress"]
        return wait
