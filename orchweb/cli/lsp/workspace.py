"""The files that the editor has open, and the one thread that checks their projects."""

import asyncio
import gc
import logging
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, field

from orchweb.authoring.project import LocalProject
from orchweb.authoring.watching.disk import LoneFolder, WatchedDisk
from orchweb.authoring.watching.project import CheckedTexts, Texts, WatchedProject
from orchweb.hot.limits import Limits

POLL_SECONDS = 1.0
"""Many editors tell of no change on the disk."""
PATIENCE_SECONDS = 10.0
PAUSE_SECONDS = 0.3
Result = TypeVar("Result")
logger = logging.getLogger(__name__)


class _OutdatedError(Exception):
    pass


class OpenProject(Struct, eq=False):
    watched: WatchedProject
    texts: dict[Path, str] = field(default_factory=dict)
    """Of its own open files, and of those elsewhere that its roots use.

    Replaced, and never changed, since the other thread reads it.
    """
    checked: CheckedTexts = field(default_factory=CheckedTexts)
    is_mapped: asyncio.Event = field(default_factory=asyncio.Event)
    """Its roots are known."""
    is_checked: asyncio.Event = field(default_factory=asyncio.Event)
    """`checked` is of the present texts."""


def _is_vast(folder: Path) -> bool:
    return any(vast.is_relative_to(folder) for vast in (Path.home(), Path(tempfile.gettempdir())))


def _with_text(texts: Texts, path: Path, text: str | None) -> Texts:
    others = {other: kept for other, kept in texts.items() if other != path}
    return others if text is None else {path: text} | others


async def patiently(event: asyncio.Event) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), PATIENCE_SECONDS)
    return event.is_set()


class EditorWorkspace:
    """Used from the event loop. A check that an edit has outdated is given up."""

    def __init__(
        self, limits: Limits, publish: Callable[[OpenProject], None], complain: Callable[[Exception], None]
    ) -> None:
        self._limits, self._publish, self._complain = limits, publish, complain
        self.folders: list[Path] = []
        self.projects: dict[Path, OpenProject] = {}
        self._of_file: dict[Path, OpenProject] = {}
        self.texts: Texts = {}
        """Of all projects. Replaced, and never changed."""
        self._thread = ThreadPoolExecutor(1)
        self._woken = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._has_frozen = False
        self.edits = 0

    def project_of(self, path: Path) -> OpenProject:
        if path not in self._of_file:
            self._of_file[path] = self._project_around(path)
            self._wake()
        return self._of_file[path]

    def _project_around(self, path: Path) -> OpenProject:
        """One that holds the folders of others takes their place, so that it sees their unsaved text."""
        holding = (folder for folder in (*self.folders, *self.projects) if path.is_relative_to(folder))
        disk = WatchedDisk(self._limits)
        start = min(filterfalse(_is_vast, holding), key=lambda found: len(found.parts), default=path.parent)
        project = LocalProject.around(start, disk)
        if _is_vast(project.folder):
            project = (LoneFolder if _is_vast(start) else LocalProject)(start, disk)
        if (folder := project.folder) in self.projects:
            return self.projects[folder]
        opened, is_vast = OpenProject(WatchedProject(project, disk)), _is_vast(folder)
        for inner in [] if is_vast else [other for other in self.projects if other.is_relative_to(folder)]:
            former = self.projects.pop(inner)
            opened.texts |= former.texts
            self._of_file |= {file: opened for file, held in self._of_file.items() if held is former}
        self.projects[folder] = opened
        return opened

    def edit(self, path: Path, text: str | None) -> None:
        """None closes the file. The latest to be edited comes first."""
        own = self.project_of(path)
        self.texts = _with_text(self.texts, path, text)
        for project in self.projects.values():
            if project is own or path in project.texts or project.watched.uses(path):
                if path not in project.texts:
                    project.is_mapped.clear()
                project.texts = _with_text(project.texts, path, text)
                project.is_checked.clear()
        self._wake()

    def _borrow(self, project: OpenProject) -> bool:
        """Take the texts of other projects that its roots have come to use, and say whether there are any."""
        others = self.texts.keys() - project.texts.keys()
        if used := {path: self.texts[path] for path in others if project.watched.uses(path)}:
            project.texts = project.texts | used
        return bool(used)

    def look_at_disk(self) -> None:
        for project in self.projects.values():
            project.is_mapped.clear()
            project.is_checked.clear()
        self._wake()

    def stop(self) -> None:
        self.edits += 1
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def in_turn(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def _wake(self) -> None:
        self.edits += 1
        self._woken.set()
        self._task = self._task or asyncio.create_task(self._keep_checking())

    async def _keep_checking(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), POLL_SECONDS)
            self._woken.clear()
            with suppress(_OutdatedError):
                await self._pass(self.edits)

    async def _pass(self, edits: int) -> None:
        def checkpoint() -> None:
            if self.edits != edits:
                raise _OutdatedError

        is_due = not all(project.is_checked.is_set() for project in self.projects.values())
        for project in sorted(self.projects.values(), key=lambda project: project.is_checked.is_set()):
            try:
                await self._bring_up_to_date(project, checkpoint)
            except _OutdatedError:
                raise
            except Exception as error:
                if not project.is_checked.is_set():
                    logger.exception("The files could not be checked.")
                    self._complain(error)
                project.checked = CheckedTexts()
                project.is_mapped.set()
                project.is_checked.set()
                self._publish(project)
        if is_due:
            await self._tidy(checkpoint)

    async def _bring_up_to_date(self, project: OpenProject, checkpoint: Callable[[], None]) -> None:
        watched, loop, edits = project.watched, asyncio.get_running_loop(), self.edits
        is_due = True
        while is_due:
            checkpoint()
            if await self.in_turn(partial(watched.refresh, project.texts)):
                project.is_checked.clear()
            checkpoint()
            is_due = self._borrow(project)
        project.is_mapped.set()
        if project.is_checked.is_set():
            return

        def so_far(checked: CheckedTexts) -> None:
            if self.edits == edits:
                project.checked = checked
                self._publish(project)

        def tell(checked: CheckedTexts) -> None:
            loop.call_soon_threadsafe(so_far, checked)

        gc.disable()  # In a large tree, the collector would lengthen the wait.
        try:
            checked = await self.in_turn(lambda: watched.check(checkpoint, tell))
            checkpoint()
            project.checked = checked
            project.is_checked.set()
            self._publish(project)
        finally:
            gc.enable()
        await self.in_turn(lambda: watched.read_ahead(checkpoint))

    async def _tidy(self, checkpoint: Callable[[], None]) -> None:
        """Free the validations that were replaced, once the typing pauses."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._woken.wait(), PAUSE_SECONDS)
        checkpoint()
        gc.collect()
        if not self._has_frozen:  # Most of what the first pass has parsed stays to the end.
            self._has_frozen = True
            gc.freeze()
