"""Turns a status reason into a trace, with the templates and no access to Heat."""

import re
from itertools import chain

from msgspec.structs import replace

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.diagnose import diagnose, without_secrets
from orchweb.engine.plan.validate import Validation, validate
from orchweb.engine.tree import StackNode
from orchweb.heat.reasons.pasted import LONGEST_PASTE, reasons_in
from orchweb.heat.reasons.paths import CUT_SHORT, FIRST_STEP, Trail, follow, in_order, partial_trace
from orchweb.heat.reasons.problems import is_confirmed_by
from orchweb.heat.reasons.subjects import nested_stacks, subjects_under
from orchweb.heat.reasons.text import Reason, compact, is_timeout
from orchweb.hot import codes
from orchweb.hot.causes import summarise
from orchweb.hot.diagnostics.report import Diagnostic, Report, Severity
from orchweb.hot.diagnostics.spelling import listed
from orchweb.hot.limits import Limits
from orchweb.resources.cloud_types.refusals import hint_for

MAX_REASONS = 50
_SAME_WORDS = [
    {codes.MISSING_PARAMETER.name, codes.UNKNOWN_PARAMETER.name},
    {codes.UNKNOWN_ATTRIBUTE.name, codes.UNKNOWN_OUTPUT.name},
    {codes.CONSTRAINT.name, codes.WRONG_TYPE.name},
    {codes.CONSTRAINT.name, codes.BAD_DEFINITION.name},
    {codes.UNKNOWN_TYPE.name, codes.UNSUPPORTED_TYPE.name},
]
"""Mistakes that Heat does not tell apart."""


def locate(blueprint: Blueprint, pasted: str, limits: Limits) -> Report:
    """The report has an error for each place that was found, and a warning for each doubt."""
    validation = validate(blueprint, limits, advises=False)
    if validation.node is None:
        return validation.report
    reasons = reasons_in(pasted[-LONGEST_PASTE:])
    with_path = [reason for reason in reasons if FIRST_STEP.search(reason.compact)]
    failures = [reason for reason in with_path if "fail" in reason.compact.lower()]
    failures = (failures or with_path or [_likeliest(reasons)])[-MAX_REASONS:]
    traces = [_traced(validation, validation.node, reason) for reason in failures]
    deepest = [trace for trace in traces if not any(_says_more(rival[0], trace[0]) for rival in traces)]
    placed = chain(*([trace for trace in deepest if trace[0].is_error] or deepest))
    distinct = {
        (found.resource, found.file, found.line) if found.file else found.message: found for found in placed
    }
    diagnostics = [without_secrets(found, validation.secrets) for found in distinct.values()]
    return Report(failures[-1].status, summarise(diagnostics))


def is_located(report: Report) -> bool:
    return any(diagnostic.is_error and diagnostic.file for diagnostic in report.diagnostics)


def _likeliest(reasons: list[Reason]) -> Reason:
    """Choose among reasons that have no path: the last that speaks of a failure."""
    failures = [reason for reason in reasons if re.search(r"(?i)error|fail|aborted", reason.text)]
    return (failures or reasons)[-1]


def _says_more(inner: Diagnostic, outer: Diagnostic) -> bool:
    """A log names a failure again in each parent, with less of its path each time or with more."""
    if not (inner.resource and outer.resource) or inner.resource == outer.resource:
        return False
    pattern = re.escape(outer.resource).replace(r"\*", "[^.]+")
    return bool(re.match(rf"{pattern}(\.|$)", inner.resource))


def _traced(validation: Validation, root: StackNode, reason: Reason) -> list[Diagnostic]:
    reason = in_order(root, reason)
    trail, start, doubts = follow(root, reason), root, []
    if not trail.steps and (fits := _from_within(root, reason)):
        addresses = [_without_members(fit.diagnostic(reason), stack).resource for stack, fit in fits]
        doubt = "The path does not start at the root"
        if len(fits) > 1:
            return [partial_trace(f"{doubt}, and fits several places: {listed(dict.fromkeys(addresses))}.")]
        start, trail = fits[0]
        doubts.append(partial_trace(f"{doubt}. It fits this one place in the templates."))
    errors = [error for error in validation.occurrences if error.is_error or error.output]
    if not trail.steps:
        return _by_name(validation, root, reason) or [
            replace(partial_trace(trail.doubt or _no_path(reason)), hint=hint_for(reason.text))
        ]
    if unmapped := _unmapped(trail):
        return [unmapped]
    if reason.text != reason.whole and not trail.doubt:
        doubts.append(partial_trace(f"{CUT_SHORT} after its path, so the place is certain."))
    heats = _without_members(trail.diagnostic(reason), start)
    ours = [] if trail.doubt else [error for error in errors if _is_same(error, heats, trail, reason)]
    if trail.names_its_place(reason):
        at_place = [error for error in validation.occurrences if _is_at(error, heats)]
        beside = [error for error in at_place if error.resource == heats.resource] or at_place[:1]
        assert trail.node
        reached = trail.node.state.address
        below = [error for error in errors if f"{error.resource}.".startswith(f"{reached}.")]
        named = [error for error in below if _is_named(error, reason, [heats])]
        ours = (
            beside or named or [error for error in ours if _is_kin(error, heats) and error.file != heats.file]
        )
    doubts += [partial_trace(trail.doubt)] if trail.doubt else []
    return (list(map(_as_error, ours)) or [heats]) + doubts


