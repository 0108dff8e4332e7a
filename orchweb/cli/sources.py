"""Reads a template, its environments and all that they refer to, for a command."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from orchweb import config
from orchweb.cli.errors import CannotRunError, reading_settings
from orchweb.engine.blueprint.model import Blueprint
from orchweb.hot import codes
from orchweb.hot.bundle import Bundle, is_remote
from orchweb.hot.collect import as_text, collect
from orchweb.hot.diagnostics.report import Diagnostic, Report
from orchweb.hot.diagnostics.spelling import nearest
from orchweb.hot.limits import Limits


def path_of(name: str, folder: Path) -> Path:
    """`..` is settled without following links, as in the names of a bundle and by Heat's client."""
    if name.startswith("file:/"):
        name = unquote(urlsplit(name).path)
    return Path(os.path.normpath(folder / name))


class Sources:
    """The files named on a command line. Templates that share a `Sources` read each file once."""

    def __init__(self) -> None:
        with reading_settings():
            self.limits = config.limits(Limits)
        self._contents: dict[Path | str, bytes | None] = {}

    def require(self, argument: str) -> str:
        """The text of a file that the user named, which may be a pipe."""
        if is_remote(argument):
            if (content := self.find(argument, Path())) is None:
                raise CannotRunError(
                    f"Cannot fetch {argument}. Its host must be in ORCHWEB_TEMPLATE_HOSTS, and must answer."
                )
            return as_text(content)
        try:
            return as_text(self._read(path_of(argument, Path.cwd())))
        except (OSError, ValueError) as error:
            raise CannotRunError(f"Cannot read {argument}: {getattr(error, 'strerror', error)}.") from error

    def find(self, name: str, folder: Path) -> bytes | None:
        """A file that a template names. Only a regular file is read: a pipe or a device may never end."""
        if is_remote(name):
            from orchweb.engine.blueprint.remote_files import fetch

            if name not in self._contents:
                self._contents[name] = fetch(name, self.limits)
            return self._contents[name]
        with suppress(OSError, ValueError):
            if (path := path_of(name, folder)) in self._contents or path.is_file():
                return self._read(path)
        return None

    def _read(self, path: Path) -> bytes:
        if (content := self._contents.get(path)) is None:
            with path.open("rb") as file:
                content = self._contents[path] = file.read(self.limits.bundle_bytes + 1)
        return content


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
        if is_remote(argument):
            return argument
        return os.path.relpath(path_of(argument, Path.cwd()), self.folder)

    def blueprint(self, parameters: Mapping[str, str] | None = None) -> Blueprint:
        return Blueprint(self.bundle.files, self.template, self.environments, parameters or {})

    def from_working_directory(self, name: str) -> str:
        return name if is_remote(name) else os.path.relpath(path_of(name, self.folder))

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
        return replace(report, diagnostics=list(map(self._with_hint, report.diagnostics)))

    def _with_hint(self, diagnostic: Diagnostic) -> Diagnostic:
        name = str(diagnostic.arguments.get("name"))
        if diagnostic.code != codes.MISSING_FILE.name or is_remote(name):
            return diagnostic
        with suppress(OSError, ValueError):
            path = path_of(name, self.folder)
            if path.exists() and not (path.is_file() and os.access(path, os.R_OK)):
                return replace(diagnostic, hint="It exists, but is not a regular file that you may read.")
            written = os.path.relpath(name, Path(diagnostic.file or "").parent)
            if written != name and path_of(written, self.folder).is_file():
                hint = f"There is {written}, but a path is relative to the file that it is written in."
                return replace(diagnostic, hint=hint)
            siblings = (sibling.name for sibling in path.parent.iterdir() if sibling != path)
            if near := nearest(path.name, siblings, cutoff=0.85):
                meant = os.path.relpath(path.parent / near, self.folder)
                return replace(diagnostic, hint=f"Did you mean {meant}?")
        return diagnostic
