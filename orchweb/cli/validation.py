"""Validates templates on this machine, with no server."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from orchweb import config
from orchweb.cli.errors import reading_settings
from orchweb.cli.sources import LocalTree
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.blueprint.operator_environments import with_operator_environments
from orchweb.engine.plan.validate import Validation, validate
from orchweb.hot.bundle import Bundle
from orchweb.hot.diagnostics.report import Diagnostic, Frame, Report, Severity


def validate_tree(
    tree: LocalTree, parameters: Mapping[str, str], strict: bool, ignore: Sequence[str]
) -> Validation:
    blueprint, bundle = with_operators(tree, parameters, strict, ignore)
    return validate(blueprint, bundle=bundle)


def with_operators(
    tree: LocalTree, parameters: Mapping[str, str], strict: bool, ignore: Sequence[str]
) -> tuple[Blueprint, Bundle]:
    """What a server would make of the files, if it had the environment folder of this machine."""
    with reading_settings():
        operator_folder = config.environment_dir()
    bundle, blueprint = tree.bundle, replace(tree.blueprint(parameters), strict=strict, ignore=ignore)
    blueprint = with_operator_environments(blueprint, operator_folder, bundle.limits)
    return blueprint, bundle if blueprint.files == bundle.files else blueprint.bundle(bundle.limits)


def merge_reports(reports: Iterable[tuple[LocalTree, Report]]) -> Report:
    """One report, with paths from the working directory. A mistake in a file that they share is told once."""
    found = [
        _renamed(diagnostic, tree.from_working_directory, tree.template)
        for tree, report in reports
        for diagnostic in report.diagnostics
    ]
    distinct: dict[tuple[object, ...], Diagnostic] = {}
    for diagnostic in sorted(found, key=lambda diagnostic: list(Severity).index(diagnostic.severity)):
        key = (diagnostic.code, diagnostic.file, diagnostic.line, diagnostic.column, diagnostic.message)
        distinct.setdefault(key, diagnostic)
    return Report.of_validation(list(distinct.values()))


def _renamed(diagnostic: Diagnostic, rename: Callable[[str], str], root: str) -> Diagnostic:
    """A diagnostic with no file, such as a mistake in `-P`, is put down to the root template."""

    def frame(old: Frame) -> Frame:
        registry = old.registry and {**old.registry, "file": rename(old.registry["file"])}
        return replace(old, file=rename(old.file), registry=registry)

    trace = tuple(map(frame, diagnostic.trace))
    return replace(diagnostic, file=rename(diagnostic.file or root), trace=trace)
