"""Types whose resource joins two objects, and is no object itself."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, ClassVar

from orchweb.cloud.protocol import NotFoundError
from orchweb.hot import codes
from orchweb.hot.problems import ProblemError
from orchweb.resources.base import Step, Wait
from orchweb.resources.clouds.base import CloudType
from orchweb.resources.clouds.work import Work
from orchweb.resources.resource import Context, Resource

Ends = Mapping[str, Any]
"""The canonical values that a link was made from."""


class LinkType(CloudType):
    """A link cannot carry a token. Its ends are stored before it is made, and so mark it as ours."""

    phrase: ClassVar[str]
    may_lack_id = True

    def identify(self, work: Work) -> str:
        """The physical id, in Heat's form."""
        raise NotImplementedError

    def exists(self, work: Work, ends: Ends) -> bool:
        raise NotImplementedError

    def join(self, work: Work, ends: Ends) -> None:
        raise NotImplementedError

    def separate(self, work: Work, ends: Ends) -> None:
        raise NotImplementedError

    def is_moving(self, work: Work, ends: Ends) -> bool:
        """Whether the cloud is still making or undoing the link."""
        return False

    def build(self, work: Work) -> Step:
        ends = work.values
        if work.data.get("ends") != ends:
            inherited = any(old.data.get("ends") == ends for old in work.resource.predecessors)
            if not inherited and self.exists(work, ends):
                self.join(work, ends)  # Someone else made it. The cloud says whether that is a mistake.
            work.data["ends"] = ends
            return Wait("its intent to be stored", 0)
        if not (self.is_moving(work, ends) or self.exists(work, ends) or work.recall("joined")):
            self.join(work, ends)
            work.note("joined")
        if self.is_moving(work, ends):
            return work.wait(f"the {self.phrase} to be made")
        if not self.exists(work, ends):
            raise ProblemError(codes.CLOUD_ERROR("The cloud gave up making the {link}.", link=self.phrase))
        work.resource.physical_id = self.identify(work)
        return None

    def alter(self, work: Work) -> Step:
        return (self.remove(work) if work.data.get("ends") != work.values else None) or self.build(work)

    def remove(self, work: Work) -> Step:
        ends, heir = work.data.get("ends"), work.resource.successor
        if ends is None or (heir and heir.data.get("ends") == ends):
            return None
        if not (self.is_moving(work, ends) or work.recall("parted")) and self.exists(work, ends):
            with suppress(NotFoundError):
                self.separate(work, ends)
            work.note("parted", ends)
        if self.is_moving(work, ends):
            return work.wait(f"the {self.phrase} to be undone")
        if self.exists(work, ends):
            raise ProblemError(codes.CLOUD_ERROR("The cloud gave up undoing the {link}.", link=self.phrase))
        del work.data["ends"]
        return None

    def inspect(self, work: Work) -> Step:
        if not self.exists(work, work.values):
            raise ProblemError(codes.CLOUD_ERROR("The {link} no longer exists.", link=self.phrase))
        return None

    def take_over(self, work: Work) -> Step:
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
