"""In a run: takes an object over, and in a rollback hands it back."""

from collections.abc import Callable
from functools import partial

from orchweb.engine import drift
from orchweb.engine.apply.run import OperationRun
from orchweb.engine.diagnose import diagnose
from orchweb.engine.drift.in_runs import owned
from orchweb.engine.plan.carry_over import hand_repairs
from orchweb.engine.refactoring import imports
from orchweb.engine.state import Action, ResourceState
from orchweb.hot import codes
from orchweb.hot.problems import Problem, ProblemError
from orchweb.resources.base import Step
from orchweb.resources.drift import Drift
from orchweb.resources.resource import IMPORTED, REPAIRS, UNTIDY, Context, Resource


def begin(run: OperationRun, state: ResourceState) -> None:
    """Until the import is complete, nothing may delete the object."""
    state.deletion_policy = "Retain"
    run.start(state, Action.ADOPT)


async def take_over(run: OperationRun, state: ResourceState) -> bool:
    """Adopt the object, and then update whatever differs."""
    if "found" not in state.data[IMPORTED] and not await _adopt(run, state):
        return False
    if REPAIRS in state.data and not await run.perform(state, state.resource_type.update):
        return False
    state.deletion_policy = state.data[IMPORTED]["policy"]
    return True


async def _adopt(run: OperationRun, state: ResourceState) -> bool:
    found: list[Drift] = []

    def step(draft: Resource, context: Context) -> Step:
        if (wait := state.resource_type.adopt(draft, context)) is None and not context.rehearsing:
            found[:] = state.resource_type.drift(draft, context)
        return wait

    if not await run.perform(state, step):
        return False
    drifts = imports.to_repair(drift.sift({state: found}, partial(owned, run))[state])
    findings = drift.findings(state, drifts, state.source, run.tree.secrets, ())
    if problems := list(imports.obstacles(state, findings)):
        return run.fail(state, state.action, problems)
    for finding in findings:
        message = "{name} was imported, and is changed to agree with the template: {difference}"
        problem = codes.IMPORT_DIFFERS(
            message, name=state.name, difference=finding.diagnostic.arguments["difference"]
        )
        run.journal.report(diagnose(problem.inside("properties", *finding.drift.path), state.stack, state))
    hand_repairs(state, (finding.drift for finding in findings))
    unmasked = (entry for entry in found if entry.name in state.data.get(REPAIRS, ()))
    state.data[IMPORTED] = state.data[IMPORTED] | {"found": imports.as_found(state, unmasked)}
    run.journal.touch(state)
    return True


def prepare_rollback(run: OperationRun) -> None:
    """What the cloud would delete an imported object along with has to stay too."""
    imported: dict[str, ResourceState] = {}
    for state in imports.let_go(run.root, run.operation.baseline):
        run.journal.touch(state)
        imported |= {} if state.resource_type.is_link else {state.physical_id: state}
    for user in run.root.walk() if imported else ():
        taken = imported.keys() & (() if user.is_retained else user.resource_type.takes_along(user))
        if taken:
            run.spared = (run.spared or set()) | {imported[object_id].id for object_id in taken}


def is_undone(run: OperationRun, state: ResourceState) -> bool:
    return run.operation.action is Action.ROLLBACK and imports.is_since(state, run.operation.baseline)


async def hand_back(run: OperationRun, state: ResourceState) -> bool:
    """Undo what the import has changed, as far as an update can. A refusal is only a warning."""
    resource_type, earlier = state.resource_type, state.data[IMPORTED].get("found", {})

    def step(take: Callable[[Resource, Context], Step], draft: Resource, context: Context) -> Step:
        assert isinstance(draft, ResourceState)
        draft.previous, draft.properties = draft.properties, draft.properties | earlier
        draft.data[IMPORTED] = draft.data[IMPORTED] | {"undoing": True}
        hand_repairs(draft, ())
        try:
            return take(draft, context)
        except ProblemError as error:
            draft.warnings += map(Problem.as_warning, error.problems)
        return None

    if earlier and not await run.perform(state, partial(step, resource_type.update)):
        return False
    if UNTIDY in state.data and not await run.perform(state, partial(step, resource_type.tidy)):
        return False
    message = "{name} was imported, so the rollback leaves it on the cloud. Its id is {id}."
    problem = codes.LEFT_BEHIND(message, name=str(state.address), id=state.shown_id)
    run.journal.report(diagnose(problem, state.stack, state))
    return True
