"""Finds the other places that matter to a problem: where its value was written, or the line of its script."""

from collections.abc import Iterator
from itertools import islice

from orchweb.engine.provenance.changes import changed_inputs
from orchweb.engine.provenance.expressions import Expressions
from orchweb.engine.provenance.scripts import lines_named, script_lines
from orchweb.engine.provenance.stacks import StackLeads
from orchweb.engine.provenance.steps import Lead
from orchweb.engine.state import ResourceState
from orchweb.engine.tree import StackNode
from orchweb.hot import codes
from orchweb.hot.diagnostics.related import Related, Relation
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.problems import Problem
from orchweb.hot.values import reveal

MAX_SUPPLIERS = 4
MAX_LEADS = 60
_ABOUT_A_VALUE = (
    *(codes.WRONG_TYPE, codes.CONSTRAINT, codes.UNKNOWN_OBJECT, codes.UNSUPPORTED_FEATURE, codes.CLOUD_ERROR),
    *(codes.BAD_ARGUMENT, codes.BAD_CONDITION, codes.BAD_DEFINITION, codes.PATH_MISSES),
    codes.CLOUD_WILL_REFUSE,
)
_OF_A_STEP = (
    codes.RESOURCE_FAILED,
    codes.DEPLOYMENT_FAILED,
    codes.CLOUD_ERROR,
    codes.TIMED_OUT,
    codes.WAIT_FAILED,
)
_EVALUATED = ("properties", "metadata", "update_policy", "deletion_policy", "external_id", "condition")
_DEPLOYED_SCRIPT = r"(?:\S*/heat-config-script/[\w-]+|/heat-config/script|\S*/disks/\w+/job/script)"
"""Where a deployment's script lies for Heat's hook, and on the local cloud with a sandbox and without."""


def related_places(stack: StackNode, problem: Problem, resource: ResourceState | None) -> list[Related]:
    leads, found = StackLeads(stack), []
    if resource and problem.guest and problem.guest.deploy_stderr:
        found = _in_script(leads, resource, str(problem.guest.deploy_stderr))
    elif (source := problem.source) and problem.code in _ABOUT_A_VALUE:
        found = _suppliers(list(_leads_at(leads, source, resource)), problem)
        if not found and problem.extras.function in source.path[:-1]:  # Another argument may be to blame.
            end = len(source.path) - source.path[::-1].index(problem.extras.function)
            call = SourceRef(source.document, source.path[: end - 1])
            found = _suppliers(list(_leads_at(leads, call, resource)), problem)
    if resource and problem.is_error and problem.code in _OF_A_STEP:
        found += changed_inputs(leads, resource)
    return found


def _in_script(stack: StackLeads, deployment: ResourceState, stderr: str) -> list[Related]:
    named, tree = lines_named(stderr, _DEPLOYED_SCRIPT), stack.node.tree
    config = tree.find(deployment.properties.get("config")) if named else None
    if not isinstance(config, ResourceState) or config.is_retired:
        return []
    path, found = config.resource_type.script_path(config, deployment.action), stack.root.of(config)
    if not (path and found):
        return []
    leads, node = found
    return script_lines(leads.property(node, str(path[0]), path[1:]), named)


def _leads_at(stack: StackLeads, source: SourceRef, resource: ResourceState | None) -> Iterator[Lead]:
    """What is written at a place in the stack's template."""
    template, here = stack.node.template, Expressions(stack, stack.address)
    node = stack.node.nodes.get(resource.name) if resource else None
    if source.document is not template.source.document:
        return
    if node and stack.node.state.is_group:  # A member's properties have been evaluated by its group.
        within = (node.definition.source / "properties").path
        if source.path[: len(within)] == within and (keys := source.path[len(within) :]):
            yield stack.property(node, str(keys[0]), keys[1:])
        return
    match source.path:
        case ("resources", str(name), str(key), *path) if key in _EVALUATED:
            written = getattr(template.resources.get(name), key, None)
        case ("outputs", str(name), "value" | "condition" as key, *path):
            written = getattr(template.outputs.get(name), key, None)
        case ("conditions", str(name), *path) if name in template.conditions:
            written = template.conditions[name][0]
        case _:
            return
    top = SourceRef(source.document, source.path[: len(source.path) - len(path)])
    yield from here.at(written, top, tuple(path))


def _suppliers(leads: list[Lead], problem: Problem) -> list[Related]:
    """Where the parameters behind `leads` were given their values."""
    visited = islice((step for lead in leads for step in _visit(lead, None, len(leads) == 1)), MAX_LEADS)
    ends = [end for end in visited if end]
    if "value" in problem.arguments:  # Of a function's arguments, the one that it refused.
        refused = reveal(problem.arguments["value"])
        ends = [(end, parameter, True) for end, parameter, _ in ends if reveal(end.value) == refused] or ends
    is_refused = len(ends) == 1 and problem.code is not codes.PATH_MISSES  # A path may be what is wrong.
    places = (_place(end, parameter, is_whole and is_refused) for end, parameter, is_whole in ends)
    return list(dict.fromkeys(filter(None, places)))[:MAX_SUPPLIERS]


def _visit(lead: Lead, parameter: Lead | None, is_whole: bool) -> Iterator[tuple[Lead, Lead, bool] | None]:
    """For each lead that ends a way through a parameter: it, that parameter, and whether nothing changed it.

    Every other lead gives None, so that the caller can bound the work.
    """
    sources = list(islice(lead.sources(), 1 if lead.chooses else MAX_LEADS))
    yield (lead, parameter, is_whole) if parameter and not sources else None
    is_whole = is_whole and not lead.computes and len(sources) == 1
    for source in sources:
        yield from _visit(source, lead if lead.kind == "parameter" else parameter, is_whole)


def _place(end: Lead, parameter: Lead, is_whole: bool) -> Related | None:
    subject = "The value" if is_whole else "What the value is made from"
    relation, name = Relation.VALUE if is_whole else Relation.PART, parameter.label
    if end.kind == "setting" and end.written_at is None and parameter.written_at:
        return Related.at(
            parameter.written_at, f"{subject} came with the request, as the parameter {name}.", relation
        )
    how = {
        "setting": "is set here, for",
        "default": "is the default of",
        "literal": "is given here, for",
        "file": "is read here, for",
    }
    if end.written_at and end.kind in how:
        return Related.at(end.written_at, f"{subject} {how[end.kind]} the parameter {name}.", relation)
    return None
