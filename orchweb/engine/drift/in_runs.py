"""Asks the cloud for drift during a run: in a check, before a repair, and at the end of an update."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from orchweb.engine import drift
from orchweb.engine.apply.run import OperationRun
from orchweb.engine.boot_failures import source_of
from orchweb.engine.drift.batches import in_batches
from orchweb.engine.state import Action, ResourceState
from orchweb.engine.tree import ResourceNode
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.problems import ProblemError
from orchweb.resources.base import Step
from orchweb.resources.drift import Drift
from orchweb.resources.memo import Memo
from orchweb.resources.resource import Context, Resource


async def check(run: OperationRun, state: ResourceState) -> bool:
    """Take the type's own step, and then compare, unless that step has done so with what it read."""
    found: list[Drift] = []

    def step(draft: Resource, context: Context) -> Step:
        draft.differences = None
        if (wait := state.resource_type.check(draft, context)) is None and _is_ours(state):
            known = draft.differences
            found[:] = state.resource_type.drift(draft, context) if known is None else known
        return wait

    if ok := await run.perform(state, step):
        _keep(run, {state: found})
    return ok


def _is_ours(state: ResourceState) -> bool:
    return state.resource_type.calls_cloud and not state.external


async def before_repair(run: OperationRun, node: ResourceNode) -> None:
    """Leave in the resource's `differences` what is to be put right. Raises `ProblemError`."""
    for state in (node.state, *node.state.predecessors):
        if drift.is_comparable(state, repairing=True):
            drifts = drift.sift({state: await _ask(run, state, run.context)}, partial(owned, run))[state]
            found = _findings(run, state, drifts, node.definition.source)
            state.differences = [finding.drift for finding in found]


async def review(run: OperationRun, *, whole: bool) -> None:
    """Bring what is known of drift up to date. Unless `whole`, only where some is known or was repaired."""
    found: dict[ResourceState, list[Drift]] = {}

    async def look_at(state: ResourceState) -> bool:
        with suppress(ProblemError):  # The operation is done, and does not fail for this.
            found[state] = await _ask(run, state, context)
        return True

    def is_due(state: ResourceState) -> bool:
        is_new = run.journal.has_begun(state, Action.CREATE, Action.ADOPT)
        return bool(state.drift or (whole and not is_new)) and drift.is_comparable(state)

    if not (run.superseded or run.cancelled):
        due, cloud = list(filter(is_due, run.root.walk())), run.context.cloud
        cloud = in_batches(cloud, due) if run.context.on_real_cloud else cloud
        context = replace(run.context, cloud=cloud, memo=Memo())
        await run.scheduler.walk(dict.fromkeys(due, ()), look_at)
        _keep(run, found)


async def _ask(run: OperationRun, state: ResourceState, context: Context) -> list[Drift]:
    return await run.scheduler.call(partial(drift.ask, state.draft(), context))


def owned(run: OperationRun, ids: Collection[str]) -> set[str]:
    own = {object_id for object_id in ids if run.tree.find(object_id)}
    own |= set(ids).intersection(run.operation.imports.values())
    return own.union(run.services.owned(others) if (others := set(ids) - own) else ())


def _findings(
    run: OperationRun, state: ResourceState, drifts: list[Drift], source: SourceRef | None
) -> list[drift.DriftFinding]:
    return drift.findings(state, drifts, source, run.tree.secrets, run.tree.blueprint.ignore)


def _keep(run: OperationRun, found: dict[ResourceState, list[Drift]]) -> None:
    for state, drifts in drift.sift(found, partial(owned, run)).items():
        source = source_of(state, run.tree.bundle) if drifts else None
        if (now := drift.stored(_findings(run, state, drifts, source))) != state.drift:
            state.drift = now
            run.journal.touch(state)
