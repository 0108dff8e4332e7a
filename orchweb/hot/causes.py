"""Groups the occurrences of a problem into one diagnostic for each cause."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic, Severity

_OF_ONE_RESOURCE = {
    code.name
    for code in (
        codes.RESOURCE_FAILED,
        codes.DEPLOYMENT_FAILED,
        codes.SCRIPT_NOT_RUN,
        codes.CLOUD_ERROR,
        codes.TIMED_OUT,
    )
}
"""Failures that are separate causes when they befall separate resources, even on one line of one file."""


def summarise(occurrences: Iterable[Diagnostic]) -> list[Diagnostic]:
    """One diagnostic for one cause: errors first, and otherwise in the order they were found."""
    return [combine(alike) for alike in group_by_cause(occurrences)]


def distinct(diagnostics: Iterable[Diagnostic], identity: Callable[[str], str] = str) -> list[Diagnostic]:
    """For several roots: errors first, and a mistake in a file that they share once, by its `identity`."""
    found: dict[tuple[object, ...], Diagnostic] = {}
    for diagnostic in sorted(diagnostics, key=lambda diagnostic: list(Severity).index(diagnostic.severity)):
        file = identity(diagnostic.file or "")
        found.setdefault(
            (diagnostic.code, file, diagnostic.line, diagnostic.column, diagnostic.message), diagnostic
        )
    return list(found.values())


def group_by_cause(occurrences: Iterable[Diagnostic]) -> list[list[Diagnostic]]:
    """The occurrences of each cause. Those of a group's members are in the members' order, errors first."""
    order = list(Severity)
    ranked = sorted(occurrences, key=lambda diagnostic: order.index(diagnostic.severity))
    causes: dict[tuple[Any, ...], dict[str | None, Diagnostic]] = {}
    said: dict[tuple[Any, ...], tuple[Any, ...]] = {}
    for diagnostic in ranked:
        source = (diagnostic.code, diagnostic.file, diagnostic.line, diagnostic.column)
        key: tuple[Any, ...] = (*source, diagnostic.message)
        if diagnostic.family or diagnostic.code in _OF_ONE_RESOURCE:
            # An output is broken in the same way in the members whose copy nothing happened to read.
            weight = None if diagnostic.output else diagnostic.severity
            key = (
                *source,
                weight,
                diagnostic.family or diagnostic.resource,
                diagnostic.deploy_status_code,
                _subject(diagnostic),
            )
        # The same words about the same place are one mistake, by whichever parents it is reached.
        if diagnostic.code in _OF_ONE_RESOURCE or said.setdefault((*source, diagnostic.message), key) == key:
            causes.setdefault(key, {}).setdefault(
                diagnostic.resource if diagnostic.family else None, diagnostic
            )
    return [
        sorted(alike.values(), key=lambda diagnostic: (not diagnostic.is_error, _member_order(diagnostic)))
        for alike in causes.values()
    ]


def _subject(diagnostic: Diagnostic) -> Any:
    """What tells two problems at one place apart. A member's own name does not."""
    name = diagnostic.arguments.get("name", diagnostic.arguments.get("difference"))
    return None if f".{diagnostic.resource}".endswith(f".{name}") else name


def _member_order(diagnostic: Diagnostic) -> list[tuple[int, str]]:
    return [(len(name), name) for member in diagnostic.members for name in member.split(".")]


def combine(alike: list[Diagnostic]) -> Diagnostic:
    first = alike[0]
    if len(alike) == 1:
        return first
    return replace(
        first,
        count=len(alike),
        members=tuple(
            member for diagnostic in sorted(alike, key=_member_order) for member in diagnostic.members
        ),
        blocked=tuple(dict.fromkeys(address for diagnostic in alike for address in diagnostic.blocked)),
        stderr_differs=sum(diagnostic.deploy_stderr != first.deploy_stderr for diagnostic in alike),
    )
