"""What resource types may ask of a cloud.

Objects are dictionaries in the shape of OpenStack's own APIs, so that a resource type is
written once and runs on any implementation.
"""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, Protocol

CloudObject = dict[str, Any]


class Kind(StrEnum):
    FLAVOR = "flavor"
    IMAGE = "image"
    KEY_PAIR = "key pair"
    SERVER = "server"


class CloudError(Exception):
    """The cloud refused a call. The text is the cloud's own."""


class UnknownNameError(CloudError):
    """A name or id matches nothing. `known` lists the names that would have matched."""

    def __init__(self, kind: Kind, name: str, known: Sequence[str] = ()) -> None:
        super().__init__(f"No {kind} is named {name}.")
        self.kind, self.name, self.known = kind, name, known


class Cloud(Protocol):
    """One project's view of a cloud. Every method may be called from several threads at once."""

    def resolve(self, kind: Kind, name_or_id: str) -> str:
        """Return the id of an object, or raise `UnknownNameError`."""

    def create(self, kind: Kind, fields: Mapping[str, Any], token: str) -> CloudObject:
        """Start building an object, labelled with `token` so that `find` can recover it after a crash."""

    def find(self, kind: Kind, token: str) -> CloudObject | None:
        """Return the object that was created with `token`, if there is one."""

    def get(self, kind: Kind, object_id: str) -> CloudObject | None:
        """Return an object as it is now, or None if it is gone."""

    def delete(self, kind: Kind, object_id: str) -> None:
        """Start removing an object. Removing one that is already gone succeeds."""
