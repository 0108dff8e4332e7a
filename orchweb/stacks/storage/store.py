"""The engine's storage: a lease on one root stack, and commits that check it."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from typing import Self
from uuid import UUID, uuid4

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from msgspec.structs import replace

from orchweb.database import OUTAGES
from orchweb.engine.apply import store
from orchweb.engine.apply.store import Changes, CommitResult, LeaseLostError
from orchweb.engine.apply.transitions import conclude, end
from orchweb.engine.state import Action, StackState, Status
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.resources.resource import SAVED
from orchweb.stacks.models import Cause, Operation, Resource, Run, Signal, Snapshot, Stack, Worker
from orchweb.stacks.storage import moves, rows, transitions
from orchweb.stacks.storage.intents import Intents
from orchweb.stacks.storage.software_records import BufferedRecords
from orchweb.stacks.storage.transitions import StoredHistory
from orchweb.stacks.storage.writer import Writer
from orchweb.stacks.workers.queue import advance_soon, play_guest_soon

_PLANNED = ("adopted", "spared", "changing", "policies", "moves", "imports")
"""The bulky fields of an operation. They never change while it runs, so no commit reads them again."""


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


class LeasedStore:
    """Serves one operation for as long as the lease holds."""

    def __init__(self, run: Run, operation: Operation) -> None:
        self.run, self.operation = run, operation
        self.state = rows.operation_of(operation)
        self.root_id: UUID = run.pk
        self.software = BufferedRecords(run.stack.project_id, run.pk)
        self.intents = Intents(run.stack)
        self._writer = Writer(operation)
        self._last_signal, self._cancelled = 0, False
        """What the run has been told so far."""

    @classmethod
    @transaction.atomic
    def claim(cls, root_id: UUID) -> Self | None:
        """Take the lease, if there is work and no one else has it."""
        wanted = Run.objects.unleased().filter(pk=root_id, operation__isnull=False)
        lease = {"lease": uuid4(), "lease_expires_at": _lease_end(), "worker": Worker.own_name()}
        if not wanted.update(**lease, wake_at=timezone.now()):
            return None
        run = Run.objects.select_related("stack", "operation__revision").get(pk=root_id)
        operation = run.operation
        assert operation
        operation.stack = run.stack
        leased = cls(run, operation)
        if operation.started_at is None:
            leased._start()
        return leased

    def _start(self) -> None:
        transitions.set_policies(self.state.policies)
        if self.run.pending_moves:
            moves.make_pending(self.run, self.operation)
        self.operation.started_at = timezone.now()
        self.operation.save(update_fields=["started_at"])
        if outdated := self.state.outdates:
            marked = Resource.objects.filter(root_id=self.root_id, action__in=outdated)
            marked.exclude(role="", waiting_for="").update(role="", paused_at="", waiting_for="")
            if self.run.stack.cleaning_up:
                Stack.objects.filter(pk=self.root_id).update(cleaning_up=False)

    def load(self) -> StackState:
        is_new = self.state.action is Action.CREATE and self.state.started_at is None
        return rows.empty_state(self.run.stack) if is_new else rows.load_state(self.root_id)

    @contextmanager
    def renewed(self) -> Iterator[None]:
        """Keep the lease for the length of the block, however long the engine goes between commits."""
        done = threading.Event()

        def renew() -> None:
            while not done.wait(settings.LEASE_SECONDS / 4):
                with suppress(*OUTAGES), closing(connection):
                    self._ours.update(lease_expires_at=_lease_end())

        threading.Thread(target=renew, name="lease", daemon=True).start()
        try:
            yield
        finally:
            done.set()

    @property
    def _ours(self) -> QuerySet[Run]:
        return Run.objects.filter(pk=self.root_id, lease=self.run.lease)

    def _held(self) -> Run:
        transitions.lock_run(self.root_id)
        runs = self._ours.select_related("operation")
        for run in runs.defer("known_secrets", *(f"operation__{name}" for name in _PLANNED)):
            return run
        raise LeaseLostError

    def _wanted(self) -> tuple[int | None, bool]:
        """The operation to work on now, and whether it is cancelled. Far cheaper to read than `_held`."""
        for wanted in self._ours.values_list("operation_id", "operation__cancelled"):
            return wanted
        raise LeaseLostError

    def commit(self, changes: Changes) -> CommitResult:
        if changes or self.software:
            with transaction.atomic():
                self._write(run := self._held(), changes)
            notice = self._notice(run.operation_id, bool(run.operation and run.operation.cancelled))
        else:
            notice = self._notice(*self._wanted())
        if changes.outcome:  # `release` sees to the inbox.
            return notice
        inbox = Signal.objects.filter(root_id=self.root_id).values_list(
            "pk", "resource_id", "payload", "nudge"
        )
        signals = [store.InboxSignal(*row) for row in inbox]
        self._last_signal = max([self._last_signal, *(signal.id for signal in signals)])
        self._cancelled = notice.cancelled
        return replace(notice, signals=signals)

    def _notice(self, operation_id: int | None, cancelled: bool) -> CommitResult:
        if operation_id != self.operation.pk:
            return CommitResult(superseded=True)
        return CommitResult(cancelled=cancelled)

    @transaction.atomic
    def release(self, wake_at: datetime | None) -> None:
        """Give the lease up, and see that a worker comes back for whatever has arrived meanwhile."""
        transitions.lock_run(self.root_id)
        operation_id, cancelled = self._wanted()
        inbox = list(Signal.objects.filter(root_id=self.root_id).values_list("pk", flat=True))
        unseen = max(inbox, default=0) > self._last_signal
        unseen |= self._notice(operation_id, cancelled) != CommitResult(cancelled=self._cancelled)
        timer = {}
        if operation_id is None and inbox and (run := self._held()).stack.deleted_at is None:
            transitions.begin(run, Action.SIGNAL, None)
            run.save()
        elif wake_at and not unseen:
            timer = {"wake_at": wake_at}
        elif operation_id:
            advance_soon(self.root_id)
        self._ours.update(lease=None, lease_expires_at=None, **timer)

    @transaction.atomic
    def give_up(self, message: str) -> None:
        """End an operation that the engine cannot go on with, since trying again would end the same way."""
        run = self._held()
        if run.operation_id != self.operation.pk:
            return
        Cause.of(self.operation, Diagnostic(Severity.ERROR, codes.INTERNAL_ERROR.name, message)).save()
        history = StoredHistory(run)
        assert history.running
        if self.state.is_quiet:
            Signal.objects.filter(root_id=self.root_id).delete()
        else:
            history.announce(self.state.action, Status.FAILED, message)
        end(history, history.running, Status.FAILED, message)
        run.version += 1
        run.save()

    def _write(self, run: Run, changes: Changes) -> None:
        current = run.operation if run.operation_id == self.operation.pk else None
        # The root's status belongs to whoever began the latest operation, until that operation ends.
        speaks_for_root = bool(
            changes.outcome and current and not current.cancelled and not self.state.is_quiet
        )
        self._writer.write(changes, speaks_for_root=speaks_for_root)
        self.intents.record(changes.resources.values())
        if changes.handled_signals:
            Signal.objects.filter(pk__in=changes.handled_signals).delete()
        for server_id in self.software.flush():
            play_guest_soon(server_id)
        if changes.failed_at:
            Operation.objects.filter(pk=self.operation.pk).update(failed_at=changes.failed_at)
        if changes.built and current and not current.cancelled:
            current.built = True
            current.save(update_fields=["built"])
        if changes.irreversible and current and not current.irreversible:
            current.irreversible = True
            current.save(update_fields=["irreversible"])
        if self.operation.action == Action.SNAPSHOT:
            self._note_copies(changes)
        if changes.secrets:
            run.learn(changes.secrets, self.operation.revision_id)
        if changes.outcome and current:
            vars(current).update({name: getattr(self.operation, name) for name in _PLANNED})
            history = StoredHistory(run, current.user if current.rollback else None)
            assert history.running
            root = None if current.cancelled else changes.stacks.get(self.root_id)
            conclude(history, history.running, changes.outcome, (root or run.stack).reason)
        run.version += bool(changes)
        run.lease_expires_at = _lease_end()
        run.save()

    def _note_copies(self, changes: Changes) -> None:
        """At once, so that deleting even a snapshot that failed or was overtaken deletes them."""
        ours = (
            resource for resource in changes.resources.values() if resource.operation_id == self.operation.pk
        )
        if copies := {
            resource.address.path: resource.data[SAVED] for resource in ours if SAVED in resource.data
        }:
            for snapshot in Snapshot.objects.filter(operation=self.operation).only("saved"):
                snapshot.saved |= copies
                snapshot.save(update_fields=["saved"])
