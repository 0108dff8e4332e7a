"""Types whose object cannot exist beside the one that it replaces, such as a key pair with a fixed name."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from orchweb.cloud.protocol import CloudObject
from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.hot.values import is_known
from orchweb.resources.base import Step
from orchweb.resources.cloud_types.objects import ObjectType
from orchweb.resources.cloud_types.step import StepContext, values_of
from orchweb.resources.resource import RESTORED, Claim, Resource


class ExclusiveType(ObjectType):
    """Takes a rival's object over if that would serve, as after a rename, and otherwise deletes it first.

    So a resource's stored state has to be enough to make the object again, which a rollback then does.
    """

    unique: ClassVar[tuple[str, ...]]
    """The properties in which no two objects may all agree."""

    def claim(self, values: Mapping[str, Any]) -> Claim:
        return (self.object_kind, *(str(values[name]) for name in self.unique))

    def claims(self, resource: Resource) -> Iterable[Claim]:
        return [self.claim(values_of(resource))]

    def reclaimed(self, step: StepContext) -> Iterable[str]:
        return [name for name, field in self.properties.items() if field.updatable]

    def foresee_failure(self, resource: Resource) -> Problem | None:
        for old in resource.predecessors if resource.previous is None else ():
            clashes = old.resource_type is self and self.claims(old) == self.claims(resource)
            if clashes and old.deletion_policy == "Retain" and is_known(resource.properties):
                message = "The new {kind} cannot exist beside the old one, which the policy Retain keeps."
                return codes.CLOUD_ERROR(message, kind=str(self.object_kind), at=("deletion_policy",))
        return None

    def heirs(self, step: StepContext) -> list[Resource]:
        return [*super().heirs(step), *step.heirs(self.claim(step.values))]

    def handle_create(self, step: StepContext) -> Step:
        if not step.id and (wait := self.make_way(step)):
            return wait
        return super().handle_update(step) if step.recall("inherited") else self.begin(step)

    def begin(self, step: StepContext) -> Step:
        """Build the object, now that nothing is in its way."""
        return super().handle_create(step)

    def handle_update(self, step: StepContext) -> Step:
        if step.resource.displaced and not step.recall("examined"):
            step.displace(self.claim(step.values))
            if (found := self.get(step)) is None or not self.is_own(step, found):
                step.resource.physical_id = ""
                step.note("remade")
            step.note("examined")
        is_remade = step.recall("remade") or not step.id
        return self.handle_create(step) if is_remade else super().handle_update(step)

    def is_own(self, step: StepContext, found: CloudObject) -> bool:
        """Whether the object that has the resource's id is the one that the resource made."""
        return True

    def inherit(self, step: StepContext, rival: Resource) -> None:
        step.resource.physical_id, step.data["pending"] = rival.physical_id, list(self.reclaimed(step))
        step.note("inherited")

    def make_way(self, step: StepContext) -> Step:
        for rival in step.displace(self.claim(step.values)):
            within = self.within(step)
            found = rival.physical_id and step.cloud.get(self.object_kind, rival.physical_id, **within)
            if not found or not self.is_own(StepContext(rival.draft(), step.context), found):
                continue
            if self._would_serve(step, rival, found):
                self.inherit(step, rival)
                return None
            if rival.deletion_policy == "Retain":  # The cloud says whether that is a mistake.
                continue
            if not self.is_busy(found):
                step.cloud.delete(self.object_kind, rival.physical_id, **within)
            if step.cloud.get(self.object_kind, rival.physical_id, **within):
                return step.wait(f"the {self.object_kind} that it replaces to go")
        return None

    def _would_serve(self, step: StepContext, rival: Resource, found: CloudObject) -> bool:
        theirs, is_new = values_of(rival), not step.resource.served and RESTORED not in step.data
        fixed = (name for name in step.values if not self.properties[name].updatable)
        is_whole = not (rival.unhealthy or self.fault(found) or self.is_going(found))
        return is_new and is_whole and all(theirs[name] == step[name] for name in fixed)
