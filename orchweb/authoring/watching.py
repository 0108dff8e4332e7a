"""A project that an editor has open: its files change, in buffers and on the disk, and are checked again."""

import os
import posixpath
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path

from orchweb.authoring.assist.findings import QuickFix, quick_fixes
from orchweb.authoring.assist.library import Library, RootFiles
from orchweb.authoring.assist.syntax import Syntax
from orchweb.authoring.assist.text import BOM, Lines
from orchweb.authoring.checking import ProjectChecker, RootFindings
from orchweb.authoring.disk import LocalFiles, path_of, real_path_of, with_disk_hint
from orchweb.authoring.project import NOT_HEATS, TEST_SUFFIXES, LocalProject
from orchweb.authoring.project_file import Root, Standing
from orchweb.authoring.testing import suites
from orchweb.authoring.testing.runner import before_any_template
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.plan.validate import Validation
from orchweb.hot import codes
from orchweb.hot.bundle import Bundle, is_remote, join
from orchweb.hot.causes import distinct
from orchweb.hot.collect import SUFFIXES, as_text
from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.hot.limits import Limits
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Value

PROGRESS_SECONDS = 0.25
MAX_ANSWERS = 2_000
MAX_NEAR = 300
Texts = dict[Path, str]
"""What the editor has of each file that is open. The latest to be edited comes first."""
_Stamp = tuple[int, int, int] | None


class WatchedDisk(LocalFiles):
    """Fetches no URL, since a half-typed one may lead anywhere. It can tell what has changed."""

    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self._stamps: dict[Path, _Stamp] = {}
        self._listings: dict[Path, set[str]] = {}
        self.real_path = cache(real_path_of)

    def find(self, name: str, folder: Path) -> bytes | None:
        """Unsaved text counts under every name that links give to its file."""
        if is_remote(name):
            return None
        with suppress(ValueError):
            self.watch(path_of(name, folder), folder)
        real_path = self.real_path(name, folder)
        twins = (str(path) for path in self.unsaved if self.real_path(str(path), folder) == real_path)
        return super().find(next(twins, name), folder)

    def enter(self, folder: Path) -> None:
        self.watch(folder, folder)

    def watch(self, path: Path, top: Path) -> None:
        """With the folders that hold it."""
        while path not in self._stamps:
            self._stamps[path] = _stamp(path)
            if path.is_dir():
                self._listings[path] = _listing(path)
            path = path.parent if path.parent.is_relative_to(top) else path

    def changes(self) -> list[Path]:
        """Each is told once. A folder has changed if it may have gained or lost a template."""
        now = {path: _stamp(path) for path in list(self._stamps)}
        touched = [path for path, stamp in now.items() if stamp != self._stamps[path]]
        self._stamps.update(now)
        listings = {path: _listing(path) for path in touched if path in self._listings}
        changed = [path for path in touched if path not in listings or listings[path] != self._listings[path]]
        self._listings.update(listings)
        return changed


def _stamp(path: Path) -> _Stamp:
    with suppress(OSError, ValueError):
        found = path.stat()
        return found.st_mtime_ns, found.st_ctime_ns, found.st_size
    return None


def _listing(folder: Path) -> set[str]:
    """Without the files that editors make as they save."""
    with suppress(OSError):
        return {entry.name for entry in os.scandir(folder) if entry.name.endswith(SUFFIXES) or entry.is_dir()}
    return set()


class LoneFolder(LocalProject):
    """For a file that lies in a folder such as the home folder, all of which is too much to search."""

    def candidates(self) -> list[str]:
        beside = {*_listing(self.folder), *map(self.name, self.disk.unsaved)}
        return sorted(name for name in beside if not self.path(name).is_dir())


@dataclass(frozen=True)
class CheckedTexts:
    """What was found in one state of a project's files."""

    diagnostics: list[Diagnostic] = field(default_factory=list)
    lines: Mapping[str, Lines] = field(default_factory=dict)
    """Of each file that a diagnostic points into."""
    fixes: Mapping[str, list[tuple[Diagnostic, QuickFix]]] = field(default_factory=dict)
    """For the files that are open."""
    validations: list[Validation] = field(default_factory=list)


