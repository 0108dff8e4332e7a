"""Reads the objects of a whole stack in a few lists, since much of a service's time goes on each request."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, cast

from orchweb.cloud.facts import RealCloud
from orchweb.cloud.protocol import GENERATED_ID, Cloud, CloudObject, ObjectKind
from orchweb.engine.state import ResourceState
from orchweb.resources.memo import Memo

BATCH = 50
"""So many ids fit in a URL of under 3 KB."""


def in_batches(cloud: Cloud, resources: Iterable[ResourceState]) -> Cloud:
    """A real cloud, for one pass that asks about the objects of these resources and changes nothing."""
    by_type = defaultdict(list)
    for state in resources:
        if GENERATED_ID.fullmatch(state.physical_id):
            by_type[state.resource_type].append(state.physical_id)
    batches = (tuple(ids[at : at + BATCH]) for ids in by_type.values() for at in range(0, len(ids), BATCH))
    by_id = {object_id: batch for batch in batches if len(batch) > 1 for object_id in batch}
    return cast(Cloud, _BatchedCloud(cast(RealCloud, cloud), by_id))


class _BatchedCloud:
    """A question about one id is asked for its whole batch.

    What a list lacks is then asked for by itself, so no service's filters can make an object seem gone.
    """

    def __init__(self, cloud: RealCloud, batches: Mapping[str, tuple[str, ...]]) -> None:
        self._cloud, self._batches, self._lists = cloud, batches, Memo()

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

    def _listed(self, kind: ObjectKind, parent: str, filters: Mapping[str, str]) -> list[CloudObject]:
        if parent or len(filters) != 1 or not kind.route.lists_many:
            return []
        [(field, value)] = filters.items()
        if (batch := self._batches.get(value)) is None:
            return []
        listed = self._lists.answer((kind, field, batch), partial(self._cloud.among, kind, field, batch))
        return [found for found in listed if found.get(field) == value]
