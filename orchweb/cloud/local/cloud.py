"""The Cloud protocol, answered from a directory."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from orchweb.cloud.local import catalogue, servers
from orchweb.cloud.local.ledger import Ledger
from orchweb.cloud.local.locks import file_lock
from orchweb.cloud.protocol import CloudError, CloudObject, Kind, UnknownNameError
from orchweb.cloud.sandbox import Disk


class LocalCloud:
    """One project's view of the simulated cloud. It keeps no state in memory."""

    def __init__(self, directory: Path, project_id: str) -> None:
        self.directory = directory.absolute()
        self.project_id = project_id
        self.ledger = Ledger(self.directory / "ledger.sqlite3", project_id)

    def resolve(self, kind: Kind, name_or_id: str) -> str:
        if self.get(kind, name_or_id):
            return name_or_id
        known = self.objects(kind)
        ids: list[str] = [each["id"] for each in known if each["name"] == name_or_id]
        if not ids:
            raise UnknownNameError(kind, name_or_id, [each["name"] for each in known])
        if len(ids) > 1:
            raise CloudError(f"More than one {kind} is named {name_or_id}. Use its id.")
        return ids[0]

    def create(self, kind: Kind, fields: Mapping[str, Any], token: str) -> CloudObject:
        """Create an object. As on a real cloud, using a token twice makes two."""
        if kind is not Kind.SERVER:
            raise CloudError(f"The local cloud cannot create objects of kind {kind}.")
        with self.ledger.transaction(write=True) as records:
            server = servers.build(records, fields)
            records.add(kind, server, token)
        return server

    def find(self, kind: Kind, token: str) -> CloudObject | None:
        with self.ledger.transaction() as records:
            return records.find(kind, token)

    def get(self, kind: Kind, object_id: str) -> CloudObject | None:
        if kind in catalogue.ASSUMED_KINDS:
            return {"id": object_id, "name": object_id}
        if kind is Kind.FLAVOR:
            return next((flavor for flavor in catalogue.flavors() if flavor["id"] == object_id), None)
        with self.ledger.transaction() as records:
            return records.get(kind, object_id)

    def delete(self, kind: Kind, object_id: str) -> None:
        with self.ledger.transaction(write=True) as records:
            records.remove(kind, object_id)
        if kind is Kind.SERVER:
            # Whoever is running a script there sees that the server is gone, kills it and lets go.
            try:
                with self.server_lock(object_id):
                    self.disk(object_id).remove()
            except OSError as error:
                raise CloudError(f"The disk of server {object_id} cannot be removed: {error}") from error

    def objects(self, kind: Kind) -> list[CloudObject]:
        """Return the project's objects of one kind, oldest first."""
        if kind is Kind.FLAVOR:
            return catalogue.flavors()
        with self.ledger.transaction() as records:
            return records.objects(kind)

    def disk(self, server_id: str) -> Disk:
        """Return a server's files, to be touched only under its lock."""
        return Disk(self.directory / "disks" / self._file_name(server_id))

    def server_lock(self, server_id: str) -> AbstractContextManager[bool]:
        return file_lock(self.directory / "locks" / f"server-{self._file_name(server_id)}")

    def job_lock(self, job_id: str) -> AbstractContextManager[bool]:
        """Take a job's lock, unless someone has it."""
        return file_lock(self.directory / "locks" / f"job-{self._file_name(job_id)}", wait=False)

    def _file_name(self, any_id: str) -> str:
        """Ids come from templates. A digest keeps them inside our directory, and within their project."""
        return hashlib.sha256(json.dumps([self.project_id, any_id]).encode()).hexdigest()[:32]
