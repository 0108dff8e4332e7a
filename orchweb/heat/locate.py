"""Turns a status reason into a trace, with the templates and no access to Heat."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.diagnose import diagnose, without_secrets
from orchweb.engine.plan.validate import Validation, validate
from orchweb.engine.tree import StackNode
from orchweb.heat.reasons.pasted import LONGEST_PASTE, reasons_in
from orchweb.heat.reasons.paths import CUT_SHORT, FIRST_STEP, Trail, follow, partial_trace
from orchweb.heat.reasons.problems import is_confirmed_by
from orchweb.heat.reasons.text import Reason, compact, is_timeout
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic, Report, summarise
from orchweb.hot.limits import Limits
from orchweb.hot.problems import Severity, listed

MAX_REASONS = 50


def locate(blueprint: Blueprint, pasted: str, limits: Limits) -> Report:
    """The report has an error for each place that was found, and a warning for each doubt."""
    validation = validate(blueprint, limits)
    if validation.node is None:
        return validation.report
    reasons = reasons_in(pasted[-LONGEST_PASTE:])
    with_path = [one for one in reasons if FIRST_STEP.search(one.compact)]
    failures = [one for one in with_path if "fail" in one.compact.lower()]
    failures = (failures or with_path or [_likeliest(reasons)])[-MAX_REASONS:]
    found = [_traced(validation, validation.node, reason) for reason in failures]
    deepest = [one for one in found if not any(_says_more(other[0], one[0]) for other in found)]
    placed = [one for one in deepest if one[0].is_error] or deepest
    distinct = {
        (one.resource, one.file, one.line) if one.file else one.message: one for one in chain(*placed)
    }
    diagnostics = [without_secrets(one, validation.secrets) for one in distinct.values()]
    return Report(failures[-1].status, summarise(diagnostics))


def is_located(report: Report) -> bool:
    return any(one.is_error and one.file for one in report.diagnostics)


def _likeliest(reasons: list[Reason]) -> Reason:
    """Choose among reasons that have no path: the last that speaks of a failure."""
    return next((one for one in reversed(reasons) if re.search(r"(?i)error|fail", one.text)), reasons[-1])


def _says_more(one: Diagnostic, other: Diagnostic) -> bool:
    """A log names a failure again in each parent, with less of its path each time or with more."""
    if not (one.resource and other.resource) or one.resource == other.resource:
        return False
    pattern = re.escape(other.resource).replace(r"\*", "[^.]+")
    return bool(re.match(rf"{pattern}(\.|$)", one.resource))


def _traced(validation: Validation, root: StackNode, reason: Reason) -> list[Diagnostic]:
    trail, start, doubts = follow(root, reason), root, []
    if not trail.steps and (others := _from_within(root, reason)):
        sources = listed(
            dict.fromkeys(_without_members(one.diagnostic(reason), at).resource for at, one in others)
        )
        if len(others) > 1:
            return [
                partial_trace(f"The path does not start at the root, and fits several places: {sources}.")
            ]
        start, trail = others[0]
        doubts.append(
            partial_trace("The path does not start at the root. It fits this one place in the templates.")
        )
    errors = [one for one in validation.occurrences if one.is_error or one.output]
    if not trail.steps:
        named = [one for one in errors if _is_named(one, reason)] or _of_parameter(root, reason)
        return [_as_error(one) for one in named] or [partial_trace(trail.doubt or _no_path(reason))]
    if reason.text != reason.whole and not trail.doubt:
        doubts.append(partial_trace(f"{CUT_SHORT} after its path, so the place is certain."))
    heats = _without_members(trail.diagnostic(reason), start)
    ours = [] if trail.doubt else [one for one in errors if _is_same(one, heats, trail, reason)]
    return [
        *(map(_as_error, ours) if ours else [heats]),
        *doubts,
        *([partial_trace(trail.doubt)] if trail.doubt else ()),
    ]


def _as_error(one: Diagnostic) -> Diagnostic:
    return replace(one, severity=Severity.ERROR)


def _no_path(reason: Reason) -> str:
    if is_timeout(reason.text):
        return "A time-out names no resource. `orchweb inspect` shows what was still running."
    return "The text names no resource, so it leads to no line. Paste the stack's whole status reason."


def _is_named(one: Diagnostic, reason: Reason) -> bool:
    """Heat puts the name that it does not know in brackets, or at the end."""
    name = compact(str(one.arguments.get("name") or one.arguments.get("detail") or ""))
    return bool(name) and (f"({name})" in reason.compact or reason.compact.endswith(f":{name}"))


def _of_parameter(root: StackNode, reason: Reason) -> list[Diagnostic]:
    """The value that Heat refused, or missed, is in no file."""
    found = re.search(r"(?:The)?Parameter(?:'(.+?)'isinvalid|\((.+?)\)wasnotprovided)", reason.compact)
    if not found or (parameter := root.template.parameters.get(found[1] or found[2])) is None:
        return []
    code = codes.CONSTRAINT if found[1] else codes.MISSING_PARAMETER
    return [diagnose(code("{reason}", reason=reason.after(found.start()), at=parameter.source), root.state)]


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
    found = [(stack, trail) for stack in _nested(root) if (trail := follow(stack, reason)).steps]
    most = max((trail.steps for _, trail in found), default=0)
    return [(stack, trail) for stack, trail in found if trail.steps == most and (most > 1 or not trail.doubt)]


def _without_members(one: Diagnostic, start: StackNode) -> Diagnostic:
    """The reason does not say in which members of the groups above its start it lies."""
    owners = start.state.owners
    if not any(owner.stack.is_group for owner in owners):
        return one
    above = ".".join("*" if owner.stack.is_group else owner.name for owner in owners)
    below = (one.resource or "").removeprefix(str(start.state.address))
    return replace(one, resource=above + below, members=(), group_size=None)


def _nested(stack: StackNode) -> Iterator[StackNode]:
    """The first member of a group stands for the others that are written in the same place."""
    for node in {one.definition.source: one for one in reversed(stack.nodes.values())}.values():
        if child := node.child or node.sample:
            yield child
            yield from _nested(child)
