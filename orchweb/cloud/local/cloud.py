"""The Cloud protocol, answered from a directory."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from orchweb.cloud.local import kinds
from orchweb.cloud.local.catalogue import LocalCatalogue
from orchweb.cloud.local.ledger import Ledger
from orchweb.cloud.local.services import (
    balancers,
    l7,
    networks,
    offerings,
    routers,
    security_groups,
    servers,
    volumes,
)
from orchweb.cloud.local.services.alarms import Alarms
from orchweb.cloud.local.services.containers import Containers
from orchweb.cloud.local.services.extensions import port_forwarding, qos, rbac, subnet_pools, trunks
from orchweb.cloud.local.services.manager import Manager, assumed
from orchweb.cloud.local.services.secrets import StoredSecrets
from orchweb.cloud.local.services.zones import RecordSets, Zones
from orchweb.cloud.protocol import (
    AmbiguousNameError,
    CloudAction,
    CloudError,
    CloudObject,
    Fields,
    ObjectKind,
    Service,
    UnknownNameError,
)

if TYPE_CHECKING:
    from cryptography.fernet import MultiFernet

    from orchweb.cloud.sandbox import Disk

_MANAGERS: dict[str, type[Manager]] = {
    manager.kind: manager
    for manager in (
        *(servers.Images, servers.KeyPairs, servers.Servers),
        *(networks.Networks, networks.Subnets, networks.Ports, routers.Routers, routers.FloatingIPs),
        *(security_groups.SecurityGroups, security_groups.Rules),
        *(volumes.Volumes, volumes.VolumeSnapshots, volumes.Backups),
        *(balancers.LoadBalancers, balancers.Listeners, balancers.Pools),
        *(balancers.Members, balancers.HealthMonitors, l7.L7Policies, l7.L7Rules),
        *(offerings.Flavors, offerings.FlavorAccess, offerings.VolumeTypes, offerings.VolumeTypeAccess),
        *(
            qos.QoSPolicies,
            qos.BandwidthLimits,
            qos.DscpMarkings,
            qos.MinimumBandwidths,
            qos.MinimumPacketRates,
        ),
        *(rbac.RBACPolicies, subnet_pools.SubnetPools, trunks.Trunks, port_forwarding.PortForwardings),
        *(Alarms, Containers, RecordSets, StoredSecrets, Zones),
    )
}
"""The kinds that have rules. Any other gets a plain `Manager`, which keeps what it is given."""


class LocalCloud:
    """One project's view of the simulated cloud. No object is kept in memory."""

    def __init__(
        self,
        directory: Path,
        project_id: str,
        catalogue: LocalCatalogue | None = None,
        cipher: "MultiFernet | None" = None,
        rehearsal: str = "",
    ) -> None:
        """A `rehearsal`, named by its stack's id, has the catalogue and otherwise a cloud to itself."""
        self.directory = directory.absolute()
        self.project_id, self._rehearsal = project_id, rehearsal
        path, scope = self.directory / "ledger.sqlite3", rehearsal or project_id
        self.ledger = Ledger(path, project_id, scope, catalogue or LocalCatalogue(), cipher)

    @contextmanager
    def _manager(self, kind: str, *, write: bool = False) -> Iterator[Manager]:
        with self.ledger.transaction(write=write) as records:
            try:
                yield _MANAGERS.get(kind, Manager)(records, kind)
            except KeyError as error:
                raise CloudError(f"The request about a {kind} lacks the field {error.args[0]}.") from error
            except (LookupError, TypeError, AttributeError) as error:
                # Properties such as value_specs put whatever a template says into the fields.
                raise CloudError(f"The request about a {kind} is malformed: {error!r}") from error

    def newest_microversion(self, service: Service) -> None:
        return None

    def resolve(self, kind: str, name_or_id: str) -> str:
        with self.ledger.transaction() as records:
            if (body := records.get(kind, name_or_id)) and not assumed(body):
                return name_or_id
            named = [found for found in records.objects(kind, name=name_or_id) if not assumed(found)]
            known = [] if named else [found for found in records.objects(kind) if not assumed(found)]
            own = [found for found in named if not records.stands_in(kind, found)]
        ids: list[str] = [found["id"] for found in own or named]
        if not ids and self.ledger.catalogue.takes_any(kind) and not self._rehearsal:
            return name_or_id
        if not ids:
            raise UnknownNameError(kind, name_or_id, [found["name"] for found in known if found["name"]])
        if len(ids) > 1:
            raise AmbiguousNameError(kind, name_or_id)
        return ids[0]

    def assume(self, kind: str, name: str) -> None:
        """Make up an object whose id is `name`. `resolve` still denies it, so that each use is noticed."""
        with self._manager(kind, write=True) as manager:
            if manager.records.get(kind, name) is None:
                manager.assume(name)

    def clear(self) -> None:
        """Forget everything in a rehearsal that has ended."""
        assert self._rehearsal
        with self.ledger.transaction(write=True) as records:
            records.clear()

    def create(self, kind: ObjectKind, fields: Fields, token: str, *, parent: str = "") -> CloudObject:
        with self._manager(kind, write=True) as manager:
            fields = {**fields, manager.parent_field: parent} if parent else fields
            return manager.show(manager.create(fields, token if kind.route.label else ""))

    def find(self, kind: str, token: str, *, parent: str = "") -> CloudObject | None:
        with self._manager(kind) as manager:
            body = manager.records.find(kind, token) if token else None
            return body and manager.show(body)

    def labelled(self, kind: str, token: str, parent: str = "") -> list[str]:
        with self._manager(kind) as manager:
            return [body["id"] for body in manager.records.labelled(kind, token)] if token else []

    def get(self, kind: str, object_id: str, *, parent: str = "") -> CloudObject | None:
        with self._manager(kind) as manager:
            body = manager.records.get(kind, object_id)
            return body and manager.show(body)

    def objects(self, kind: str, *, parent: str = "", **filters: str) -> list[CloudObject]:
        with self._manager(kind) as manager:
            within = {manager.parent_field: parent} if parent else {}
            found = manager.records.objects(kind, **filters, **within)
            return [manager.show(body) for body in found]

    def update(self, kind: str, object_id: str, fields: Fields, *, parent: str = "") -> None:
        with self._manager(kind, write=True) as manager:
            manager.update(manager.records.need(kind, object_id), fields)

    def act(
        self, kind: str, object_id: str, action: CloudAction, fields: Fields | None = None
    ) -> CloudObject:
        with self._manager(kind, write=True) as manager:
            return manager.act(manager.records.need(kind, object_id), action, fields or {})

    def delete(self, kind: str, object_id: str, *, parent: str = "") -> None:
        with self._manager(kind, write=True) as manager:
            if body := manager.records.get(kind, object_id):
                manager.delete(body)
        if kind == kinds.SERVER:
            self._remove_disk(object_id)

    def _remove_disk(self, server_id: str) -> None:
        """Whoever is running a script there sees that the server is gone, kills it and lets go."""
        try:
            with self.server_lock(server_id):
                self.disk(server_id).remove()
        except OSError as error:
            raise CloudError(f"The disk of server {server_id} cannot be removed: {error}") from error

    def disk(self, server_id: str) -> "Disk":
        """Return a server's files, to be touched only under its lock."""
        from orchweb.cloud.sandbox import Disk  # POSIX only

        return Disk(self.directory / "disks" / self._file_name(server_id))

    def server_lock(self, server_id: str) -> AbstractContextManager[bool]:
        return self._lock(f"server-{self._file_name(server_id)}", wait=True)

    def job_lock(self, job_id: str) -> AbstractContextManager[bool]:
        """Take a job's lock, unless someone has it."""
        return self._lock(f"job-{self._file_name(job_id)}", wait=False)

    def _lock(self, name: str, *, wait: bool) -> AbstractContextManager[bool]:
        from orchweb.cloud.local.locks import file_lock  # POSIX only

        return file_lock(self.directory / "locks" / name, wait=wait)

    def _file_name(self, any_id: str) -> str:
        """Ids come from templates. A digest keeps them inside our directory, and within their scope."""
        return hashlib.sha256(json.dumps([self.ledger.scope, any_id]).encode()).hexdigest()[:32]