@dataclass
class _KeepingChecker(ProjectChecker):
    """Keeps each validation for its values, and tells what the roots have shown before it starts another."""

    validations: dict[Root, Validation] = field(default_factory=dict)
    met: dict[Root, RootFindings] = field(default_factory=dict)
    answers: dict[bytes, dict[str, Value]] = field(default_factory=dict)
    """An edit leaves most of yaql's questions as they were."""
    before_validating: Callable[[], None] = field(default=lambda: None)

    def check_open(self, names: Collection[str]) -> list[Diagnostic]:
        """An open file is checked even if git ignores it."""
        self.met = {}
        own = [name for name in names if not name.endswith(NOT_HEATS)]
        found = self._check_files(names, own)
        for name in (name for name in names if name.endswith(TEST_SUFFIXES)):
            found += self._of_test_file(name)
        for root in self._known.keys() - self.met.keys():
            del self._known[root], self.validations[root]
        return found

    def _of_test_file(self, name: str) -> list[Diagnostic]:
        """Its form is checked, and none of it is run."""
        bundle = self.project.bundle({name: as_text(self.project.read(name) or b"")})
        try:
            suites.read_suite(*bundle.document(name), self.project.read)
        except ProblemError as error:
            return [
                with_disk_hint(found, self.project.folder) for found in before_any_template(error, bundle)
            ]
        return []

    def findings(self, root: Root) -> RootFindings:
        """What is made of a validation depends on the rest of the disk, and so is not kept."""
        self.checkpoint()
        earlier, found = self.validations.get(root), super().findings(root)
        if earlier is self.validations[root]:
            found = replace(found, diagnostics=self.diagnostics(root, self.validations[root]))
        self.met[root] = found
        return found

    def _validate(self, root: Root, blueprint: Blueprint, bundle: Bundle) -> Validation:
        self.before_validating()
        bundle.answers = self.answers = self.answers if len(self.answers) < MAX_ANSWERS else {}
        self.validations[root] = super()._validate(root, blueprint, bundle)
        return self.validations[root]


