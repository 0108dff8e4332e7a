"""The files that the editor has open, and the one thread that checks their projects."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from orchweb.authoring.project import LocalProject
from orchweb.authoring.watching import CheckedTexts, Texts, WatchedDisk, WatchedProject
from orchweb.hot.limits import Limits

POLL_SECONDS = 1.0
"""Many editors tell of no change on the disk."""
PATIENCE_SECONDS = 10.0
Result = TypeVar("Result")
logger = logging.getLogger(__name__)


class _OutdatedError(Exception):
    pass


@dataclass(eq=False)
class OpenProject:
    watched: WatchedProject
    texts: dict[Path, str] = field(default_factory=dict)
    """Replaced, and never changed, since the other thread reads it."""
    checked: CheckedTexts = field(default_factory=CheckedTexts)
    is_mapped: asyncio.Event = field(default_factory=asyncio.Event)
    """Its roots are known."""
    is_checked: asyncio.Event = field(default_factory=asyncio.Event)
    """`checked` is of the present texts."""


async def patiently(event: asyncio.Event) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), PATIENCE_SECONDS)
    return event.is_set()


class EditorWorkspace:
    """Used from the event loop. A check that an edit has outdated is given up."""

    def __init__(
        self, limits: Limits, publish: Callable[[], None], complain: Callable[[Exception], None]
    ) -> None:
        self._limits, self._publish, self._complain = limits, publish, complain
        self.folders: list[Path] = []
        self.projects: dict[Path, OpenProject] = {}
        self._of_file: dict[Path, OpenProject] = {}
        self._thread = ThreadPoolExecutor(1)
        self._woken = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self.edits = 0

    def project_of(self, path: Path) -> OpenProject:
        if path not in self._of_file:
            holding = (folder for folder in self.folders if path.is_relative_to(folder))
            disk = WatchedDisk(self._limits)
            project = LocalProject.around(
                min(holding, key=lambda found: len(found.parts), default=path.parent), disk
            )
            if project.folder not in self.projects:
                self.projects[project.folder] = OpenProject(WatchedProject(project, disk))
            self._of_file[path] = self.projects[project.folder]
            self._wake()
        return self._of_file[path]

    def edit(self, path: Path, text: str | None) -> None:
        """None closes the file. The latest to be edited comes first."""
        project = self.project_of(path)
        if path not in project.texts:
            project.is_mapped.clear()
        others = {other: kept for other, kept in project.texts.items() if other != path}
        project.texts = others if text is None else {path: text} | others
        project.is_checked.clear()
        self._wake()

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
                self._publish()

    async def _bring_up_to_date(self, project: OpenProject, checkpoint: Callable[[], None]) -> None:
        watched, loop, edits = project.watched, asyncio.get_running_loop(), self.edits
        texts: Texts = project.texts
        checkpoint()
        if await self.in_turn(lambda: watched.refresh(texts)):
            project.is_checked.clear()
        if project.texts.keys() == texts.keys():
            project.is_mapped.set()
        if project.is_checked.is_set():
            return

        def so_far(checked: CheckedTexts) -> None:
            if self.edits == edits:
                project.checked = checked
                self._publish()

        def tell(checked: CheckedTexts) -> None:
            loop.call_soon_threadsafe(so_far, checked)

        checked = await self.in_turn(lambda: watched.check(checkpoint, tell))
        checkpoint()
        project.checked = checked
        project.is_checked.set()
        self._publish()
        await self.in_turn(lambda: watched.read_ahead(checkpoint))
