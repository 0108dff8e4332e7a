"""Validates templates on this machine, with no server."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from orchweb.cli.sources import LocalTree
from orchweb.engine.blueprint import Blueprint
from orchweb.engine.operator import with_operator_environments
from orchweb.engine.validate import Validation, validate
from orchweb.hot.diagnostics import Diagnostic, Frame, Report
from orchweb.hot.problems import Severity


def validation_of(
    tree: LocalTree,
    operator_folder: Path | None,
    parameters: Mapping[str, str],
    strict: bool,
    ignore: Sequence[str],
) -> Validation:
    bundle = tree.bundle
    plan = Blueprint(bundle.files, tree.template, tree.environments, parameters, strict=strict, ignore=ignore)
    plan = with_operator_environments(plan, operator_folder, bundle.limits)
    parsed = bundle if plan.files == bundle.files else None
    return validate(plan, bundle.limits, bundle=parsed)


def check(
    tree: LocalTree,
    operator_folder: Path | None,
    parameters: Mapping[str, str],
    strict: bool,
    ignore: Sequence[str],
) -> Report:
    return tree.with_hints(validation_of(tree, operator_folder, parameters, strict, ignore).report)


def merged(reports: Iterable[tuple[LocalTree, Report]]) -> Report:
    """One report, with paths from the working directory. A mistake in a file that they share is told once."""
    found = [
        _renamed(diagnostic, tree.from_working_directory, tree.template)
        for tree, report in reports
        for diagnostic in report.diagnostics
    ]
    distinct: dict[tuple[object, ...], Diagnostic] = {}
    for one in sorted(found, key=lambda one: list(Severity).index(one.severity)):
        distinct.setdefault((one.code, one.file, one.line, one.column, one.message), one)
    return Report.of_validation(list(distinct.values()))


def _renamed(diagnostic: Diagnostic, rename: Callable[[str], str], root: str) -> Diagnostic:
    """One that has no place, such as a mistake in `-P`, is put down to the root template."""

    def frame(old: Frame) -> Frame:
        registry = old.registry and {**old.registry, "file": rename(old.registry["file"])}
        return replace(old, file=rename(old.file), registry=registry)

    return replace(
        diagnostic, file=rename(diagnostic.file or root), trace=tuple(map(frame, diagnostic.trace))
    )
