"""Brings a stack in line with its templates. A create is the case where nothing exists yet."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from orchweb.engine import status_reasons
from orchweb.engine.apply.delete.clean_up import clean_up_batch
from orchweb.engine.apply.observe import examine, refresh_for_outputs
from orchweb.engine.apply.run import OperationRun
from orchweb.engine.apply.settle import broken_outputs, settle
from orchweb.engine.diagnose import diagnose
from orchweb.engine.drift import in_runs
from orchweb.engine.expand import expand_child
from orchweb.engine.plan.compare import ChangeAction
from orchweb.engine.plan.prepare import Prepared, prepare, restriction
from orchweb.engine.refactoring import import_steps
from orchweb.engine.rehearsal import staged_failure
from orchweb.engine.state import (
    PSEUDO_PARAMETERS,
    Action,
    Dependency,
    FailureRole,
    Fault,
    FileRange,
    ResourceState,
    StackState,
    Status,
)
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.problems import Problem, ProblemError, errors_in
from orchweb.hot.values import section_of
from orchweb.resources.base import Child, NestingType
from orchweb.resources.resource import now

BUILDING = (Action.CREATE, Action.UPDATE, Action.ADOPT, Action.CHECK)


async def converge(run: OperationRun, stack: StackNode) -> bool:
    """Build what is wanted, and resolve the outputs. Between the two, the root cleans the whole tree up."""
    state, journal, child = stack.state, run.journal, stack.made_from
    state.blueprint_id = run.operation.blueprint_id
    journal.touch(state)
    journal.declare_outputs(stack)
    for node in stack.order:
        if node.state.action is Action.INIT and not node.state.is_placeholder:
            node.state.type = node.definition.shown_type
            node.state.resource_type = node.implementation.resource_type
            _describe(run, node)
            journal.touch(node.state)
    is_resumed, spares = state.cleaning_up, child.spares if child else ()
    if ok := is_resumed or await _build(run, stack, child):
        state.cleaning_up = True
        state.retire_all_but(stack.nodes.keys() - spares, run.tree.course.baseline)
        journal.touch(state)
        for resource in state.retired:
            journal.touch(resource)
        if child:
            await clean_up_batch(run, state, spares)
            ok = not (spares and run.halted)
        else:
            ok = await settle(run, stack, is_resumed)
    await refresh_for_outputs(run, stack)
    if not child:
        is_thorough = run.operation.repairs or run.context.on_real_cloud
        await in_runs.review(run, whole=ok and is_thorough and run.operation.action is Action.UPDATE)
    state.cleaning_up = False
    journal.resolve_outputs(stack)
    if run.context.rehearsing:
        _report_assumptions(run, stack)
    if ok and run.tree.blueprint.strict and (broken := broken_outputs(state)):
        return run.finish(state, False, _fail_strictly(run, state, broken))
    return run.finish(state, ok)


def _report_assumptions(run: OperationRun, stack: StackNode) -> None:
    wanted = (member for name, member in stack.state.members.items() if name in stack.nodes)
    for member in wanted:
        for note in member.resource_type.assumptions(member):
            run.journal.report(diagnose(note, stack.state, member))


def _fail_strictly(run: OperationRun, stack: StackState, broken: list[Diagnostic]) -> Fault:
    if stack.owner:
        run.blame(stack.owner, broken)
    else:
        for error in broken:
            run.journal.report(error)
    return status_reasons.fault_of(broken[0])


async def _build(run: OperationRun, stack: StackNode, child: Child | None) -> bool:
    waves: Sequence[Sequence[str]] = child.waves if child and child.waves else [list(stack.nodes)]
    for number, wave in enumerate(waves, 1):
        dependencies = {stack.nodes[name]: list(stack.nodes[name].dependencies) for name in wave}
        ok = await run.walk(
            stack.state, dependencies, lambda node: _resource(run, node), lambda node: node.state
        )
        if ok and child and child.rolling:
            await clean_up_batch(run, stack.state, wave)
            ok = all(node.state.status is Status.COMPLETE for node in dependencies) and not any(
                old.role is FailureRole.CAUSE for name in wave for old in stack.state.retired.named(name)
            )
        if not ok:
            for name in (name for later in waves[number:] for name in later):
                run.cast(stack.nodes[name].state, FailureRole.BLOCKED)
            return False
        worked = [node.state.updated_at for node in dependencies if run.journal.has_begun(node.state)]
        if child and worked and number < len(waves) and not run.context.rehearsing:
            until = min(max(worked) + timedelta(seconds=min(child.pause, 86_400)), run.operation.deadline)
            while now() < until and not run.halted:
                await run.scheduler.sleep(until)
    return True


def _describe(run: OperationRun, node: ResourceNode) -> None:
    """Note where a resource is written, what it says of itself and what it needs."""
    node.state.description = run.tree.secrets.mask(node.definition.description)
    node.state.location, node.state.position = FileRange.of(node.definition.source), node.position
    edges = [
        Dependency(other.state.id, why.how, why.source.range.line) for other, why in node.dependencies.items()
    ]
    run.journal.link(node.state, edges)


async def _resource(run: OperationRun, node: ResourceNode) -> bool:
    if not run.journal.has_begun(node.state, *BUILDING):
        if not await _begin(run, node):
            return False
        if not run.journal.has_begun(node.state, *BUILDING):
            return True  # There was nothing to do.
    state = node.state
    if state.status is Status.IN_PROGRESS and await _act(run, node):
        run.complete(state)
    return state.status is Status.COMPLETE and await _hook(run, state, "post")


async def _hook(run: OperationRun, state: ResourceState, moment: str) -> bool:
    """Create hooks belong to the creation of a stack, and update hooks to what was there before.

    So no hook follows the making of a new resource, or of a replacement, in an update.
    """
    if state.stack.action is Action.CREATE:
        return await run.pause_at(state, f"{moment}-create")
    is_new = state.unbegun or (moment == "post" and state.action is not Action.UPDATE)
    return is_new or await run.pause_at(state, f"{moment}-update")


async def _begin(run: OperationRun, node: ResourceNode) -> bool:
    """Decide what the resource needs, and mark it as in progress if that is anything."""
    journal, state = run.journal, node.state
    if not await examine(run, node):
        return False
    if run.operation.fail and str(state.address) in run.operation.fail and not run.halted:
        return run.fail(state, None, [staged_failure(state.address)])
    prepared = prepare(node)
    action, problems = prepared.change.action, prepared.problems + _unresolved(prepared)
    if run.halted and (action is not ChangeAction.KEEP or errors_in(problems)):
        run.cast(state, FailureRole.BLOCKED)
        return False
    if errors_in(problems):
        return run.fail(state, None, problems)
    if action not in (ChangeAction.KEEP, ChangeAction.CONTINUE) and not run.has_time_for(state):
        return False
    state.hooks = prepared.draft.hooks
    if state.hooks:
        if not await _hook(run, state, "pre"):
            return False
        prepared = prepare(node)  # Signals may have come while it was held.
    if forbidden := restriction(prepared) or _unplanned(run, prepared):
        state.fault = run.blame(state, [diagnose(forbidden, state.stack, state)])
        journal.log(state, Action.UPDATE, Status.FAILED, state.fault.text)
        return False
    for warning in problems:
        journal.report(diagnose(warning, state.stack, state))
    _install(run, prepared)
    return True


def _unplanned(run: OperationRun, prepared: Prepared) -> Problem | None:
    """A rollback may need the older form of what a failed update made. The clean-up leaves that in place."""
    change, old = prepared.change, prepared.change.existing
    if change.action is ChangeAction.REPLACE:
        can_stay = run.tree.course.undoing and not (
            change.because == "failed" and old.resource_type.holds_data
        )
        need = "" if can_stay else f"replacing ({change.because})"
    else:
        is_update = change.action is ChangeAction.UPDATE
        need = "rebuilding" if is_update and old.resource_type.erases(prepared.draft, change.touched) else ""
    if not need or not any(map(run.is_spared, old.walk())):
        return None
    message = "{name} turns out to need {need}, which the plan did not name. It was left as it is."
    hint = "Deploy the files that you want. The new plan names this, for you to confirm."
    return codes.UNPLANNED(message, name=old.name, need=need, hint=hint)


def _unresolved(prepared: Prepared) -> list[Problem]:
    desired, survey = prepared.desired, prepared.node.stack.tree.bundle.stats.measure
    if errors_in(prepared.problems) or not (
        unknown := survey([*desired.properties.values(), desired.metadata]).unknown
    ):
        return []
    return [codes.BAD_ARGUMENT("This needs a value that is not there. {reason}", reason=unknown.origin)]


def _install(run: OperationRun, prepared: Prepared) -> None:
    node, action, journal = prepared.node, prepared.change.action, run.journal
    before, described = node.state, _description(node.state)
    state = prepared.install()
    run.tree.learn(state.properties.values())
    if state is not before:
        state.passed_hooks = before.passed_hooks
    for old in state.stack.retired.named(state.name):
        journal.touch(old)
    _describe(run, node)
    if action is not ChangeAction.KEEP or state is not before or _description(state) != described:
        journal.touch(state)
    if action is ChangeAction.KEEP:
        if state.status is not Status.COMPLETE and not state.unhealthy:
            state.intact = False
            journal.move(state, Action.UPDATE, Status.COMPLETE)
    elif action is ChangeAction.CONTINUE:
        state.operation_id = run.operation.id
    elif action is ChangeAction.UPDATE:
        run.start(state, Action.UPDATE)
    elif state.is_importing:
        import_steps.begin(run, state)
    elif state.external:
        run.start(state, Action.CHECK)
    else:
        run.start(state, Action.ADOPT if run.operation.adopted is not None else Action.CREATE)


def _description(state: ResourceState) -> tuple[object, ...]:
    written = state.type, state.description, state.location, state.position
    return *written, state.registry, state.deletion_policy, state.hooks


async def _act(run: OperationRun, node: ResourceNode) -> bool:
    state = node.state
    resource_type = state.resource_type
    if state.is_importing:
        return await import_steps.take_over(run, state)
    if state.action is Action.ADOPT and not _take_over(run, node):
        return False
    if isinstance(resource_type, NestingType) and not state.external:
        return await nest(run, node)
    steps = {Action.CREATE: resource_type.create, Action.UPDATE: resource_type.update}
    return await run.perform(state, steps.get(state.action, resource_type.adopt))


def _take_over(run: OperationRun, node: ResourceNode) -> bool:
    """Give a resource the id and data that an export has for it."""
    state, exported = node.state, run.operation.adopted
    for link in (*state.stack.owners, state):
        resources = exported.get("resources") if isinstance(exported, Mapping) else None
        exported = resources.get(link.exported_name) if isinstance(resources, Mapping) else None
    try:
        if not isinstance(exported, Mapping):
            raise ProblemError(codes.RESOURCE_FAILED("The export has no id for {name}.", name=state.name))
        state.resource_type.read_export(state, exported)
        if kept := section_of(exported, PSEUDO_PARAMETERS):
            state.data[PSEUDO_PARAMETERS] = kept
    except ProblemError as error:
        return run.fail(state, None, error.problems)
    run.journal.touch(state)
    return True


async def nest(run: OperationRun, node: ResourceNode) -> bool:
    """Expand a resource's child stack and converge it. If that fails, so does the resource."""
    state, journal = node.state, run.journal
    assert isinstance(state.resource_type, NestingType)
    nested = state.nested or state.new_stack()
    if not journal.has_begun(nested) or nested.status is Status.IN_PROGRESS:
        expanded = expand_child(node, nested)
        if expanded.node is None or any(diagnostic.is_error for diagnostic in expanded.diagnostics):
            return run.fail_with(state, state.action, expanded.diagnostics)
        if not journal.has_begun(nested):
            first = Action.ADOPT if state.action is Action.ADOPT else Action.CREATE
            journal.move(nested, Action.UPDATE if state.nested else first, Status.IN_PROGRESS)
            nested.cleaning_up, state.nested, state.physical_id = False, nested, str(nested.id)
            journal.touch(state)
            run.tree.index([state])
        await converge(run, expanded.node)
    if nested.status is not Status.COMPLETE:
        return run.fail_through(state, nested)
    state.resource_type.built(state)
    return True
