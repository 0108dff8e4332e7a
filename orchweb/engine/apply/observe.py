"""Asks the cloud what stored state cannot tell, just before a decision or a value depends on it."""

from collections.abc import Iterable, Iterator
from functools import partial

from orchweb.cloud.protocol import CloudError
from orchweb.engine.apply.run import OperationRun
from orchweb.engine.diagnose import diagnose
from orchweb.engine.drift import in_runs
from orchweb.engine.state import Action, ResourceState, Status
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.hot.evaluation.dependencies import references
from orchweb.hot.evaluation.evaluator import Evaluation
from orchweb.hot.evaluation.expressions import Expression
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Value, reveal
from orchweb.resources.cloud_types.names import problem_of
from orchweb.resources.nesting.groups import GroupType


async def examine(run: OperationRun, node: ResourceNode) -> bool:
    """Before a resource is decided on: its drift, whether a failed one is sound, and what it reads."""
    if run.operation.repairs and not run.halted:
        try:
            await in_runs.before_repair(run, node)
        except ProblemError as error:
            return run.fail(node.state, None, error.problems)
    for state in (node.state, *node.state.predecessors):
        if state.may_be_sound:
            try:
                state.sound = await run.scheduler.call(
                    partial(state.resource_type.is_sound, state.draft(), run.context)
                )
            except CloudError as error:  # Not knowing is no reason to replace it.
                return run.fail(node.state, None, [problem_of(error)])
    if any(_is_group(other.state) or _asks_cloud(other.state) for other in node.dependencies):
        await _fetch(run, node.stack, [node.definition.properties, node.definition.metadata], changing=False)
    return True


async def refresh_for_outputs(run: OperationRun, stack: StackNode) -> None:
    """Later resources change what is true of earlier ones, as a floating IP does a server's addresses."""
    if not run.superseded and reads_cloud(stack):
        await _fetch(run, stack, [output.value for output in stack.template.outputs.values()], changing=True)


def reads_cloud(stack: StackNode) -> bool:
    return bool(stack.template.outputs) and any(map(_asks_cloud, stack.state.members.values()))


def _asks_cloud(state: ResourceState) -> bool:
    return any(True for _ in _cloud_resources(state))


def _is_group(state: ResourceState) -> bool:
    return bool(state.nested and state.nested.is_group)


def _cloud_resources(state: ResourceState, attribute: Value = None) -> Iterator[ResourceState]:
    """The resource itself, or the members of a group from which that may pass an `attribute` on."""
    if state.nested and _is_group(state):
        members, names = state.nested.members, None
        if isinstance(state.resource_type, GroupType) and isinstance(attribute, str):
            names = state.resource_type.members_behind(attribute)
        for member in members.values() if names is None else filter(None, map(members.get, names)):
            yield from _cloud_resources(member)
    elif state.resource_type.calls_cloud and state.physical_id and state.status is not Status.IN_PROGRESS:
        yield from () if state.displaced else [state]  # Old attributes say what to take back.


def _is_changed_from_below(run: OperationRun, node: ResourceNode) -> bool:
    """A server that is left alone still has a new address once its port has been given one."""
    begun = run.journal.has_begun
    return not begun(node.state) and any(
        begun(other.state, Action.UPDATE) and other.state.resource_type.calls_cloud
        for other in node.dependencies
    )


async def _fetch(
    run: OperationRun, stack: StackNode, expressions: Iterable[Expression], *, changing: bool
) -> None:
    wanted: dict[ResourceState, set[str]] = {}
    for reference in (
        reference for expression in expressions for reference in references(expression, stack.scope)
    ):
        if reference.how != "get_attr" or reference.resource not in stack.nodes:
            continue
        evaluation = Evaluation(stack.scope)
        steps = [reveal(evaluation.value(step, reference.source)) for step in reference.steps[:2]]
        words = {word for step in steps if isinstance(step, str) for word in step.split(".")}
        node = stack.nodes[reference.resource]
        for state in _cloud_resources(node.state, next(iter(steps), None)):
            live = set(state.resource_type.fetched_attributes)
            live.update(state.resource_type.changing_attributes if changing else ())
            if state is node.state and _is_changed_from_below(run, node):
                live.update(state.attributes)
            if names := live & words if steps else live:
                wanted.setdefault(state, set()).update(names)
    await run.scheduler.walk(dict.fromkeys(wanted, ()), lambda state: _observe(run, state, wanted[state]))


async def _observe(run: OperationRun, state: ResourceState, names: set[str]) -> bool:
    draft = state.draft()
    try:
        await run.scheduler.call(partial(state.resource_type.observe, draft, run.context, names))
    except CloudError as error:
        run.journal.report(diagnose(problem_of(error).as_warning(), state.stack, state))
        return False
    draft.data, draft.attributes = state.data, state.attributes | draft.attributes
    run.absorb(state, draft)
    return True
