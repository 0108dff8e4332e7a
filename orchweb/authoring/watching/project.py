"""Follows a project's files, and gives an editor its library and its diagnostics."""

import dataclasses
import os
import posixpath
import time
from collections.abc import Callable, Mapping
from functools import partial
from itertools import chain, islice
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.authoring.assist.findings import QuickFix, quick_fixes
from orchweb.authoring.assist.library import Library, RootFiles
from orchweb.authoring.assist.syntax import Syntax
from orchweb.authoring.assist.text import BOM, Lines
from orchweb.authoring.project import LocalProject
from orchweb.authoring.project_file import TEST_SUFFIXES, Root, Standing
from orchweb.authoring.watching.checker import KeepingChecker
from orchweb.authoring.watching.disk import WatchedDisk, listing_of
from orchweb.engine.plan.validate import Validation
from orchweb.hot import codes
from orchweb.hot.bundle import is_remote, join
from orchweb.hot.causes import distinct
from orchweb.hot.collect import SUFFIXES, as_text
from orchweb.hot.diagnostics.report import Diagnostic, Severity

PROGRESS_SECONDS = 0.25
MAX_NEAR = 300
Texts = dict[Path, str]
"""What the editor has of each file that is open. The latest to be edited comes first."""


class CheckedTexts(Struct, frozen=True):
    """What was found in one state of a project's files."""

    diagnostics: list[Diagnostic] = field(default_factory=list)
    lines: Mapping[str, Lines] = field(default_factory=dict)
    """Of each file that a diagnostic points into."""
    fixes: Mapping[str, list[tuple[Diagnostic, QuickFix]]] = field(default_factory=dict)
    """For the files that are open."""
    validations: list[Validation] = field(default_factory=list)


class WatchedProject:
    """One thread refreshes and checks. Any may take a `library`, which waits for neither."""

    def __init__(self, project: LocalProject, disk: WatchedDisk) -> None:
        self.project, self._disk = project, disk
        self._checker = KeepingChecker(project)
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
        return dataclasses.replace(self._library, read=lambda name: self._text(name, open_texts))

    def whole_library(self, texts: Texts) -> Library:
        """From the disk as it is now, and with the files that git ignores beside the others."""
        self._forget()
        self.refresh(texts)
        library = self.library(texts)
        names = {*library.names, *map(self.name, texts)}
        for folder in {posixpath.dirname(name) for name in library.names}:
            beside = (name for name in listing_of(self.project.path(folder)) if name.endswith(SUFFIXES))
            names.update(self._canonical(posixpath.join(folder, name)) for name in beside)
        return dataclasses.replace(library, names=sorted(names))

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
        library = dataclasses.replace(
            self.library(self._disk.unsaved), names=sorted(self._by_real_path.values())
        )
        tested = (self._tested(name, library.syntax(name)) for name in listed if name.endswith(TEST_SUFFIXES))
        roots = [self._files_of(root) for root in (*inventory.roots, *filter(None, tested))]
        self._library = dataclasses.replace(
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