def _unmapped(trail: Trail) -> Diagnostic | None:
    """The path leads into a resource whose template is unknown. That resource is not where it failed."""
    if not (trail.node and trail.doubt):
        return None
    state, problems = trail.node.state, trail.node.implementation.problems
    for problem in problems:
        name, hint = problem.arguments.get("name"), problem.hint
        if problem.code is codes.UNKNOWN_TYPE:
            message = "The failure is inside {resource}, and no environment here maps its type, {name}."
            hint = "Give each environment that the stack was deployed with. On the command line, that is -e."
        elif problem.code is codes.MISSING_FILE:
            message = "The failure is inside {resource}, and its template, {name}, is missing."
        else:
            continue
        doubt = codes.PARTIAL_TRACE(message, resource=str(state.address), name=name, hint=hint)
        return diagnose(doubt.under(trail.node.definition.source / "type"), state.stack, state)
    return None


def _as_error(diagnostic: Diagnostic) -> Diagnostic:
    return replace(diagnostic, severity=Severity.ERROR)


def _no_path(reason: Reason) -> str:
    if is_timeout(reason.text):
        return "A time-out names no resource. `orchweb inspect` shows what was still running."
    return "The text names no resource or other place in these files. Paste the stack's whole status reason."


def _is_named(diagnostic: Diagnostic, reason: Reason, heats: list[Diagnostic]) -> bool:
    """Whether the reason names one of our errors. Heat puts most names in brackets, or at the end."""
    if heats and not _is_kin(diagnostic, heats[0]):
        return False
    name = compact(str(diagnostic.arguments.get("name") or diagnostic.arguments.get("detail") or ""))
    if diagnostic.code == codes.CYCLE.name:
        is_nesting = "chain" in diagnostic.arguments
        return ("Recursiondepthexceeds" if is_nesting else "CircularDependencyFound") in reason.compact
    if diagnostic.code == codes.BAD_CONDITION.name and "names" in diagnostic.arguments:
        return any(
            compact(f'condition"{looped}"') in reason.compact for looped in diagnostic.arguments["names"]
        )
    forms = (f"({name})", f"Parameter'{name}'isinvalid", f"Property{name}notassigned", f'condition"{name}"')
    return bool(name) and (
        any(form in reason.compact for form in forms) or reason.compact.endswith(f":{name}")
    )


def _by_name(validation: Validation, root: StackNode, reason: Reason) -> list[Diagnostic]:
    """For a reason with no path. Where it fits several places, validation may know which one is wrong."""
    words = re.sub(r"^.*?\bERROR:[ :]*", "", reason.text)
    heats = [subject.diagnostic(words) for subject in subjects_under(root, words)]
    ours = [error for error in validation.occurrences if any(_is_at(error, found) for found in heats)]
    errors = [error for error in validation.occurrences if error.is_error or error.output]
    if named := ours or [error for error in errors if _is_named(error, reason, heats)]:
        return list(map(_as_error, named))
    if len(heats) > 1:
        places = listed(dict.fromkeys(f"{found.file}:{found.line}" for found in heats))
        return [partial_trace(f"The reason has no path, and fits several places: {places}.")]
    return [_without_members(found, stack) for found in heats for stack in _stack_of(found, root)]


def _stack_of(diagnostic: Diagnostic, root: StackNode) -> list[StackNode]:
    stacks = (root, *nested_stacks(root)) if diagnostic.resource else ()
    return [stack for stack in stacks if str(stack.state.id) == diagnostic.stack_id] or [root]


def _is_at(ours: Diagnostic, heats: Diagnostic) -> bool:
    """Whether validation has the same kind of mistake at the place that Heat names, or inside it."""
    is_inside = re.match(rf"{re.escape(heats.path or '')}($|[.\[])", ours.path or "")
    return _is_kin(ours, heats) and ours.file == heats.file and bool(is_inside)


def _is_kin(ours: Diagnostic, heats: Diagnostic) -> bool:
    return ours.code == heats.code or {ours.code, heats.code} in _SAME_WORDS


def _is_same(ours: Diagnostic, heats: Diagnostic, trail: Trail, reason: Reason) -> bool:
    """Validation may have found the very mistake, and then knows its line and what was meant."""
    if trail.output is not None:
        return (ours.file, ours.output) == (heats.file, trail.output)
    if ours.output or not f"{ours.resource}.".startswith(f"{heats.resource}."):
        return False
    # Heat's validation names the nested stack that it refuses, and often nothing in it.
    return reason.status == "INVALID" or is_confirmed_by(ours, reason.after(trail.position))


def _from_within(root: StackNode, reason: Reason) -> list[tuple[StackNode, Trail]]:
    """For the reason of a nested stack, or one whose start is lost: the stacks that it fits best."""
    found = [(stack, trail) for stack in nested_stacks(root) if (trail := follow(stack, reason)).steps]
    most = max((trail.steps for _, trail in found), default=0)
    return [(stack, trail) for stack, trail in found if trail.steps == most and (most > 1 or not trail.doubt)]


def _without_members(diagnostic: Diagnostic, start: StackNode) -> Diagnostic:
    """The reason does not say in which members of the groups above its start it lies."""
    owners = start.state.owners
    if not any(owner.stack.is_group for owner in owners):
        return diagnostic
    above = ".".join("*" if owner.stack.is_group else owner.name for owner in owners)
    below = (diagnostic.resource or "").removeprefix(str(start.state.address))
    return replace(diagnostic, resource=above + below, members=(), group_size=None)
