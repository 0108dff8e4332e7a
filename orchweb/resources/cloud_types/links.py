"""Types whose resource joins two objects, and is no object itself."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, ClassVar

from orchweb.cloud.protocol import NotFoundError
from orchweb.hot import codes
from orchweb.hot.problems import ProblemError
from orchweb.resources.base import Step, Wait
from orchweb.resources.cloud_types.base import CloudType
from orchweb.resources.cloud_types.step import StepContext, values_of
from orchweb.resources.drift import GONE, Drift
from orchweb.resources.families import Family
from orchweb.resources.resource import Claim, Context, Resource

MAX_REJOINS = 2
Ends = Mapping[str, Any]
"""The canonical values that a link was made from."""


class ObjectlessType(CloudType):
    """The resource is something that other objects hold, so its id is made up, and an update restores it."""

    may_lack_id = is_link = True

    def identify(self, step: StepContext) -> str:
        """The physical id, in Heat's form."""
        raise NotImplementedError

    def make_own(self, step: StepContext) -> None:
        """Fail unless the cloud has all that the resource stands for, and record that as its own."""
        raise NotImplementedError

    def handle_adopt(self, step: StepContext) -> Step:
        if step.resource.external:
            return None
        if step.context.rehearsing:
            return self.handle_create(step)
        self.make_own(step)
        step.resource.physical_id = step.id or self.identify(step)
        return None

    def check(self, resource: Resource, context: Context) -> Step:
        return None if resource.external else super().check(resource, context)

    def is_sound(self, resource: Resource, context: Context) -> bool:
        return True


class LinkType(ObjectlessType):
    """A link cannot carry a token. Its ends are stored before it is made, and so mark it as ours."""

    family = Family.LINK
    phrase: ClassVar[str]

    def claim(self, ends: Ends) -> Claim:
        """What the link occupies. Types that can make the same link name it alike."""
        raise NotImplementedError

    def excludes(self, step: StepContext, ends: Ends) -> bool:
        """Whether a rival's link, with these ends, has to be undone before this one can be made."""
        return False

    def clear_the_way(self, step: StepContext, ends: Ends) -> None:
        """Before a rival's link is undone: move aside what the cloud would refuse that for."""

    def is_upheld_by(self, heir: Resource, ends: Ends) -> bool:
        """Whether the link, which exists, is the one that another resource with its claim stands for."""
        return heir.served and not heir.displaced and heir.previous is None

    def exists(self, step: StepContext, ends: Ends) -> bool:
        raise NotImplementedError

    def join(self, step: StepContext, ends: Ends) -> None:
        raise NotImplementedError

    def separate(self, step: StepContext, ends: Ends) -> None:
        raise NotImplementedError

    def is_moving(self, step: StepContext, ends: Ends) -> bool:
        """Whether the cloud is still making or undoing the link."""
        return False

    def compare(self, step: StepContext) -> Iterable[Drift]:
        """How a link that exists differs in more than its ends."""
        return ()

    def claims(self, resource: Resource) -> Iterable[Claim]:
        return {self.claim(ends) for ends in (values_of(resource), resource.data.get("ends")) if ends}

    def handle_create(self, step: StepContext) -> Step:
        ends = step.values
        outgoing = step.displace(self.claim(ends))
        if step.data.get("ends") != ends:
            if not outgoing and self.exists(step, ends):
                self.join(step, ends)  # Someone else made it. The cloud says whether that is a mistake.
            step.data["ends"] = ends
            return Wait("its intent to be stored", 0)
        for rival in outgoing:
            theirs = rival.data.get("ends") if rival.resource_type is self else None
            if theirs and self.excludes(step, theirs):
                self.clear_the_way(step, theirs)
                if wait := self.undo(step, theirs, str(rival.id)):
                    return wait
        if not (self.is_moving(step, ends) or self.exists(step, ends) or step.recall("joined")):
            self.join(step, ends)
            step.note("joined")
        if self.is_moving(step, ends):
            return step.wait(f"the {self.phrase} to be made")
        if not self.exists(step, ends):
            if outgoing and (tries := step.recall("rejoined") or 0) < MAX_REJOINS:
                step.note("rejoined", tries + 1)
                step.note("joined", False)
                return step.wait(f"another try at the {self.phrase}, which a rival may have undone")
            raise ProblemError(codes.CLOUD_ERROR("The cloud gave up making the {link}.", link=self.phrase))
        step.resource.physical_id = self.identify(step)
        return None

    def handle_update(self, step: StepContext) -> Step:
        has_moved = step.data.get("ends") != step.values
        return (self.handle_delete(step) if has_moved else None) or self.handle_create(step)

    def handle_delete(self, step: StepContext) -> Step:
        if (ends := step.data.get("ends")) is None:
            return None
        is_upheld = any(self.is_upheld_by(heir, ends) for heir in step.heirs(self.claim(ends)))
        if not is_upheld:
            step.displace(self.claim(ends))
            if wait := self.undo(step, ends, "own"):
                return wait
        del step.data["ends"]
        return None

    def undo(self, step: StepContext, ends: Ends, whose: str) -> Step:
        if step.recall(f"undone {whose}"):
            return None
        if not (self.is_moving(step, ends) or step.recall(f"parted {whose}")) and self.exists(step, ends):
            with suppress(NotFoundError):
                self.separate(step, ends)
            step.note(f"parted {whose}")
        if self.is_moving(step, ends):
            return step.wait(f"the {self.phrase} to be undone")
        if self.exists(step, ends):
            raise ProblemError(codes.CLOUD_ERROR("The cloud gave up undoing the {link}.", link=self.phrase))
        if step.recall(f"parted {whose}") and (wait := self.after_parting(step, ends)):
            return wait
        step.note(f"undone {whose}")
        return None

    def after_parting(self, step: StepContext, ends: Ends) -> Step:
        return None

    def handle_check(self, step: StepContext) -> Step:
        if not self.exists(step, step.values):
            raise ProblemError(codes.CLOUD_ERROR("The {link} no longer exists.", link=self.phrase))
        step.resource.differences = list(self.compare(step))
        return None

    def handle_drift(self, step: StepContext) -> Iterable[Drift]:
        return self.compare(step) if self.exists(step, step.values) else [GONE]

    def make_own(self, step: StepContext) -> None:
        self.handle_check(step)
        step.data["ends"] = step.values
