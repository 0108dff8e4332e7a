"""What a real cloud tells of a project apart from its objects: its quotas, and lists of choices."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from msgspec import Struct

from orchweb.cloud.protocol import Cloud, CloudObject, ObjectKind, Service


class RealCloud(Cloud, Protocol):
    def read(self, service: Service, path: str) -> CloudObject:
        """The whole body at a path, which may hold `{project}`."""

    def among(self, kind: ObjectKind, field: str, values: Sequence[str]) -> list[CloudObject]:
        """For a kind that `lists_many`: at least the objects that have one of the values in that field."""


class QuotaSheet(Struct, frozen=True):
    """Where a service lists each of its quotas with a limit and the amount in use."""

    service: Service
    path: str
    wrapper: str

    def read(self, cloud: RealCloud) -> dict[str, tuple[int, int | None]]:
        """By key: the amount in use, and the limit if there is one."""
        return {
            key: (
                entry.get("in_use", entry.get("used", 0)) + entry.get("reserved", 0),
                None if entry["limit"] < 0 else entry["limit"],
            )
            for key, entry in cloud.read(self.service, self.path).get(self.wrapper, {}).items()
            if isinstance(entry, dict) and isinstance(entry.get("limit"), int)
        }


class Quota(Struct, frozen=True, eq=False):
    sheet: QuotaSheet
    key: str
    name: str
    """What is counted, as it reads after a number."""


Demand = Mapping[Quota, int | None]
"""What one resource takes of each quota. None is an amount that is not known."""
Finder = Callable[[ObjectKind, Any], CloudObject]
"""Gives the object that has a name or an id, or the properties of one that the plan makes, or nothing."""


class Choices(Struct, frozen=True):
    """Names that a service offers and that are no objects, such as its availability zones."""

    service: Service
    path: str
    wrapper: str
    noun: str
    name_field: str = "name"
    is_binding: bool = True
    """False if some clouds take another name, and use their default in its place."""

    def read(self, cloud: RealCloud) -> list[str] | None:
        listed = cloud.read(self.service, self.path).get(self.wrapper)
        return sorted({entry[self.name_field] for entry in listed}) if isinstance(listed, list) else None
