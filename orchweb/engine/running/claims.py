"""Who holds what on the cloud, among the resources of one root stack.

What is new is built before what is old is deleted, so for a while two resources can claim one port, one
floating IP or one name. They need not have the same name, type or stack.
"""

from collections.abc import Callable, Iterable

from orchweb.engine.state import Action, ResourceState, StackState
from orchweb.resources.resource import Claim, Resource


class Claims:
    """Only the run's own thread adds to it. Any thread may ask."""

    def __init__(self, root: StackState, is_doomed: Callable[[ResourceState], bool], action: Action) -> None:
        self._is_doomed, self._undoing = is_doomed, action is Action.ROLLBACK
        self._is_contested = action not in (Action.CREATE, Action.ADOPT)
        self._unread: StackState | None = root
        self._holders: dict[Claim, tuple[ResourceState, ...]] = {}

    def add(self, resource: ResourceState) -> None:
        """Call it before each step of a resource, and after. The first call reads the rest of the tree."""
        if not (self._is_contested and resource.kind.calls_cloud):
            return
        unread, self._unread = self._unread, None
        for one in (*(unread.walk() if unread else ()), resource):
            self._note(one)

    def _note(self, resource: ResourceState) -> None:
        for claim in _claims_of(resource):
            if resource not in (holders := self._holders.get(claim, ())):
                self._holders[claim] = (*holders, resource)

    def rivals(self, resource: Resource, claim: Claim) -> list[ResourceState]:
        return [other for other in self._others(resource, claim) if self._yields(other, resource)]

    def heirs(self, resource: Resource, claim: Claim) -> list[ResourceState]:
        return [other for other in self._others(resource, claim) if not self._yields(other, resource)]

    def _others(self, resource: Resource, claim: Claim) -> list[ResourceState]:
        return [
            other
            for other in self._holders.get(claim, ())
            if other.id != resource.id and other.stack.holds(other) and claim in _claims_of(other)
        ]

    def _yields(self, other: ResourceState, resource: Resource) -> bool:
        assert isinstance(resource, ResourceState)
        if other.is_retired or other.action is Action.DELETE:
            return True
        if resource.action is Action.DELETE:  # By then, all that is to go has been retired.
            return False
        return self._is_doomed(other) or (self._undoing and resource.displaced)


def _claims_of(resource: ResourceState) -> Iterable[Claim]:
    return () if resource.untried or resource.external else resource.kind.claims(resource)
