"""The volumes that servers and attachments ask for."""

from collections.abc import Iterator

from orchweb.cloud.protocol import Cloud
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.values import Value
from orchweb.resources import cinder
from orchweb.resources.holdings import Asset, Holding, Need


def needed(volume: Value, at: Path) -> Iterator[Need]:
    def collides(cloud: Cloud, holding: Holding) -> bool:
        found = cloud.get(cinder.VOLUME, cloud.resolve(cinder.VOLUME, volume)) or {}
        return bool(found.get("attachments")) and not found.get("multiattach")

    if isinstance(volume, str):
        yield Need(Asset.VOLUME, volume, ("properties", *at), collides)
