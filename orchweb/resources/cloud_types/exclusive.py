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
from orchweb.resources.resource import INHERITED_FROM, RESTORED, Claim, Resource

MAX_WAITS = 20
"""For another resource to move its object out of the way. Two that swap places would wait for ever."""


class ExclusiveType(ObjectType):
    """Takes a rival's object over if that would serve, as after a rename, and otherwise deletes it first.

    So a resource's stored state has to be enough to make the object again, which a rollback then does.
    """

    unique: ClassVar[tuple[str, ...]]
    """The properties in which no two objects may all agree."""
    makes_up_names: ClassVar[bool] = False
    """An object with no `name` is given one that nothing contests."""

    def claim(self, values: Mapping[str, Any]) -> Claim:
        return (self.object_kind, *(str(values[name]) for name in self.unique))

    def claims_for(self, values: Mapping[str, Any]) -> list[Claim]:
        """More than one, if the object is unique in several ways."""
        return [] if self.makes_up_names and not values["name"] else [self.claim(values)]

    @property
    def can_move(self) -> bool:
        """Whether an update in place can change what the object claims."""
        return any(self.properties[name].updatable for name in self.unique)

    def claims(self, resource: Resource) -> Iterable[Claim]:
        is_moving = self.can_move and resource.previous is not None
        earlier = self.claims_for(values_of(resource, resource.previous)) if is_moving else []
        return [*self._held_by(resource), *earlier]

    def _held_by(self, resource: Resource) -> list[Claim]:
        """Two resources that stand for one object may have come to differ in all but its id."""
        by_id: list[Claim] = [(self.object_kind, resource.physical_id)] if resource.physical_id else []
        return self.claims_for(values_of(resource)) + (by_id if self.can_move else [])

    def reclaimed(self, step: StepContext) -> Iterable[str]:
        return [name for name, field in self.properties.items() if field.updatable]

    def foresee_failure(self, resource: Resource) -> Problem | None:
        for old in resource.predecessors if resource.previous is None else ():
            theirs = self.claims_for(values_of(old)) if old.resource_type is self else []
            clashes = any(claim in theirs for claim in self.claims_for(values_of(resource)))
            if clashes and old.deletion_policy == "Retain" and is_known(resource.properties):
                message = "The new {kind} cannot exist beside the old one, which the policy Retain keeps."
                return codes.CLOUD_ERROR(message, kind=str(self.object_kind), at=("deletion_policy",))
        return None

    def heirs(self, step: StepContext) -> list[Resource]:
        holders = (heir for claim in self._held_by(step.resource) for heir in step.heirs(claim))
        return [*super().heirs(step), *holders]

    def handle_create(self, step: StepContext) -> Step:
        if not step.id and (wait := self.make_way(step)):
            return wait
        return super().handle_update(step) if step.recall("inherited") else self.begin(step)

    def begin(self, step: StepContext) -> Step:
        """Build the object, now that nothing is in its way."""
        return super().handle_create(step)

    def handle_update(self, step: StepContext) -> Step:
        if step.resource.displaced and not step.recall("examined"):
            step.displace(*self._held_by(step.resource))
            if (found := self.get(step)) is None or not self.is_own(step, found):
                step.resource.physical_id = ""
                step.note("remade")
            step.note("examined")
        if step.recall("remade") or not step.id:
            return self.handle_create(step)
        return (self.make_way(step) if self.can_move else None) or super().handle_update(step)

    def is_own(self, step: StepContext, found: CloudObject) -> bool:
        """Whether the object that has the resource's id is the one that the resource made."""
        return True

    def inherit(self, step: StepContext, rival: Resource) -> None:
        step.resource.physical_id, step.data["pending"] = rival.physical_id, list(self.reclaimed(step))
        step.data[INHERITED_FROM] = rival.token
        step.note("inherited")

    def make_way(self, step: StepContext) -> Step:
        holders, claims = step.context.holders, self.claims_for(step.values)
        rivals = dict.fromkeys(rival for claim in claims for rival in holders.rivals(step.resource, claim))
        staying = [rival for rival in rivals if self.can_move and holders.is_staying(rival)]
        if staying and (waits := step.recall("waits") or 0) < MAX_WAITS:
            step.note("waits", waits + 1)
            return step.wait(f"{staying[0].name} to move its {self.object_kind} out of the way")
        outgoing = [rival for rival in rivals if rival not in staying]
        step.resource.displaces += outgoing
        for rival in outgoing:
            theirs = StepContext(rival.draft(), step.context)
            found = self.get(theirs) if theirs.id else self.find(theirs)
            if not found or found["id"] == step.id or not self.is_own(theirs, found):
                continue
            theirs.resource.physical_id = found["id"]
            if not step.id and self._would_serve(step, theirs.resource, found):
                self.inherit(step, theirs.resource)
                continue
            if rival.deletion_policy == "Retain":  # The cloud says whether that is a mistake.
                continue
            if wait := self.clear_away(step, theirs, found):
                return wait
        return None

    def clear_away(self, step: StepContext, theirs: StepContext, found: CloudObject) -> Step:
        if not self.is_busy(found):
            step.cloud.delete(self.object_kind, theirs.id, **self.within(theirs))
        return step.wait(f"the {self.object_kind} that it replaces to go") if self.get(theirs) else None

    def _would_serve(self, step: StepContext, rival: Resource, found: CloudObject) -> bool:
        theirs, is_new = values_of(rival), not step.resource.served and RESTORED not in step.data
        fixed = (name for name in step.values if not self.properties[name].updatable)
        is_whole = not (rival.unhealthy or self.fault(found) or self.is_going(found))
        return is_new and is_whole and all(theirs[name] == step[name] for name in fixed)
