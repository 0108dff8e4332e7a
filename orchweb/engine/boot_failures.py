"""Leads from a failure in a server's console to its user data in the templates."""

from msgspec.structs import replace

from orchweb.engine.state import FileRange, ResourceState
from orchweb.engine.tree import Tree
from orchweb.hot.bundle import Bundle
from orchweb.hot.diagnostics.extras import GuestOutput
from orchweb.hot.diagnostics.related import Related, Relation
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.template.reader import MEMBER_DEFINITIONS
from orchweb.resources.cloud_init import ConsoleLog


def source_of(state: ResourceState, bundle: Bundle) -> SourceRef | None:
    """A resource's definition, also when this task has not expanded its stack. None if that has moved."""
    if state.source:
        return state.source
    if state.stack.is_group and state.stack.owner:
        group = source_of(state.stack.owner, bundle)
        places = [group / "properties" / key for key in MEMBER_DEFINITIONS] if group else []
    elif state.location.file in bundle.files:
        try:
            definition = bundle.template(state.location.file).resources.get(state.name)
        except ProblemError:
            return None
        places = [definition.source] if definition else []
    else:
        return None
    return next((place for place in places if FileRange.of(place) == state.location), None)


def with_console(time_out: Problem, log: str | None, tree: Tree) -> Problem:
    """If cloud-init failed on a server that was to signal, say how, and point at the user data."""
    problem = replace(time_out, guest=GuestOutput(console_log=log and str(log)))
    failures = log.failures if isinstance(log, ConsoleLog) else {}
    servers = [server for server in map(tree.by_physical_id.get, failures) if server]
    if not servers:
        return problem
    failure = failures[servers[0].physical_id]
    return replace(
        problem,
        template=problem.template + " cloud-init failed on the user data of {server}: {boot_failure}",
        arguments={**problem.arguments, "server": str(servers[0].address), "boot_failure": failure.reason},
        hint=failure.hint,
        related=(*problem.related, *_user_data(servers, tree.bundle)),
    )


def _user_data(servers: list[ResourceState], bundle: Bundle) -> list[Related]:
    """The members of a group share one place."""
    places: dict[tuple[str, int], Related] = {}
    for server in servers:
        if source := source_of(server, bundle):
            message = f"The user data of {server.address}"
            place = Related.at(source.below(("properties", "user_data")), message, Relation.SCRIPT)
            places.setdefault((place.file, place.line), place)
    return list(places.values())
