"""A local cloud for one rehearsal, which leaves nothing behind."""

import tempfile
from pathlib import Path

from msgspec.structs import replace

from orchweb.cloud.local.cloud import LocalCloud
from orchweb.cloud.local.ledger import MemoryConnection


class MemoryCloud(LocalCloud):
    """Its objects are in memory. It has a directory only once it is told to `make_room_for_disks`."""

    def __init__(self, project_id: str) -> None:
        super().__init__(Path(), project_id, rehearsal="rehearsal")
        self._connection, self._has_disks = MemoryConnection(), False
        self.ledger = replace(self.ledger, connection=self._connection)

    def make_room_for_disks(self) -> None:
        if not self._has_disks:
            self.directory, self._has_disks = Path(tempfile.mkdtemp(prefix="orchweb-")), True

    def _remove_disk(self, server_id: str) -> None:
        if self._has_disks:
            super()._remove_disk(server_id)

    def close(self) -> None:
        self._connection.close()
        if self._has_disks:
            from orchweb.cloud.sandbox.tree import remove_tree  # POSIX only

            remove_tree(self.directory)
