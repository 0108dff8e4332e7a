"""Addresses, volumes and ports that a resource has to itself, and that another may ask for in vain."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from enum import StrEnum
from typing import ClassVar

from msgspec import Struct

from orchweb.cloud.protocol import Cloud
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.values import Value
from orchweb.resources.resource import Resource


class Asset(StrEnum):
    ADDRESS = "address"
    VOLUME = "volume"
    PORT = "port"


class Holding(Struct, frozen=True):
    asset: Asset
    value: str
    """An address in its shortest spelling, or an object's id or name."""
    networks: Collection[str] = ()
    """For an address: the id of its network, perhaps with its name."""


class Need(Struct, frozen=True):
    asset: Asset
    value: str
    at: Path
    """Where it is asked for, inside the resource's definition."""
    collides: Callable[[Cloud, Holding], bool] = lambda cloud, holding: True
    """Whether a holding with the same value rules this out. Raises `CloudError`."""
    is_refused_in: Callable[[str], bool] = lambda words: False
    """Whether a cloud's words are about this, although they do not repeat the value."""


class HolderType:
    """The part of a cloud type that lets the engine say which resource is in another's way."""

    hands_over: ClassVar[Sequence[Asset]] = ()
    """What an outgoing resource of this type gives up to another of this type."""

    def holdings(self, resource: Resource) -> Iterable[Holding]:
        """What a resource has to itself on the cloud, as far as its stored state tells."""
        return ()

    def needs(self, resource: Resource) -> Iterable[Need]:
        """What its properties ask to have to itself. Any part of them may be unknown."""
        return ()


def numbered(records: Value) -> Iterator[tuple[int, dict[str, Value]]]:
    """The maps of a list, with their places in it. In a plan, the list or any item may be unknown."""
    listed = records if isinstance(records, list) else ()
    return ((index, record) for index, record in enumerate(listed) if isinstance(record, dict))


def held_object(holder: Resource, asset: Asset, object_id: str) -> Iterator[Holding]:
    """An object under its id and its names, since a plan has not looked up the names that it is given."""
    names = (name for _, name, found in holder.data.get("names", ()) if found == object_id)
    return (Holding(asset, spelling) for spelling in dict.fromkeys((object_id, *names)))
