"""The engine's storage: a lease on one root stack, and commits that check it."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Self
from uuid import UUID, uuid4

from django.conf import settings
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from orchweb.engine import store
from orchweb.engine.state import Action, Status
from orchweb.engine.store import Changes, LeaseLostError, Notice
from orchweb.hot import codes
from orchweb.hot.diagnostics import Diagnostic
from orchweb.hot.problems import Severity
from orchweb.stacks import rows, transitions
from orchweb.stacks.intents import Intents
from orchweb.stacks.models import Cause, Edge, Event, Operation, Output, Resource, Run, Signal, Stack
from orchweb.stacks.queue import advance_soon, play_guest_soon
from orchweb.stacks.records import BufferedRecords


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


class LeasedStore:
    """Serves one operation for as long as the lease holds."""

    def __init__(self, run: Run, operation: Operation) -> None:
        self.run, self.operation = run, operation
        self.root_id: UUID = run.pk
        self.software = BufferedRecords(run.stack.project_id, run.pk)
        self._intents = Intents(run.stack)
        self._last_signal, self._cancelled = 0, False
        """What the run has been told so far."""

    @classmethod
    @transaction.atomic
    def claim(cls, root_id: UUID) -> Self | None:
        """Take the lease, if there is work and no one else has it."""
        wanted = Run.objects.unleased().filter(pk=root_id, operation__isnull=False)
        if not wanted.update(lease=uuid4(), lease_expires_at=_lease_end(), wake_at=timezone.now()):
            return None
        run = Run.objects.select_related("stack", "operation__revision").get(pk=root_id)
        operation = run.operation
        assert operation
        if operation.started_at is None:
            operation.started_at = timezone.now()
            operation.save(update_fields=["started_at"])
            if not operation.is_quiet:  # What the last operation left behind no longer describes the stack.
                Resource.objects.filter(root_id=root_id).exclude(role="", waiting_for="").update(
                    role="", paused_at="", waiting_for=""
                )
                Stack.objects.filter(pk=root_id).update(cleaning_up=False)
        return cls(run, operation)

    @contextmanager
    def renewed(self) -> Iterator[None]:
        """Keep the lease for the length of the block, however long the engine goes between commits."""
        done = threading.Event()

        def renew() -> None:
            while not done.wait(settings.LEASE_SECONDS / 4):
                with suppress(OperationalError), closing(connection):
                    Run.objects.filter(pk=self.root_id, lease=self.run.lease).update(
                        lease_expires_at=_lease_end()
                    )

        threading.Thread(target=renew, name="lease", daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _held(self, *, lock: bool) -> Run:
        runs = Run.objects.select_for_update(of=["self"]) if lock else Run.objects.all()
        run = (
            runs.select_related("operation")
            .defer("known_secrets", "operation__adopted")
            .filter(pk=self.root_id, lease=self.run.lease)
            .first()
        )
        if run is None:
            raise LeaseLostError
        return run

    def commit(self, changes: Changes) -> Notice:
        if changes or self.software:
            with transaction.atomic():
                run = self._held(lock=True)
                self._write(run, changes)
        else:
            run = self._held(lock=False)
        signals = [
            store.Signal(row.pk, row.resource_id, row.payload, row.nudge)
            for row in Signal.objects.filter(root_id=self.root_id)
        ]
        self._last_signal = max([self._last_signal, *(signal.id for signal in signals)])
        notice = replace(self._notice(run), signals=signals)
        self._cancelled = notice.cancelled
        return notice

    def _notice(self, run: Run) -> Notice:
        if run.operation is None or run.operation.pk != self.operation.pk:
            return Notice(superseded=True)
        return Notice(cancelled=run.operation.cancelled)

    @transaction.atomic
    def release(self, wake_at: datetime | None) -> None:
        """Give the lease up, and see that a worker comes back for whatever has arrived meanwhile."""
        run = self._held(lock=True)
        inbox = Signal.objects.filter(root_id=self.root_id)
        unseen = inbox.filter(pk__gt=self._last_signal).exists() or self._notice(run) != Notice(
            cancelled=self._cancelled
        )
        if run.operation is None and inbox.exists() and run.stack.deleted_at is None:
            transitions.begin(run, Action.SIGNAL, None)
        elif wake_at and not unseen:
            run.wake_at = wake_at
        elif run.operation:
            advance_soon(self.root_id)
        run.lease = run.lease_expires_at = None
        run.save()

    @transaction.atomic
    def give_up(self, error: Exception) -> None:
        """End an operation that the engine cannot go on with, since trying again would end the same way."""
        run = self._held(lock=True)
        if run.operation_id != self.operation.pk:
            return
        message = f"orchweb went wrong, with {type(error).__name__}. The server's log has the details."
        Cause.of(self.operation, Diagnostic(Severity.ERROR, codes.INTERNAL_ERROR.name, message)).save()
        if self.operation.is_quiet:
            Signal.objects.filter(root_id=self.root_id).delete()
        else:
            transitions.announce(run.stack, Action(self.operation.action), Status.FAILED, message)
        transitions.end(run, Status.FAILED, message)
        run.version += 1
        run.save()

    def _write(self, run: Run, changes: Changes) -> None:
        current = run.operation if run.operation_id == self.operation.pk else None
        # The root's status belongs to whoever began the latest operation, until that operation ends.
        speaks_for_root = bool(changes.outcome and current and not current.cancelled and not current.is_quiet)
        self._write_stacks(changes, speaks_for_root)
        self._write_resources(changes)
        self._intents.record(changes.resources.values())
        Event.objects.bulk_create(
            self._event(event)
            for event in changes.events
            if event.resource or event.stack.owner or speaks_for_root
        )
        Cause.objects.bulk_create(Cause.of(self.operation, cause) for cause in changes.causes)
        if changes.handled_signals:
            Signal.objects.filter(pk__in=changes.handled_signals).delete()
        for server_id in self.software.flush():
            play_guest_soon(server_id)
        if changes.failed_at:
            Operation.objects.filter(pk=self.operation.pk).update(failed_at=changes.failed_at)
        if changes.secrets:
            run.learn(changes.secrets)
        if changes.outcome and current:
            self._conclude(run, current, changes.outcome)
        run.version += bool(changes)
        run.lease_expires_at = _lease_end()
        run.save()

    def _write_stacks(self, changes: Changes, speaks_for_root: bool) -> None:
        stacks = [rows.stack_row(stack, self.root_id) for stack in changes.stacks.values()]
        nested = [stack for stack in stacks if not stack.is_root]
        Stack.objects.bulk_create(
            nested, update_conflicts=True, unique_fields=["id"], update_fields=rows.STACK_FIELDS
        )
        for root in (stack for stack in stacks if stack.is_root):
            names = ["cleaning_up", *([*rows.STATUS_FIELDS, "deleted_at"] if speaks_for_root else ())]
            if self.operation.action == Action.ROLLBACK:
                names += ("parameters", "json_parameters", "description", "file")
            Stack.objects.filter(pk=root.pk).update(**{name: getattr(root, name) for name in names})
        if changes.resolved:
            Output.objects.filter(stack_id__in=list(changes.resolved)).delete()
            Output.objects.bulk_create(
                row for stack in changes.resolved.values() for row in rows.output_rows(stack, self.root_id)
            )

    def _write_resources(self, changes: Changes) -> None:
        resources = [rows.resource_row(resource, self.root_id) for resource in changes.resources.values()]
        Resource.objects.bulk_create(
            resources, update_conflicts=True, unique_fields=["id"], update_fields=rows.RESOURCE_FIELDS
        )
        if changes.linked:
            dropped = set(changes.dropped)
            Edge.objects.filter(resource_id__in=list(changes.linked)).delete()
            Edge.objects.bulk_create(
                Edge(
                    root_id=self.root_id,
                    resource_id=resource.id,
                    needs_id=edge.needs,
                    how=edge.how,
                    line=edge.line,
                )
                for resource in changes.linked.values()
                for edge in resource.edges
                if edge.needs not in dropped
            )
        if changes.dropped:
            Resource.objects.filter(pk__in=changes.dropped).only("pk").delete()

    def _event(self, event: store.Event) -> Event:
        resource, stack = event.resource, event.stack
        subject = resource or stack.owner
        return Event(
            stack_id=stack.id,
            root_id=self.root_id,
            operation=self.operation,
            resource_id=resource.id if resource else None,
            name=(resource or stack).name,
            address=subject.address if subject else "",
            type=resource.type if resource else Event.STACK_TYPE,
            physical_id=event.physical_id,
            action=event.action,
            status=event.status,
            reason=event.reason,
            time=event.time,
        )

    def _conclude(self, run: Run, operation: Operation, outcome: Status) -> None:
        """End the operation. A rollback begins in the same commit, so no one sees the stack as failed."""
        outcome = Status.FAILED if operation.cancelled else outcome
        transitions.end(run, outcome, "" if operation.is_quiet else run.stack.reason)
        if outcome is Status.FAILED and operation.rollback and not operation.cancelled:
            transitions.roll_back(run, operation, operation.user)
