"""Drives an operation until it ends, is overtaken, or has nothing to do for a while."""

import time
from datetime import datetime

from orchweb.engine import status_reasons
from orchweb.engine.apply.converge import converge
from orchweb.engine.apply.delete.clean_up import clean_up
from orchweb.engine.apply.delete.resources import delete_stack
from orchweb.engine.apply.operation import OperationState
from orchweb.engine.apply.refresh import refresh
from orchweb.engine.apply.run import OperationRun
from orchweb.engine.apply.signals import deliver
from orchweb.engine.apply.store import Services
from orchweb.engine.apply.visit import VISITS, visit
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.expand import expand_root
from orchweb.engine.provenance.related import related_places
from orchweb.engine.refactoring import import_steps
from orchweb.engine.state import Action, StackState, Status
from orchweb.engine.tree import Tree
from orchweb.hot.bundle import Bundle
from orchweb.hot.constraints import Checking
from orchweb.hot.secrets import Secrets
from orchweb.resources.resource import now

BATCH_SECONDS = 0.25
"""How long work goes on between commits."""
POLL_SECONDS = 0.05


def execute(
    operation: OperationState,
    blueprint: Blueprint,
    root: StackState,
    secrets: Secrets,
    services: Services,
    bundle: Bundle | None = None,
) -> datetime | None:
    """Return when to come back, if the operation is waiting. A signal is a reason to come back sooner.

    `bundle` saves parsing the blueprint's files again.
    """
    bundle = bundle or blueprint.bundle(services.limits)
    tree = Tree(
        blueprint, bundle, Checking(services.limits), secrets, course=operation.course, trace=related_places
    )
    tree.rehearsing = services.assume is not None
    tree.index(root.walk())
    run = OperationRun(operation, root, tree, services)
    try:
        return _drive(run)
    finally:
        run.scheduler.close()


def _drive(run: OperationRun) -> datetime | None:
    scheduler, linger = run.scheduler, run.services.linger_seconds
    outcomes: list[bool] = []
    at_rest = run.operation.action is Action.SIGNAL and not any(state.stale for state in run.root.walk())
    _exchange(run, at_rest=at_rest)
    scheduler.spawn(_work(run), outcomes.append)
    last_busy = time.monotonic()
    while not run.superseded or scheduler.is_calling or scheduler.is_ready:
        if scheduler.is_ready or scheduler.is_calling:
            last_busy = time.monotonic()
        scheduler.advance(BATCH_SECONDS)
        if outcomes:
            run.journal.changes.outcome = Status.COMPLETE if outcomes[0] else Status.FAILED
            run.services.store.commit(run.journal.take())
            return None
        if _exchange(run):
            continue
        if run.services.must_leave():
            if not scheduler.is_calling:
                return now()
        elif not run.superseded:
            scheduler.send_calls()
        timer = scheduler.next_timer
        pause = min(POLL_SECONDS, (timer - now()).total_seconds()) if timer else POLL_SECONDS
        hopeful = scheduler.is_listening and time.monotonic() - last_busy < linger
        is_idle = not (scheduler.is_ready or scheduler.is_calling or hopeful)
        if timer and is_idle and (timer - now()).total_seconds() > linger:
            return timer
        scheduler.await_calls(0 if scheduler.is_ready else max(pause, 0))
    return None


def _exchange(run: OperationRun, *, at_rest: bool = False) -> bool:
    """Commit, and take in what has happened outside. Return whether that leaves more to commit."""
    result = run.services.store.commit(run.journal.take())
    run.superseded = result.superseded
    if result.cancelled and not run.cancelled:
        run.cancelled = True
        run.note_failure()
        run.scheduler.wake_all()
    return not run.superseded and deliver(run, result.signals, at_rest=at_rest)


async def _work(run: OperationRun) -> bool:
    operation, root = run.operation, run.root
    if operation.course.undoing:
        import_steps.prepare_rollback(run)
    if operation.target:
        target = next((stack for stack in root.stacks() if stack.id == operation.target), None)
        return target is None or await delete_stack(run, target)
    if operation.removes and operation.course.undoing and any(map(run.is_spared, root.walk())):
        root.retire_all_but((), None)
        for state in root.retired:
            run.journal.touch(state)
        return run.finish(root, await clean_up(run, root))
    if operation.removes:
        return await delete_stack(run, root, operation.retain)
    if operation.action is Action.SNAPSHOT:
        return run.finish(root, await visit(run, root))
    if operation.action in (*VISITS, Action.SIGNAL):
        ok = operation.action is Action.SIGNAL or await visit(run, root)
        is_current = root.members and root.blueprint_id == operation.blueprint_id
        node = expand_root(run.tree, root).node if is_current else None
        ok = (node is None or await refresh(run, node)) and ok
        for state in root.walk():
            if state.stale:  # The templates no longer lead to it, and it must not hold up later signals.
                state.stale = False
                run.journal.touch(state)
        return run.finish(root, ok)
    expanded = expand_root(run.tree, root)
    errors = [run.journal.report(diagnostic) for diagnostic in expanded.diagnostics if diagnostic.is_error]
    if errors or expanded.node is None:
        return run.finish(root, False, status_reasons.fault_of(errors[0]))
    return await converge(run, expanded.node)
