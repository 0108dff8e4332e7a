"""Reads a template, its environments and all that they refer to, for a command."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from orchweb import config
from orchweb.authoring.disk import LocalFiles, path_of, rebased, with_disk_hint
from orchweb.cli.errors import CannotRunError, reading_settings
from orchweb.hot.bundle import Bundle, is_remote
from orchweb.hot.collect import as_text, collect
from orchweb.hot.diagnostics.report import Diagnostic, Report
from orchweb.hot.limits import Limits
from orchweb.hot.values import Value

if TYPE_CHECKING:  # `deploy` sends the files as they are, and needs no engine.
    from orchweb.engine.blueprint.model import Blueprint


class Sources(LocalFiles):
    """The files named on a command line. Templates that share a `Sources` read each file once."""

    def __init__(self) -> None:
        with reading_settings():
            super().__init__(config.limits(Limits))

    def require(self, argument: str) -> str:
        """The text of a file that the user named, which may be a pipe."""
        if is_remote(argument):
            if (content := self.find(argument, Path())) is None:
                raise CannotRunError(
                    f"Cannot fetch {argument}. Its host must be in ORCHWEB_TEMPLATE_HOSTS, and must answer."
                )
            return as_text(content)
        try:
            path = path_of(argument, Path.cwd())
            return self.unsaved[path] if path in self.unsaved else as_text(self.read(path))
        except (OSError, ValueError) as error:
            raise CannotRunError(f"Cannot read {argument}: {getattr(error, 'strerror', error)}.") from error


class LocalTree:
    """One root template's files, named relative to its folder."""

    def __init__(self, sources: Sources, template: str, environments: Sequence[str]) -> None:
        for argument in (template, *environments):
            sources.require(argument)
        self.folder = Path.cwd() if is_remote(template) else path_of(template, Path.cwd()).parent
        self.template = self._name(template)
        self.environments = [self._name(argument) for argument in environments]
        self.bundle: Bundle = collect(
            lambda name: sources.find(name, self.folder), self.template, self.environments, sources.limits
        )

    def _name(self, argument: str) -> str:
        return rebased(argument, Path.cwd(), self.folder)

    def blueprint(self, parameters: Mapping[str, Value] | None = None) -> "Blueprint":
        from orchweb.engine.blueprint.model import Blueprint

        return Blueprint(self.bundle.files, self.template, self.environments, parameters or {})

    def from_working_directory(self, name: str) -> str:
        return rebased(name, self.folder, Path.cwd())

    def too_large(self) -> Report | None:
        """Reading stops at the limit, and a server with a higher one must not get only a part."""
        limits = self.bundle.limits
        if sum(map(len, self.bundle.files.values())) <= limits.bundle_bytes:
            return None
        problem = limits.exceeded("bundle_bytes", "The size of all the files in bytes")
        found = Diagnostic(problem.severity, problem.code.name, problem.message, problem.hint)
        return Report.of_validation([found])

    def with_hints(self, report: Report) -> Report:
        """Add what only this disk can tell about missing files."""
        hinted = [with_disk_hint(diagnostic, self.folder) for diagnostic in report.diagnostics]
        return replace(report, diagnostics=hinted)
