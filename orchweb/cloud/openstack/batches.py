"""Reads the objects of a whole stack in a few lists. A service takes about as long for one as for fifty."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from orchweb.cloud.protocol import GENERATED_ID, CloudObject, ObjectKind

if TYPE_CHECKING:
    from orchweb.cloud.openstack.cloud import OpenStackCloud

BATCH = 50
"""So many ids fit in a URL that any proxy takes."""


class BatchedCloud:
    """A question about one id is asked for its whole batch, so this suits one pass that changes nothing.

    What a list lacks is asked for by itself, so no service's filters can make an object seem gone.
    """

    def __init__(
        self,
        cloud: "OpenStackCloud",
        groups: Iterable[Sequence[str]],
        once: Callable[[Hashable, Callable[[], list[CloudObject]]], list[CloudObject]],
    ) -> None:
        """The ids in each of the `groups` will be asked about alike. `once` has threads share a list."""
        self._cloud, self._once = cloud, once
        self._batches: dict[str, tuple[str, ...]] = {}
        for group in groups:
            ids = list(filter(GENERATED_ID.fullmatch, group))
            for start in range(0, len(ids) - 1, BATCH):
                self._batches |= dict.fromkeys(batch := tuple(ids[start : start + BATCH]), batch)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cloud, name)

    def get(self, kind: ObjectKind, object_id: str, *, parent: str = "") -> CloudObject | None:
        listed = self._listed(kind, parent, {"id": object_id})
        return listed[0] if listed else self._cloud.get(kind, object_id, parent=parent)

    def resolve(self, kind: ObjectKind, name_or_id: str) -> str:
        is_id = self._listed(kind, "", {"id": name_or_id})
        return name_or_id if is_id else self._cloud.resolve(kind, name_or_id)

    def objects(self, kind: ObjectKind, *, parent: str = "", **filters: str) -> list[CloudObject]:
        return self._listed(kind, parent, filters) or self._cloud.objects(kind, parent=parent, **filters)

    def _listed(self, kind: ObjectKind, parent: str, filters: dict[str, str]) -> list[CloudObject]:
        if parent or len(filters) != 1 or not kind.route.lists_many:
            return []
        [(field, value)] = filters.items()
        if (batch := self._batches.get(value)) is None:
            return []
        listed = self._once((kind, field, batch), partial(self._cloud.among, kind, field, batch))
        return [found for found in listed if found.get(field) == value]
