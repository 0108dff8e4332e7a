"""Validates templates on this machine, with no server."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from orchweb import config
from orchweb.authoring.project_file import ProjectFile, Root, named_roots
from orchweb.cli.errors import CannotRunError, reading_settings
from orchweb.cli.sources import LocalTree, Sources
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.blueprint.operator_environments import with_operator_environments
from orchweb.engine.plan.validate import Validation, validate
from orchweb.hot.bundle import Bundle
from orchweb.hot.causes import distinct
from orchweb.hot.diagnostics.report import Diagnostic, Frame, Report
from orchweb.hot.values import Value


def validate_tree(
    tree: LocalTree, parameters: Mapping[str, Value], strict: bool, ignore: Sequence[str]
) -> Validation:
    blueprint, bundle = with_operators(tree, parameters, strict, ignore)
    return validate(blueprint, bundle=bundle)


def with_operators(
    tree: LocalTree, parameters: Mapping[str, Value], strict: bool, ignore: Sequence[str]
) -> tuple[Blueprint, Bundle]:
    """What a server would make of the files, if it had the environment folder of this machine."""
    with reading_settings():
        operator_folder = config.environment_dir()
    bundle, blueprint = tree.bundle, replace(tree.blueprint(parameters), strict=strict, ignore=ignore)
    blueprint = with_operator_environments(blueprint, operator_folder, bundle.limits)
    return blueprint, bundle if blueprint.files == bundle.files else blueprint.bundle(bundle.limits)


def only_root(sources: Sources, template: str, environments: Sequence[str]) -> tuple[ProjectFile, Root]:
    """For a command that works on one stack. The caller reports the project file's mistakes."""
    own, (root, *others) = named_roots(template, environments, Path.cwd(), sources)
    if others and not environments and not own.errors:
        raise CannotRunError(f"{own.name} names {template} several times. Choose its environments with -e.")
    return own, root


class NamedTemplates:
    """Those of a command line. A project file gives each its environments, unless the command line does."""

    def __init__(
        self,
        sources: Sources,
        templates: Iterable[str],
        environments: Sequence[str],
        parameters: Mapping[str, str],
        strict: bool,
        ignore: Sequence[str],
    ) -> None:
        self._sources, self._strict, self._ignore = sources, strict, ignore
        self._entries: list[tuple[Root, ProjectFile]] = []
        for template in templates:
            for argument in (template, *environments):
                sources.require(argument)
            own, roots = named_roots(template, environments, Path.cwd(), sources)
            self._entries += (
                (dataclasses.replace(root, parameters={**root.parameters, **parameters}), own)
                for root in roots
            )

    @property
    def roots(self) -> list[Root]:
        return [root for root, _ in self._entries]

    def report(self, is_alone: bool) -> Report:
        """Names are from the working directory, or from the folder of the one root if that `is_alone`."""
        found = [diagnostic for _, own in self._entries for diagnostic in own.diagnostics]
        for root, own in self._entries:
            if own.errors:
                continue  # The root may lack its environments.
            tree = LocalTree(self._sources, root.template, root.environments)
            strict, ignore = own.rules(self._strict, self._ignore)
            report = tree.with_hints(validate_tree(tree, root.parameters, strict, ignore).report)
            if is_alone and len(self._entries) == 1 and not found:
                return report
            found += merge_reports([(tree, report)]).diagnostics
        return Report.of_validation(distinct(found))


def merge_reports(reports: Iterable[tuple[LocalTree, Report]]) -> Report:
    """One report, with paths from the working directory. What lies in no file is put down to its root."""
    found = (
        renamed(replace(diagnostic, file=diagnostic.file or tree.template), tree.from_working_directory)
        for tree, report in reports
        for diagnostic in report.diagnostics
    )
    return Report.of_validation(distinct(found))


def renamed(diagnostic: Diagnostic, rename: Callable[[str], str]) -> Diagnostic:
    def frame(old: Frame) -> Frame:
        registry = old.registry and {**old.registry, "file": rename(old.registry["file"])}
        return replace(old, file=rename(old.file), registry=registry)

    return replace(
        diagnostic,
        file=diagnostic.file and rename(diagnostic.file),
        trace=tuple(map(frame, diagnostic.trace)),
        related=tuple(replace(place, file=rename(place.file)) for place in diagnostic.related),
    )
