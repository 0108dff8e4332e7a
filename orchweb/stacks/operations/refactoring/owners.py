"""Finds the stack that has an object already. Of two owners, either could delete what the other needs."""

from collections.abc import Iterator, Mapping
from itertools import chain

from django.db.models import Q

from orchweb.accounts.models import Membership
from orchweb.cloud.protocol import GENERATED_ID, CloudObject
from orchweb.database import bulk
from orchweb.engine.refactoring.imports import refusal
from orchweb.engine.state import HIDDEN_ID, ResourceState
from orchweb.hot.problems import Problem
from orchweb.hot.values import MASK, leaves, reveal
from orchweb.resources.catalogue import stored_type
from orchweb.resources.cloud_types.objects import ObjectType
from orchweb.resources.resource import IMPORTED
from orchweb.stacks.clouds import tenant_of
from orchweb.stacks.drift.reading import near
from orchweb.stacks.models import LOCAL, Resource, Run, Stack

_RELEASE = "Give it deletion_policy: Retain there, and then take it out of that stack."


class Owners:
    """`stack` is the one that imports, and need not have been saved."""

    def __init__(self, actor: Membership, stack: Stack) -> None:
        self._actor, self._stack = actor, stack
        self._sharing: dict[tuple[str, str], bool] = {}
        self._tenant = tenant_of(stack)

    def of(self, objects: Mapping[ResourceState, CloudObject]) -> Iterator[tuple[ResourceState, Problem]]:
        """A refusal for each import whose object is taken. An object may be left empty if it is not known."""
        named = {state: GENERATED_ID.findall(str(found)) for state, found in objects.items()}
        ids = {MASK, *chain(*named.values()), *(state.physical_id for state in objects)}
        holders = self._holders(list(ids))
        importers = dict(self._importers())
        for state, found in objects.items():
            same = (row for row in holders.get(state.physical_id, ()) if self._stands_for(row, state))
            around = (row for object_id in named[state] for row in holders.get(object_id, ()))
            if row := next(same, None):
                yield state, self._refusal(state, row.root, row.address)
            elif row := next((row for row in around if self._has_part(row, found)), None):
                yield state, self._refusal(state, row.root, row.address, is_part=True)
            elif state.physical_id in importers and not state.resource_type.is_link:
                yield state, self._refusal(state, *importers[state.physical_id])

    def _holders(self, ids: list[str]) -> dict[str, list[Resource]]:
        rows = Resource.objects.filter(self._near("root"), external=False).select_related("root")
        found: dict[str, list[Resource]] = {}
        for batch in bulk.batches(ids, bulk.MAX_PARAMETERS - 10):
            for row in rows.filter(physical_id__in=batch):
                if self._shares_cloud(row.root, row.physical_id):
                    found.setdefault(reveal(row.data.get(HIDDEN_ID)) or row.physical_id, []).append(row)
        return found

    def _importers(self) -> Iterator[tuple[str, tuple[Stack, str]]]:
        """Running operations that are yet to reach an object."""
        runs = Run.objects.filter(self._near("stack"), operation__isnull=False).exclude(pk=self._stack.pk)
        for root_id, imports in runs.values_list("pk", "operation__imports"):
            root = Stack.objects.get(pk=root_id) if imports else self._stack
            for path, object_id in imports.items():
                if self._shares_cloud(root, object_id):
                    yield object_id, (root, path.replace("/", "."))

    def _near(self, root: str) -> Q:
        return near(self._stack, root) & Q(**{f"{root}__rehearse": False})

    def _shares_cloud(self, root: Stack, object_id: str) -> bool:
        """Some ids are only names, and so mean one object only within a tenant."""
        if root.origin or (root.cloud != LOCAL and GENERATED_ID.fullmatch(object_id)):
            return self._stack.cloud != LOCAL
        if (key := (root.project_id, root.cloud)) not in self._sharing:
            self._sharing[key] = tenant_of(root) == self._tenant
        return self._sharing[key]

    def _stands_for(self, row: Resource, state: ResourceState) -> bool:
        """A link may have the id of one of its ends. A second try replaces an import that failed."""
        is_earlier_try = row.root_id == self._stack.pk and IMPORTED in row.data and not row.served
        theirs, ours = stored_type(row.kind), state.resource_type
        kinds = [
            getattr(resource_type, "object_kind", resource_type.name) for resource_type in (theirs, ours)
        ]
        return kinds[0] == kinds[1] and not is_earlier_try

    def _has_part(self, row: Resource, found: CloudObject) -> bool:
        """A stack may import what it has only given to one of its resources so far."""
        if row.root_id == self._stack.pk and found["id"] in leaves(reveal(row.properties)):
            return False
        theirs = stored_type(row.kind)
        return isinstance(theirs, ObjectType) and theirs.has_part(row.data, reveal(row.attributes), found)

    def _refusal(self, state: ResourceState, root: Stack, address: str, *, is_part: bool = False) -> Problem:
        place = f"a part of {address}" if is_part else address
        if root.pk == self._stack.pk:
            hint = f"To give it the new address, use --move {address}={state.address.link}."
            return refusal(state, f"this stack has it as {place}", None if is_part else hint)
        if not Membership.objects.filter(user=self._actor.user, project_id=root.project_id).exists():
            return refusal(state, "a stack of another project owns it")
        where = "" if root.project_id == self._stack.project_id else f" of the project {root.project}"
        hint = "That stack is in Heat. `orchweb take-over` moves it here." if root.origin else _RELEASE
        return refusal(state, f"the stack {root}{where} owns it, as {place}", hint)
