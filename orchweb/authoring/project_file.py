"""`orchweb.yaml`, in which a repository may name its roots and their environments."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from orchweb.authoring.disk import LocalFiles, name_of, path_of, rebased
from orchweb.engine.diagnose import located
from orchweb.hot import codes
from orchweb.hot.bundle import is_remote, join
from orchweb.hot.collect import Read, as_text
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.loading.loader import load
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.template.shapes import Reader, always
from orchweb.hot.values import Value

PROJECT_FILE = "orchweb.yaml"
TEST_SUFFIXES = (".test.yaml", ".test.yml")
_KEYS = always("roots", "exclude", "strict", "ignore")
_ROOT_KEYS = always("template", "environments", "parameters")


class Standing(Enum):
    """Why a template is taken as a root."""

    NAMED = auto()
    """A project file or the command line says so."""
    FOUND = auto()
    """Nothing refers to it. Its environments are those that fit it."""
    ALONE = auto()
    """It is a child that no root reaches, so that its parameters could have any values."""


@dataclass(frozen=True)
class Root:
    """A template, with one set of environments."""

    template: str
    environments: tuple[str, ...] = ()
    parameters: Mapping[str, Value] = field(default_factory=dict, hash=False)
    standing: Standing = Standing.NAMED
    source: SourceRef | None = field(default=None, compare=False, repr=False)
    """Its entry in a project file."""


class ProjectFile(Struct, frozen=True):
    name: str
    roots: tuple[Root, ...] = ()
    exclude: tuple[str, ...] = ()
    strict: bool = False
    ignore: tuple[str, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def errors(self) -> list[Diagnostic]:
        return [found for found in self.diagnostics if found.is_error]

    def rules(self, strict: bool, ignore: Sequence[str]) -> tuple[bool, list[str]]:
        """Its `strict` and `ignore`, with a command's on top."""
        return strict or self.strict, [*ignore, *self.ignore]


def named_roots(
    template: str, environments: Sequence[str], folder: Path, disk: LocalFiles
) -> tuple[ProjectFile, list[Root]]:
    """A template's project file, and its entries there. All names are relative to `folder`.

    If `environments` are given, only an entry with just those counts. Without an entry, there is one root.
    """
    given = Root(
        rebased(template, folder, folder), tuple(rebased(name, folder, folder) for name in environments)
    )
    own = nearest_project_file(given.template, folder, disk)
    entries = (root for root in own.roots if rebased(root.template, folder, folder) == given.template)
    return own, [root for root in entries if given.environments in ((), root.environments)] or [given]


def nearest_project_file(name: str, folder: Path, disk: LocalFiles) -> ProjectFile:
    """The first at or above a file's folder, within its git working tree. If there is none, an empty one."""
    for above in () if is_remote(name) else path_of(name, folder).parents:
        if found := read_project_file(name_of(above / PROJECT_FILE, folder), folder, disk):
            return found
        if os.path.lexists(above / ".git"):
            break
    return ProjectFile(PROJECT_FILE)


def read_project_file(name: str, folder: Path, disk: LocalFiles) -> ProjectFile | None:
    """None if there is none. A template may have that name too."""
    read = partial(disk.find, folder=folder)
    if (content := read(name)) is None:
        return None
    try:
        document, warnings = load(name, as_text(content), disk.limits)
    except ProblemError as error:
        return ProjectFile(name, diagnostics=tuple(map(without_text, error.problems)))
    if isinstance(document.data, dict) and "heat_template_version" in document.data:
        return None
    reader, top = ProjectReader(read), document.top
    given = reader.definition({} if document.data is None else document.data, top, _KEYS)
    roots = [reader.root(*item) for item in reader.items(given.get("roots"), top / "roots")]
    exclude = [text for text, _ in reader.texts(given.get("exclude"), top / "exclude", "a pattern")]
    ignore = [reader.code(*item) for item in reader.texts(given.get("ignore"), top / "ignore", "a code")]
    if not isinstance(strict := given.get("strict", False), bool):
        reader.wrong(top / "strict", "true or false", strict)
    diagnostics = tuple(map(without_text, (*warnings, *reader.problems)))
    return ProjectFile(
        name, tuple(filter(None, roots)), tuple(exclude), strict is True, tuple(ignore), diagnostics
    )


def without_text(problem: Problem) -> Diagnostic:
    """For a file that is read without the templates that would tell which of its values are hidden."""
    return replace(located(problem), snippet=None)


class ProjectReader(Reader):
    """For orchweb's own files in a project: this one, and tests."""

    def __init__(self, read: Read) -> None:
        super().__init__()
        self._read = read

    def items(self, value: Value, source: SourceRef) -> list[tuple[Value, SourceRef]]:
        if isinstance(value, list):
            return [(item, source / index) for index, item in enumerate(value)]
        if value is not None:
            self.wrong(source, "a list", value)
        return []

    def texts(self, value: Value, source: SourceRef, expected: str) -> list[tuple[str, SourceRef]]:
        items = self.items(value, source)
        for item, at in items:
            if not isinstance(item, str):
                self.wrong(at, expected, item)
        return [(item, at) for item, at in items if isinstance(item, str)]

    def code(self, name: str, source: SourceRef) -> str:
        if name not in codes.CATALOGUE:
            self.refuse("There is no code {name}.", name=name, at=source, hint=suggest(name, codes.CATALOGUE))
        return name

    def root(self, entry: Value, source: SourceRef) -> Root | None:
        """None if the entry has a mistake, since half of it would only lead to more."""
        before = len(self.problems)
        given = {"template": entry} if isinstance(entry, str) else None
        given = given or self.definition(entry, source, _ROOT_KEYS, required=["template"])
        template = self.file(given["template"], source / "template") if "template" in given else ""
        listed = self.items(given.get("environments"), source / "environments")
        environments = tuple(self.file(*item) for item in listed)
        parameters = self.map(given.get("parameters") or {}, source / "parameters")
        return None if self.problems[before:] else Root(template, environments, parameters, source=source)

    def file(self, written: Value, source: SourceRef) -> str:
        if not isinstance(written, str):
            self.wrong(source, "the name of a file", written)
            return ""
        if self._read(name := join(source.file, written.replace("\\", "/"))) is None:
            self.report(codes.MISSING_FILE("There is no file {name}.", name=name, at=source))
        return name
