"""Drives an operation until it ends, is overtaken, or has nothing to do for a while."""

import time
from datetime import datetime

from orchweb.engine import wording
from orchweb.engine.running.clean_up import clean_up
from orchweb.engine.running.converge import converge
from orchweb.engine.running.refresh import refresh
from orchweb.engine.running.run import Run
from orchweb.engine.running.signals import deliver
from orchweb.engine.running.store import Assignment, Services
from orchweb.engine.running.teardown import delete_stack
from orchweb.engine.running.visit import visit
from orchweb.engine.state import Action, StackState, Status
from orchweb.engine.tree import Tree
from orchweb.engine.unfold import unfold_root
from orchweb.hot.bundle import Bundle
from orchweb.hot.constraints import Checking
from orchweb.hot.secrets import Secrets
from orchweb.resources.resource import now

BATCH_SECONDS = 0.25
"""How long work goes on between commits."""
POLL_SECONDS = 0.05


def execute(
    assignment: Assignment, root: StackState, secrets: Secrets, services: Services
) -> datetime | None:
    """Return when to come back, if the operation is waiting. A signal is a reason to come back sooner."""
    blueprint = assignment.blueprint
    bundle = assignment.bundle or Bundle(blueprint.files, services.limits, relative=blueprint.relative)
    tree = Tree(blueprint, bundle, Checking(services.limits), secrets, course=assignment.course)
    tree.index(root.walk())
    run = Run(assignment, root, tree, services)
    try:
        return _drive(run)
    finally:
        run.loop.close()


def _drive(run: Run) -> datetime | None:
    loop, linger = run.loop, run.services.linger_seconds
    outcomes: list[bool] = []
    at_rest = run.assignment.action is Action.SIGNAL and not any(state.stale for state in run.root.walk())
    _exchange(run, at_rest=at_rest)
    loop.spawn(_operation(run), outcomes.append)
    last_busy = time.monotonic()
    while not run.superseded or loop.is_calling or loop.is_ready:
        if loop.is_ready or loop.is_calling:
            last_busy = time.monotonic()
        loop.advance(BATCH_SECONDS)
        if outcomes:
            run.journal.changes.outcome = Status.COMPLETE if outcomes[0] else Status.FAILED
            run.services.store.commit(run.journal.take())
            return None
        if _exchange(run):
            continue
        if run.services.must_leave():
            if not loop.is_calling:
                return now()
        elif not run.superseded:
            loop.send_calls()
        timer = loop.next_timer
        pause = min(POLL_SECONDS, (timer - now()).total_seconds()) if timer else POLL_SECONDS
        hopeful = loop.is_listening and time.monotonic() - last_busy < linger
        if (
            timer
            and not (loop.is_ready or loop.is_calling or hopeful)
            and (timer - now()).total_seconds() > linger
        ):
            return timer
        loop.await_calls(0 if loop.is_ready else max(pause, 0))
    return None


def _exchange(run: Run, *, at_rest: bool = False) -> bool:
    """Commit, and take in what has happened outside. Return whether that leaves more to commit."""
    notice = run.services.store.commit(run.journal.take())
    run.superseded = notice.superseded
    if notice.cancelled and not run.cancelled:
        run.cancelled = True
        run.note_failure()
        run.loop.wake_all()
    return not run.superseded and deliver(run, notice.signals, at_rest=at_rest)


async def _operation(run: Run) -> bool:
    assignment, root = run.assignment, run.root
    if assignment.target:
        stacks = (state.nested for state in root.walk() if state.nested)
        target = next((stack for stack in stacks if stack.id == assignment.target), None)
        return target is None or await delete_stack(run, target)
    if assignment.removes and assignment.course.undoing and any(map(run.is_spared, root.walk())):
        root.retire_all_but((), None)
        for state in root.retired:
            run.journal.touch(state)
        return run.finish(root, await clean_up(run, root))
    if assignment.removes:
        return await delete_stack(run, root, assignment.retain)
    if assignment.action is Action.SNAPSHOT:
        return run.finish(root, await visit(run, root))
    if assignment.action in (Action.CHECK, Action.SUSPEND, Action.RESUME, Action.SIGNAL):
        ok = assignment.action is Action.SIGNAL or await visit(run, root)
        node = (
            unfold_root(run.tree, root).node
            if root.members and root.blueprint_id == assignment.blueprint_id
            else None
        )
        ok = (node is None or await refresh(run, node)) and ok
        for state in root.walk():
            if state.stale:  # The templates no longer lead to it, and it must not hold up later signals.
                state.stale = False
                run.journal.touch(state)
        return run.finish(root, ok)
    unfolded = unfold_root(run.tree, root)
    errors = [run.journal.report(one) for one in unfolded.diagnostics if one.is_error]
    if errors or unfolded.node is None:
        return run.finish(root, False, wording.fault_of(errors[0]))
    return await converge(run, unfolded.node)