class WatchedProject:
    """One thread refreshes and checks. Any may take a `library`, which waits for neither."""

    def __init__(self, project: LocalProject, disk: WatchedDisk) -> None:
        self.project, self._disk = project, disk
        self._checker = _KeepingChecker(project)
        self._library = Library(lambda name: None, (), name_of=self._name_of, files_near=self._files_near)
        self._by_real_path: dict[str, str] = {}
        self._real_path = partial(disk.real_path, folder=project.folder)
        self._mapped: object = None
        self._latest: list[Diagnostic] = []
        disk.watch(project.folder, project.folder)

    def name(self, path: Path) -> str:
        return self._canonical(self.project.name(path))

    def _canonical(self, name: str) -> str:
        """Links, absolute paths and `file:` URLs give one file several names."""
        return self._by_real_path.get(self._real_path(name), name)

    def uses(self, path: Path) -> bool:
        """Whether any root leads to a file, which may lie outside the folder."""
        return bool(self._library.roots_of(self.name(path)))

    def library(self, texts: Texts) -> Library:
        open_texts = {self.name(path): text for path, text in texts.items()}
        return replace(self._library, read=lambda name: self._text(name, open_texts))

    def whole_library(self, texts: Texts) -> Library:
        """From the disk as it is now, and with the files that git ignores beside the others."""
        self._forget()
        self.refresh(texts)
        library = self.library(texts)
        names = {*library.names, *map(self.name, texts)}
        for folder in {posixpath.dirname(name) for name in library.names}:
            beside = (name for name in _listing(self.project.path(folder)) if name.endswith(SUFFIXES))
            names.update(self._canonical(posixpath.join(folder, name)) for name in beside)
        return replace(library, names=sorted(names))

    def _files_near(self, name: str) -> list[str]:
        folder = self.project.path(name).parent
        found = islice(chain(folder.glob("[!.]*"), folder.glob("[!.]*/[!.]*")), MAX_NEAR)
        return [self.project.name(path) for path in found if path.is_file()]

    def _name_of(self, reference: str, origin: str) -> str:
        return self._canonical(join(origin, reference))

    def _text(self, name: str, open_texts: Mapping[str, str]) -> str | None:
        """An editor does not count the byte order mark of a file that it opens."""
        if name in open_texts:
            return open_texts[name]
        content = self.project.read(name)
        return None if content is None else as_text(content).removeprefix(BOM)

    def refresh(self, texts: Texts) -> bool:
        """Take in what has changed, and say whether anything has."""
        before, self._disk.unsaved = self._disk.unsaved, texts
        on_disk = self._disk.changes()
        if any(path.is_dir() or not path.exists() for path in on_disk):
            self._forget()
        edited = [path for path in {*before, *texts} if before.get(path) != texts.get(path)]
        for path in (*on_disk, *edited):
            self.project.changed(path)
        if self._mapped is not (inventory := self.project.inventory):
            self._map()
            self._mapped = inventory
        return bool(on_disk or edited)

    def _forget(self) -> None:
        self.project.changed()
        self._disk.real_path.cache_clear()

    def _map(self) -> None:
        project, inventory = self.project, self.project.inventory
        listed = project.candidates()
        unlinked_last = sorted(listed, key=lambda name: not os.path.islink(project.path(name)))  # noqa: PTH114
        self._by_real_path = {self._real_path(name): name for name in unlinked_last}
        library = replace(self.library(self._disk.unsaved), names=sorted(self._by_real_path.values()))
        tested = (self._tested(name, library.syntax(name)) for name in listed if name.endswith(TEST_SUFFIXES))
        roots = [self._files_of(root) for root in (*inventory.roots, *filter(None, tested))]
        self._library = replace(
            library,
            roots=roots,
            templates=self._distinct([*inventory.templates, *(root.template for root in roots)]),
            environments=self._distinct(
                [*inventory.environments, *(name for root in roots for name in root.environments)]
            ),
        )

    def _distinct(self, names: list[str]) -> dict[str, None]:
        return dict.fromkeys(map(self._canonical, names))

    def _tested(self, name: str, test: Syntax) -> Root | None:
        template, listed = (test.root / "template").text, (test.root / "environments").items or ()
        environments = tuple(join(name, item.text) for item in listed if item.text)
        return (
            Root(join(name, template), environments, standing=Standing.FOUND)
            if template and environments
            else None
        )

    def _files_of(self, root: Root) -> RootFiles:
        reached = filter(self.project.outline, self.project.reach(root).files)
        template, *environments = map(self._canonical, (root.template, *root.environments))
        files = frozenset({template, *environments, *map(self._canonical, reached)})
        return RootFiles(template, tuple(environments), files, root.standing is not Standing.NAMED)

    def check(
        self,
        checkpoint: Callable[[], None] = lambda: None,
        tell: Callable[[CheckedTexts], None] | None = None,
    ) -> CheckedTexts:
        """What is wrong around the open files. `checkpoint` may raise, to give that up.

        If several roots take long, `tell` is given what the first have shown.
        """
        checker, started = self._checker, time.monotonic()
        names = [self.project.name(path) for path in self._disk.unsaved]

        def so_far() -> None:
            if tell and checker.met and time.monotonic() - started > PROGRESS_SECONDS:
                found = [diagnostic for met in checker.met.values() for diagnostic in met.diagnostics]
                found += (diagnostic for diagnostic in self._latest if diagnostic.file not in names[:1])
                tell(self._checked(distinct(map(_unfetched, found)), names))

        checker.checkpoint, checker.before_validating = checkpoint, so_far
        self._latest = list(map(_unfetched, checker.check_open(names)))
        return self._checked(self._latest, names)

    def _checked(self, diagnostics: list[Diagnostic], names: list[str]) -> CheckedTexts:
        library, fixes = self.library(self._disk.unsaved), dict[str, list[tuple[Diagnostic, QuickFix]]]()
        files = {found.file for found in diagnostics}
        files.update(place.file for found in diagnostics for place in found.related)
        files.update(frame.file for found in diagnostics for frame in found.trace)
        texts = {name: library.text(self._canonical(name)) for name in files if name}
        lines = {name: Lines(text) for name, text in texts.items() if text is not None}
        opened = set(map(self._canonical, names))
        for name in (name for name in lines if self._canonical(name) in opened):
            document = self.project.document(name)
            own = (found for found in diagnostics if found.file == name)
            offered = ((found, fix) for found in own for fix in quick_fixes(found, document, lines[name]))
            fixes.setdefault(self._canonical(name), []).extend(offered)
        return CheckedTexts(
            diagnostics, lines, fixes, [self._checker.validations[root] for root in self._checker.met]
        )

    def read_ahead(self, checkpoint: Callable[[], None]) -> None:
        """Parse what completion may come to need."""
        library = self.library(self._disk.unsaved)
        roots = (root for path in self._disk.unsaved for root in library.roots_of(self.name(path)))
        for name in {*library.environments, *(name for root in roots for name in root.files)}:
            checkpoint()
            library.syntax(name)


def _unfetched(diagnostic: Diagnostic) -> Diagnostic:
    name = str(diagnostic.arguments.get("name"))
    if diagnostic.code != codes.MISSING_FILE.name or not is_remote(name):
        return diagnostic
    message, hint = (
        f"{name} is not fetched as you type, and so is not checked.",
        "orchweb validate checks it.",
    )
    return replace(diagnostic, severity=Severity.NOTE, message=message, hint=hint)
