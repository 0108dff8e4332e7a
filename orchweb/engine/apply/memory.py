"""One root stack and its history in memory, for running the engine with no database and no worker."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import count
from uuid import UUID

from orchweb.cloud.protocol import Cloud
from orchweb.engine.apply import transitions
from orchweb.engine.apply.execute import execute
from orchweb.engine.apply.operation import CONVERGING, OperationState
from orchweb.engine.apply.store import Changes, CommitResult, InboxSignal, Services, StatusEvent
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.plan.compare import Course
from orchweb.engine.plan.planner import preview
from orchweb.engine.plan.validate import Validation, validate
from orchweb.engine.reports import OF_THE_MOMENT, lasting, report_of
from orchweb.engine.state import Action, FailureRole, ResourceState, Retired, StackState, Status
from orchweb.hot.bundle import Bundle
from orchweb.hot.diagnostics.report import Diagnostic, Report
from orchweb.hot.limits import Limits
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import Value
from orchweb.resources.resource import now
from orchweb.resources.software import Config, Deployment


class MemoryRecords:
    def __init__(self) -> None:
        self.records: dict[str, Config | Deployment] = {}

    def config(self, config_id: str | UUID) -> Config | None:
        return found if isinstance(found := self.records.get(str(config_id)), Config) else None

    def deployment(self, deployment_id: str | UUID) -> Deployment | None:
        return found if isinstance(found := self.records.get(str(deployment_id)), Deployment) else None

    def save(self, record: Config | Deployment) -> None:
        self.records[str(record.id)] = record

    def discard(self, record: Config | Deployment) -> None:
        self.records.pop(str(record.id), None)

    def publish(self, server_id: str) -> None:
        """A stack in memory is on no real cloud, so none of its servers polls a temporary URL."""


class MemoryStore:
    """Both the `Store` and the `History` of a stack. Nothing moves except during `run`."""

    def __init__(self, name: str, cloud: Cloud, limits: Limits | None = None, project_id: str = "") -> None:
        self.root = StackState(name=name, project_id=project_id)
        self.secrets, self.software = Secrets(), MemoryRecords()
        self.running: OperationState | None = None
        self.timeout_mins: int | None = None
        self.operations: list[OperationState] = []
        self.events: list[StatusEvent] = []
        self.causes: dict[int, list[Diagnostic]] = {}
        """By the id of the operation."""
        self.services = Services(
            self, cloud, limits or Limits(), "memory:///{}".format, lambda server_id: {}, linger_seconds=0
        )
        self._blueprints: list[tuple[Blueprint, Bundle]] = []
        self._inbox: list[InboxSignal] = []
        self._signal_ids = count()

    def deploy(
        self,
        blueprint: Blueprint,
        *,
        rollback: bool = False,
        fail: Sequence[str] = (),
        bundle: Bundle | None = None,
    ) -> Validation:
        """Begin a create or an update, if the blueprint is valid. `bundle` saves parsing its files again."""
        bundle = bundle or blueprint.bundle(self.services.limits)
        validation = validate(
            blueprint,
            deploying=True,
            rehearsing=self.services.assume is not None,
            existing=self.copy_of_root(),
            bundle=bundle,
            course=Course(transitions.baseline(self.converging())),
        )
        validation.stage_failures(fail)
        if validation.is_valid:
            action, plan = (Action.UPDATE, preview(validation)) if self.operations else (Action.CREATE, None)
            self._blueprints.append((blueprint, bundle))
            operation = transitions.begin(
                self, action, len(self._blueprints), plan, rollback=rollback, fail=fail
            )
            self.causes[operation.id] += lasting(validation.occurrences)
            self.secrets |= validation.secrets
        return validation

    def delete(self) -> None:
        transitions.begin(self, Action.DELETE, self.root.blueprint_id or 0, removes=True)

    def signal(self, resource_id: UUID, payload: Value = None, *, nudge: bool = False) -> None:
        self._inbox.append(InboxSignal(next(self._signal_ids), resource_id, payload, nudge))

    def run(self, patience: float = 60) -> datetime | None:
        """Work until the stack is at rest. If nothing is due within `patience` seconds, return when it is."""
        while self.running or (self._inbox and not self.root.deleted_at):
            operation = self.running or transitions.begin(self, Action.SIGNAL, self.root.blueprint_id or 0)
            self.root, (blueprint, bundle) = self.copy_of_root(), self._blueprints[operation.blueprint_id - 1]
            if operation.started_at is None:
                self._start(operation)
            if wake_at := execute(operation, blueprint, self.root, self.secrets, self.services, bundle):
                if (seconds := (wake_at - now()).total_seconds()) > patience:
                    return wake_at
                time.sleep(max(seconds, 0))
        return None

    def copy_of_root(self) -> StackState:
        """For whatever uses a state up."""
        return _as_stored(self.root)

    @property
    def blueprint(self) -> Blueprint:
        """That of the latest operation, which for a rollback is the one that it went back to."""
        return self._blueprints[(self.root.blueprint_id or 0) - 1][0]

    def occurrences(self) -> Iterator[Diagnostic]:
        """The errors of the latest operation and of one that it rolled back, and the warnings that stand."""
        latest = self.operations[(self.root.operation_id or 0) - 1]
        for operation in self.operations:
            is_recent = operation.id >= (latest.undoes_id or latest.id)
            stands = operation.blueprint_id == latest.blueprint_id
            for cause in self.causes[operation.id]:
                is_past = cause.code in OF_THE_MOMENT and operation is not latest
                if is_recent if cause.is_error else stands and not is_past:
                    yield cause
        for output in (output for stack in self.root.stacks() for output in stack.outputs.values()):
            yield from (error.as_warning() for error in output.errors if output.is_cause)

    def latest_report(self, show: Callable[[Value], Value]) -> Report:
        return report_of(
            f"{self.root.action}_{self.root.status}", self.occurrences(), self.root.outputs, show
        )

    def _start(self, operation: OperationState) -> None:
        operation.started_at, outdated = now(), operation.outdates
        self.root.cleaning_up &= not outdated
        for resource in self.root.walk():
            if resource.action in outdated:
                resource.role, resource.paused_at, resource.waiting_for = FailureRole.NONE, "", ""

    # As a Store

    def commit(self, changes: Changes) -> CommitResult:
        """A run works on `root` itself, so only what is no part of the state has to be kept."""
        operation = self.running
        assert operation
        self.events += changes.events
        self.causes[operation.id] += changes.causes
        self._inbox = [signal for signal in self._inbox if signal.id not in changes.handled_signals]
        operation.failed_at = changes.failed_at or operation.failed_at
        operation.built |= changes.built
        operation.irreversible |= changes.irreversible
        if changes.outcome:
            transitions.conclude(self, operation, changes.outcome, self.root.reason)
        return CommitResult(signals=list(self._inbox))

    # As a History

    def add(self, operation: OperationState) -> None:
        self.operations.append(operation)
        operation.id = len(self.operations)
        self.causes[operation.id] = []
        if not operation.is_quiet:
            self.root.operation_id, self.root.blueprint_id = operation.id, operation.blueprint_id

    def save(self, operation: OperationState) -> None:
        """`operations` holds that very object."""

    def announce(self, action: Action, status: Status, reason: str) -> None:
        self.root.action, self.root.status, self.root.reason = action, status, reason
        self.events.append(StatusEvent(self.root, None, action, status, reason, str(self.root.id)))

    def set_policies(self, policies: Mapping[UUID, str]) -> None:
        for resource in self.root.walk():
            resource.deletion_policy = policies.get(resource.id, resource.deletion_policy)

    def report(self, operation: OperationState, diagnostic: Diagnostic) -> None:
        self.causes[operation.id].append(diagnostic)

    def converging(self) -> Iterator[OperationState]:
        return (operation for operation in reversed(self.operations) if operation.action in CONVERGING)


def _as_stored(stack: StackState, owner: ResourceState | None = None) -> StackState:
    """A copy as a database would give it back, without what lasts for one task alone."""
    copy = replace(stack, owner=owner, members={}, retired=Retired(), trace=None)
    for resource in stack.resources:
        twin = replace(resource.draft(), stack=copy, sound=None, is_new=False, source=None)
        twin.nested = resource.nested and _as_stored(resource.nested, twin)
        if resource in stack.retired:
            copy.retired.add(twin)
        else:
            copy.members[twin.name] = twin
    return copy
