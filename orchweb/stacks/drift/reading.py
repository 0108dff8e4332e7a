"""Compares resources with their cloud, for a plan or a scheduled check. Nothing here writes."""

from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from django.db.models import Exists, OuterRef, Q
from msgspec import Struct

from orchweb.cloud.protocol import CloudError
from orchweb.database import bulk
from orchweb.engine import drift
from orchweb.engine.state import ResourceState
from orchweb.hot.problems import Problem, ProblemError
from orchweb.resources.cloud_types.names import problem_of
from orchweb.resources.drift import Drift
from orchweb.resources.resource import Context
from orchweb.stacks.clouds import cloud_for_reading, cloud_of
from orchweb.stacks.models import LOCAL, Resource, Stack

MAX_CALLS = 16


class Comparison(Struct, frozen=True):
    drifts: dict[ResourceState, list[Drift]]
    """For each resource that the cloud answered for."""
    failures: dict[ResourceState, Problem]
    """One for each type that could not be read."""
    is_shut_out: bool = False
    """The cloud did not let the stack's account sign in. That is then the one failure."""

    @property
    def first_failure(self) -> str:
        """Empty if there is none. Not masked."""
        for state, problem in self.failures.items():
            return (
                problem.message
                if self.is_shut_out
                else f"{state.address} could not be read. {problem.message}"
            )
        return ""


def compare(root: Stack, resources: Iterable[ResourceState]) -> Comparison:
    """Ask for all at once. A resource that has no object yet is compared with the one in its `physical_id`.

    After a failure no more of that type are asked for, so a cloud that is down costs one round of calls.
    """
    found: dict[ResourceState, list[Drift]] = {}
    failures: dict[str, tuple[ResourceState, Problem]] = {}

    def ask(state: ResourceState) -> None:
        if (name := state.resource_type.name) not in failures:
            try:
                found[state] = drift.ask(state.draft(), context)
            except ProblemError as error:
                failures.setdefault(name, (state, error.problems[0]))

    if wanted := list(resources):
        if refusal := refused_sign_in(root):
            return Comparison({}, {wanted[0]: problem_of(refusal)}, is_shut_out=True)
        context = Context.for_reading(cloud_for_reading(root, wanted))
        with ThreadPoolExecutor(MAX_CALLS) as pool:
            list(pool.map(ask, wanted))
    in_order = {state: found[state] for state in wanted if state in found}
    return Comparison(drift.sift(in_order, partial(owned, root)), dict(failures.values()))


def refused_sign_in(root: Stack) -> CloudError | None:
    """One try, before many threads each make their own. Keystone may lock an account after a few."""
    try:
        _ = cloud_of(root).project_id
    except CloudError as error:
        return error
    return None


def near(stack: Stack, root: str) -> Q:
    """The live stacks that may hold objects of a stack's cloud, for rows whose field `root` leads to one.

    Two projects here may share one on a real cloud. Another project's copy of a stack in Heat is not
    believed, since anyone can run a Heat.
    """
    found = Q(**{f"{root}__project_id": stack.project_id})
    if stack.cloud != LOCAL:
        found |= Q(**{f"{root}__origin": ""}) & ~Q(**{f"{root}__cloud": LOCAL})
    return found & Q(**{f"{root}__deleted_at": None})


def owned(root: Stack, ids: Collection[str]) -> set[str]:
    """Which of these objects some stack has."""
    # Given a join, SQLite would read every resource of the project instead of looking the ids up.
    is_near = Exists(Resource.objects.filter(near(root, "root"), pk=OuterRef("pk")))
    rows = Resource.objects.filter(is_near).order_by()
    return {
        object_id
        for batch in bulk.batches(list(ids), bulk.MAX_PARAMETERS - 10)
        for object_id in rows.filter(physical_id__in=batch).values_list("physical_id", flat=True)
    }
