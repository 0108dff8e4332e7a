"""One rehearsed stack, from its first deployment until it is thrown away."""

import os
from collections.abc import Sequence
from contextlib import suppress
from contextvars import copy_context
from datetime import datetime, timedelta
from hashlib import sha256
from secrets import token_bytes
from typing import TYPE_CHECKING, Self
from uuid import UUID

from msgspec import Struct
from msgspec.structs import replace

from orchweb.cloud.local.memory import MemoryCloud
from orchweb.cloud.protocol import CloudError
from orchweb.config import ConfigError
from orchweb.engine.apply.memory import MemoryStore
from orchweb.engine.apply.operation import OperationState
from orchweb.engine.apply.store import StatusEvent
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.guest_routes import SIGNAL_PATH, access_for
from orchweb.engine.plan.validate import Validation
from orchweb.engine.state import ResourceState, StackState
from orchweb.hot.bundle import Bundle
from orchweb.hot.diagnostics.report import Diagnostic, Report
from orchweb.hot.limits import Limits
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import Value
from orchweb.resources.resource import Context, now, skipped_time

if TYPE_CHECKING:
    from orchweb.authoring.rehearsal.scripts import ScriptPlayer

PROJECT_ID = "10ca1000000040008000000000000000"
SUCCESSES = ("CREATE_COMPLETE", "UPDATE_COMPLETE")
_URL = "http://rehearsal.invalid"
"""Stands for the server's address in what guests would be given. No such host can exist."""


class Attempt(Struct, frozen=True):
    """One deployment of the stack, and what came of it."""

    validation: Validation
    report: Report
    """As a server gives it to a reader, so with secrets masked."""
    occurrences: Sequence[Diagnostic]
    """The report's diagnostics, once for each resource that has them."""
    before: StackState
    after: StackState
    events: Sequence[StatusEvent]
    secrets: Secrets

    @property
    def has_succeeded(self) -> bool:
        return self.report.status in SUCCESSES


class Rehearsal:
    """A context manager, whose end removes the disks of any scripts."""

    def __init__(self, name: str, limits: Limits) -> None:
        self.cloud = MemoryCloud(PROJECT_ID)
        self.store = MemoryStore(name, self.cloud, limits, PROJECT_ID)
        self.store.services = replace(
            self.store.services,
            signal_url=self._signal_url,
            poll_access=self._poll_access,
            cloud_calls=0,
            assume=self.cloud.assume,
            passes_hooks=True,
        )
        self._key, self._own_time = token_bytes(), copy_context()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cloud.close()

    def deploy(
        self,
        blueprint: Blueprint,
        bundle: Bundle | None = None,
        *,
        fail: Sequence[str] = (),
        rollback: bool = False,
        run_scripts: bool = False,
    ) -> Attempt:
        """Create or update the stack, to the end of any rollback. A bad setting raises `ConfigError`."""
        store, before, seen = self.store, self.store.copy_of_root(), len(self.store.events)
        player = self._player() if run_scripts else None
        store.services = replace(store.services, play=player.take if player else None)
        validation = self._own_time.run(store.deploy, blueprint, rollback=rollback, fail=fail, bundle=bundle)
        self._own_time.run(self._finish, player)
        secrets = store.secrets | validation.secrets
        report, occurrences = validation.report, validation.occurrences
        if validation.is_valid:
            report, occurrences = store.latest_report(secrets.mask_value), list(store.occurrences())
        return Attempt(validation, report, occurrences, before, store.root, store.events[seen:], secrets)

    def observed(self, resource: ResourceState, attribute: str) -> ResourceState:
        """A copy in which an attribute is current. A run fetches only those that a template reads."""
        draft, context = resource.draft(), Context.for_reading(self.cloud, self._poll_access)
        if resource.resource_type.calls_cloud and resource.physical_id:
            with suppress(CloudError):
                resource.resource_type.observe(draft, context, [attribute])
        return draft

    def _finish(self, player: "ScriptPlayer | None") -> None:
        while wake_at := self.store.run(patience=0):
            assert self.store.running
            if not (player and player.play()):
                self._wait(self.store.running, wake_at)
        if player:
            player.play()

    def _player(self) -> "ScriptPlayer":
        if os.name != "posix":
            raise ConfigError("Scripts cannot be run on this system: their sandbox needs Linux.")
        from orchweb.authoring.rehearsal.scripts import ScriptPlayer

        return ScriptPlayer(self.cloud, self.store)

    def _wait(self, operation: OperationState, wake_at: datetime) -> None:
        """Nothing can come from outside, so a pause is skipped, and any other wait has its time run out."""
        if any(state.waiting_for and not state.open_ended for state in self.store.root.walk()):
            skipped_time.set(skipped_time.get(timedelta()) + max(wake_at - now(), timedelta()))
        else:
            operation.deadline = now()
            if operation.failed_at:
                operation.failed_at -= timedelta(seconds=self.store.services.grace_seconds)

    def _derived(self, purpose: str, resource_id: UUID) -> str:
        return sha256(self._key + purpose.encode() + resource_id.bytes).hexdigest()

    def _signal_url(self, resource_id: UUID) -> str:
        return f"{_URL}/{SIGNAL_PATH}/{resource_id.hex}.{self._derived('signal', resource_id)[:43]}"

    def _poll_access(self, resource_id: UUID) -> dict[str, Value]:
        return access_for(
            resource_id, _URL, *(self._derived(use, resource_id) for use in ("poll", "password"))
        )
