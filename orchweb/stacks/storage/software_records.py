"""Software configs and deployments for a run: read from the database, and written with its next commit."""

import threading
from contextlib import suppress
from typing import Any, TypeVar
from uuid import UUID

from django.utils import timezone
from msgspec.structs import asdict

from orchweb.database import shared_threads
from orchweb.resources.software import Config, Deployment
from orchweb.stacks import agent_metadata
from orchweb.stacks.models import SoftwareConfig, SoftwareDeployment

Record = TypeVar("Record", Config, Deployment)
_MODELS: dict[type, Any] = {Config: SoftwareConfig, Deployment: SoftwareDeployment}


class BufferedRecords:
    def __init__(self, project_id: str, root_id: UUID) -> None:
        self._project_id, self._root_id = project_id, root_id
        self._thread = threading.get_ident()
        self._pending: dict[UUID, Config | Deployment | None] = {}
        """None for a record that is to be deleted."""

    def __bool__(self) -> bool:
        return bool(self._pending)

    def config(self, config_id: str | UUID) -> Config | None:
        return self._get(Config, config_id)

    def deployment(self, deployment_id: str | UUID) -> Deployment | None:
        return self._get(Deployment, deployment_id)

    def save(self, record: Config | Deployment) -> None:
        self._pending[record.id] = record

    def discard(self, record: Config | Deployment) -> None:
        self._pending[record.id] = None

    def publish(self, server_id: str) -> None:
        agent_metadata.publish(self._project_id, server_id)

    def _get(self, kind: type[Record], record_id: str | UUID) -> Record | None:
        with suppress(ValueError):
            if (key := UUID(str(record_id))) in self._pending:
                return record if isinstance(record := self._pending[key], kind) else None
            names = kind.__struct_fields__
            read = _MODELS[kind].objects.filter(pk=key, project_id=self._project_id).values(*names).first
            row = read() if threading.get_ident() == self._thread else shared_threads.submit(read).result()
            return kind(**row) if row else None
        return None

    def flush(self) -> list[str]:
        """Write everything, and return the ids of the servers that have something new to apply."""
        pending, self._pending = self._pending, {}
        if gone := [key for key, record in pending.items() if record is None]:
            SoftwareDeployment.objects.filter(pk__in=gone).delete()
            SoftwareConfig.objects.filter(pk__in=gone).delete()
        SoftwareConfig.objects.bulk_create(
            SoftwareConfig(**asdict(record), project_id=self._project_id, root_id=self._root_id)
            for record in pending.values()
            if isinstance(record, Config)
        )
        deployments = [record for record in pending.values() if isinstance(record, Deployment)]
        sent = [record for record in deployments if record.config_id in pending]
        self._upsert(sent, awaits_guest=True, confinement="", note="")
        self._upsert([record for record in deployments if record.config_id not in pending])
        return list(dict.fromkeys(record.server_id for record in sent))

    def _upsert(self, records: list[Deployment], **extra: Any) -> None:
        extra["updated_at"] = timezone.now()
        rows = [
            SoftwareDeployment(**asdict(record), **extra, project_id=self._project_id, root_id=self._root_id)
            for record in records
        ]
        changed = [name for name in Deployment.__struct_fields__ if name != "id"] + [*extra, "root"]
        SoftwareDeployment.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["id"], update_fields=changed
        )
