"""Types whose object cannot exist beside the one that it replaces, such as a key pair with a fixed name."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from orchweb.cloud.protocol import CloudObject
from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.hot.values import is_known
from orchweb.resources.base import Step
from orchweb.resources.cloud_types import rivals
from orchweb.resources.cloud_types.objects import ObjectType
from orchweb.resources.cloud_types.work import StepContext, values_of
from orchweb.resources.resource import RESTORED, Claim, Resource


class ExclusiveType(ObjectType):
    """It takes a rival's object over if that would serve, as after a rename, and otherwise deletes it first.

    So its stored state has to be enough to make the object again, which a rollback then does.
    """

    unique: ClassVar[tuple[str, ...]]
    """The properties in which no two objects may all agree."""

    def claim(self, values: Mapping[str, Any]) -> Claim:
        return (self.kind, *(str(values[name]) for name in self.unique))

    def claims(self, resource: Resource) -> Iterable[Claim]:
        return [self.claim(values_of(resource))]

    def reclaimed(self, work: StepContext) -> Iterable[str]:
        return [name for name, field in self.properties.items() if field.updatable]

    def foresee_failure(self, resource: Resource) -> Problem | None:
        for old in resource.predecessors if resource.previous is None else ():
            clashes = old.resource_type is self and self.claim(values_of(old)) == self.claim(
                values_of(resource)
            )
            if clashes and old.deletion_policy == "Retain" and is_known(resource.properties):
                message = "The new {kind} cannot exist beside the old one, which the policy Retain keeps."
                return codes.CLOUD_ERROR(message, kind=str(self.kind), at=("deletion_policy",))
        return None

    def heirs(self, work: StepContext) -> list[Resource]:
        return [*super().heirs(work), *rivals.heirs(work, self.claim(work.values))]

    def build(self, work: StepContext) -> Step:
        if not work.id and (wait := self.make_way(work)):
            return wait
        return super().alter(work) if work.recall("inherited") else self.begin(work)

    def begin(self, work: StepContext) -> Step:
        """Build the object, now that nothing is in its way."""
        return super().build(work)

    def alter(self, work: StepContext) -> Step:
        if work.resource.displaced and not work.recall("examined"):
            rivals.take(work, self.claim(work.values))
            if (found := self.get(work)) is None or not self.is_own(work, found):
                work.resource.physical_id = ""
                work.note("remade")
            work.note("examined")
        is_remade = work.recall("remade") or not work.id
        return self.build(work) if is_remade else super().alter(work)

    def is_own(self, work: StepContext, found: CloudObject) -> bool:
        """Whether the object that has the resource's id is the one that the resource made."""
        return True

    def inherit(self, work: StepContext, rival: Resource) -> None:
        work.resource.physical_id, work.data["pending"] = rival.physical_id, list(self.reclaimed(work))
        work.note("inherited")

    def make_way(self, work: StepContext) -> Step:
        for rival in rivals.take(work, self.claim(work.values)):
            within = self.within(work)
            found = work.cloud.get(self.kind, rival.physical_id, **within) if rival.physical_id else None
            if found is None or not self.is_own(StepContext(rival.draft(), work.context), found):
                continue
            if self._would_serve(work, rival, found):
                self.inherit(work, rival)
                return None
            if rival.deletion_policy == "Retain":  # The cloud says whether that is a mistake.
                continue
            if not self.is_busy(found):
                work.cloud.delete(self.kind, rival.physical_id, **within)
            if work.cloud.get(self.kind, rival.physical_id, **within):
                return work.wait(f"the {self.kind} that it replaces to go")
        return None

    def _would_serve(self, work: StepContext, rival: Resource, found: CloudObject) -> bool:
        theirs, is_new = values_of(rival), not work.resource.served and RESTORED not in work.data
        fixed = (name for name in work.values if not self.properties[name].updatable)
        is_whole = not (rival.unhealthy or self.fault(found) or self.is_going(found))
        return is_new and is_whole and all(theirs[name] == work[name] for name in fixed)
