"""Types whose resource joins two objects, and is no object itself."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, ClassVar

from orchweb.cloud.protocol import NotFoundError
from orchweb.hot import codes
from orchweb.hot.problems import ProblemError
from orchweb.resources.base import Step, Wait
from orchweb.resources.cloud_types import rivals
from orchweb.resources.cloud_types.base import CloudType
from orchweb.resources.cloud_types.work import StepContext, values_of
from orchweb.resources.resource import Claim, Context, Resource

MAX_REJOINS = 2
Ends = Mapping[str, Any]
"""The canonical values that a link was made from."""


class LinkType(CloudType):
    """A link cannot carry a token. Its ends are stored before it is made, and so mark it as ours."""

    phrase: ClassVar[str]
    may_lack_id = is_link = True

    def claim(self, ends: Ends) -> Claim:
        """What the link occupies. Types that can make the same link name it alike."""
        raise NotImplementedError

    def excludes(self, work: StepContext, ends: Ends) -> bool:
        """Whether a rival's link, with these ends, has to be undone before this one can be made."""
        return False

    def clear_the_way(self, work: StepContext, ends: Ends) -> None:
        """Before a rival's link is undone: move aside what the cloud would refuse that for."""

    def is_upheld_by(self, heir: Resource, ends: Ends) -> bool:
        """Whether the link, which exists, is the one that another resource with its claim stands for."""
        return heir.served and not heir.displaced and heir.previous is None

    def identify(self, work: StepContext) -> str:
        """The physical id, in Heat's form."""
        raise NotImplementedError

    def exists(self, work: StepContext, ends: Ends) -> bool:
        raise NotImplementedError

    def join(self, work: StepContext, ends: Ends) -> None:
        raise NotImplementedError

    def separate(self, work: StepContext, ends: Ends) -> None:
        raise NotImplementedError

    def is_moving(self, work: StepContext, ends: Ends) -> bool:
        """Whether the cloud is still making or undoing the link."""
        return False

    def claims(self, resource: Resource) -> Iterable[Claim]:
        return {self.claim(ends) for ends in (values_of(resource), resource.data.get("ends")) if ends}

    def build(self, work: StepContext) -> Step:
        ends = work.values
        outgoing = rivals.take(work, self.claim(ends))
        if work.data.get("ends") != ends:
            if not outgoing and self.exists(work, ends):
                self.join(work, ends)  # Someone else made it. The cloud says whether that is a mistake.
            work.data["ends"] = ends
            return Wait("its intent to be stored", 0)
        for rival in outgoing:
            theirs = rival.data.get("ends") if rival.resource_type is self else None
            if theirs and self.excludes(work, theirs):
                self.clear_the_way(work, theirs)
                if wait := self.undo(work, theirs, str(rival.id)):
                    return wait
        if not (self.is_moving(work, ends) or self.exists(work, ends) or work.recall("joined")):
            self.join(work, ends)
            work.note("joined")
        if self.is_moving(work, ends):
            return work.wait(f"the {self.phrase} to be made")
        if not self.exists(work, ends):
            if outgoing and (tries := work.recall("rejoined") or 0) < MAX_REJOINS:
                work.note("rejoined", tries + 1)
                work.note("joined", False)
                return work.wait(f"another try at the {self.phrase}, which a rival may have undone")
            raise ProblemError(codes.CLOUD_ERROR("The cloud gave up making the {link}.", link=self.phrase))
        work.resource.physical_id = self.identify(work)
        return None

    def alter(self, work: StepContext) -> Step:
        return (self.remove(work) if work.data.get("ends") != work.values else None) or self.build(work)

    def remove(self, work: StepContext) -> Step:
        if (ends := work.data.get("ends")) is None:
            return None
        is_upheld = any(self.is_upheld_by(heir, ends) for heir in rivals.heirs(work, self.claim(ends)))
        if not is_upheld:
            rivals.take(work, self.claim(ends))
            if wait := self.undo(work, ends, "own"):
                return wait
        del work.data["ends"]
        return None

    def undo(self, work: StepContext, ends: Ends, whose: str) -> Step:
        if work.recall(f"undone {whose}"):
            return None
        if not (self.is_moving(work, ends) or work.recall(f"parted {whose}")) and self.exists(work, ends):
            with suppress(NotFoundError):
                self.separate(work, ends)
            work.note(f"parted {whose}")
        if self.is_moving(work, ends):
            return work.wait(f"the {self.phrase} to be undone")
        if self.exists(work, ends):
            raise ProblemError(codes.CLOUD_ERROR("The cloud gave up undoing the {link}.", link=self.phrase))
        if work.recall(f"parted {whose}") and (wait := self.after_parting(work, ends)):
            return wait
        work.note(f"undone {whose}")
        return None

    def after_parting(self, work: StepContext, ends: Ends) -> Step:
        return None

    def inspect(self, work: StepContext) -> Step:
        if not self.exists(work, work.values):
            raise ProblemError(codes.CLOUD_ERROR("The {link} no longer exists.", link=self.phrase))
        return None

    def take_over(self, work: StepContext) -> Step:
        if work.resource.external:
            return None
        if work.context.rehearsing:
            return self.build(work)
        self.inspect(work)
        work.data["ends"], work.resource.physical_id = work.values, work.id or self.identify(work)
        return None

    def check(self, resource: Resource, context: Context) -> Step:
        return None if resource.external else super().check(resource, context)

    def is_sound(self, resource: Resource, context: Context) -> bool:
        return True  # An update makes the link again if it is missing.
