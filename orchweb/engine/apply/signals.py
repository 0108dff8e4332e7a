"""Hands signals from the inbox to their resources."""

from collections.abc import Iterable

from orchweb.engine import status_reasons
from orchweb.engine.apply.run import OperationRun
from orchweb.engine.apply.store import InboxSignal
from orchweb.engine.state import Action, ResourceState
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Value


def deliver(run: OperationRun, signals: Iterable[InboxSignal], *, at_rest: bool) -> bool:
    """Return whether any was handled. One for a type that defers them stays until the stack is `at_rest`."""
    handled = run.journal.changes.handled_signals
    resources = {state.id: state for state in run.root.walk()} if signals else {}
    signalled: dict[ResourceState, None] = {}
    for signal in signals:
        state = resources.get(signal.resource_id)
        hook = signal.payload.get("unset_hook") if isinstance(signal.payload, dict) else None
        if state and state.resource_type.defers_signals and not at_rest and not hook:
            continue
        handled.append(signal.id)
        if state and hook:
            _clear_hook(run, state, hook)
        elif state and not signal.nudge and state.resource_type.takes_signals:
            _signal(run, state, signal.payload)
            signalled[state] = None
        run.scheduler.wake(signal.resource_id)
    for state in signalled:
        state.resource_type.after_signals(state, run.context)
    return bool(handled)


def _clear_hook(run: OperationRun, state: ResourceState, hook: str) -> None:
    if state.paused_at == hook:
        earlier = [passed for passed in state.passed_hooks if passed.startswith(f"{run.operation.id}:")]
        state.passed_hooks = [*earlier, f"{run.operation.id}:{hook}"]
        state.paused_at = state.waiting_for = ""
        run.journal.touch(state)
        run.journal.log(state, state.action, state.status, status_reasons.hook_cleared(hook))


def _signal(run: OperationRun, state: ResourceState, payload: Value) -> None:
    draft = state.draft()
    try:
        outcome = state.resource_type.signal(draft, payload, run.context)
    except ProblemError as error:
        outcome = f"refused. {error.problems[0].message}"
    run.absorb(state, draft)
    if outcome:
        run.journal.log(state, Action.SIGNAL, state.status, f"Signal: {outcome}")
