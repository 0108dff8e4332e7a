"""Who holds what on the cloud, among the resources of one root stack.

What is new is built before what is old is deleted, so for a while two resources can claim one port, one
floating IP or one name. They need not have the same name, type or stack.
"""

import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext

from orchweb.engine.apply.journal import Journal
from orchweb.engine.apply.operation import OperationState
from orchweb.engine.state import Action, ResourceState, StackState, Status
from orchweb.engine.tree import Tree
from orchweb.resources.resource import INHERITED_FROM, Claim, Resource


class Claims:
    """Only the run's own thread adds claims. Any thread may ask."""

    def __init__(self, operation: OperationState, root: StackState, tree: Tree, journal: Journal) -> None:
        self._operation, self._root, self._tree, self._journal = operation, root, tree, journal
        self._spared, self._changing = set(operation.spared or ()), set(operation.changing)
        self._is_contested = operation.action not in (Action.CREATE, Action.ADOPT)
        self._unread: StackState | None = root
        self._turns = threading.Lock()
        self._holders: dict[Claim, dict[ResourceState, None]] = {}
        self._bequeathed: set[str | None] = set()
        """The tokens that any holder has named as `INHERITED_FROM`."""

    def add(self, resource: ResourceState) -> None:
        """Call this before each step of a resource, and after. The first call reads the rest of the tree."""
        if not (self._is_contested and resource.resource_type.calls_cloud):
            return
        unread, self._unread = self._unread, None
        for holder in (*(unread.walk() if unread else ()), resource):
            self._note(holder)

    def _note(self, resource: ResourceState) -> None:
        self._bequeathed.add(resource.data.get(INHERITED_FROM))
        for claim in _claims_of(resource):
            self._holders.setdefault(claim, {})[resource] = None

    def rivals(self, resource: Resource, claim: Claim) -> list[ResourceState]:
        return [other for other in self._others(resource, claim) if self._yields(other, resource)]

    def heirs(self, resource: Resource, claim: Claim) -> list[ResourceState]:
        return [other for other in self._others(resource, claim) if not self._yields(other, resource)]

    def is_inherited(self, resource: ResourceState) -> bool:
        """Whether an heir has taken its object over. Heirs can be many, as of the use of a flavor."""
        return resource.token in self._bequeathed and any(
            heir.data.get(INHERITED_FROM) == resource.token
            for claim in resource.resource_type.claims(resource)
            for heir in self.heirs(resource, claim)
        )

    def is_leaving(self, holder: ResourceState) -> bool:
        """Whether the operation is to delete a resource, once all else is built."""
        is_named = self._operation.spared is not None and holder.id not in self._spared
        return holder.is_retired or (is_named and holder.served and not self._journal.has_begun(holder))

    def is_staying(self, holder: Resource) -> bool:
        assert isinstance(holder, ResourceState)
        return holder.id in self._spared and not holder.is_retired and holder.action is not Action.DELETE

    def turn_of(self, resource: ResourceState) -> AbstractContextManager[object]:
        """Links that contend take turns, so that none acts on what it saw before another's change."""
        contends = resource.resource_type.is_link and any(
            self._others(resource, claim) for claim in _claims_of(resource)
        )
        return self._turns if contends else nullcontext()

    def is_kept(self, physical_id: str) -> bool:
        operation, holder = self._operation, self._tree.find(physical_id)
        if not isinstance(holder, ResourceState):  # The object was there before the operation that is undone.
            return operation.course.undoing
        if holder.id in self._spared or any(link.is_retained for link in holder.lineage):
            return True
        is_deleted = operation.removes or operation.target in [link.stack.id for link in holder.lineage]
        return not (is_deleted or holder.is_retired)

    def _others(self, resource: Resource, claim: Claim) -> list[ResourceState]:
        return [
            other
            for other in list(self._holders.get(claim, ()))  # A copy, since the run's thread may add to it.
            if other.id != resource.id and other.stack.holds(other) and claim in _claims_of(other)
        ]

    def _yields(self, other: ResourceState, resource: Resource) -> bool:
        assert isinstance(resource, ResourceState)
        if other.is_retired or other.action is Action.DELETE:
            return True
        if resource.action is Action.DELETE or self._root.cleaning_up:  # All that is to go has been retired.
            return False
        operation, has_begun = self._operation, self._journal.has_begun(other)
        if operation.course.undoing or other.id in self._changing:  # The other may be about to let go.
            return not (has_begun and other.status is Status.COMPLETE)
        return operation.spared is not None and other.id not in self._spared and not has_begun


def _claims_of(resource: ResourceState) -> Iterable[Claim]:
    return () if resource.untried or resource.external else resource.resource_type.claims(resource)
