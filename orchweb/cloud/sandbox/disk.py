"""A server's files, as the host sees them.

A script controls all that lies inside `root`, `local` and `job`, so the host follows no path into them.
"""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from orchweb.cloud.sandbox import image
from orchweb.cloud.sandbox.launcher.plan import GUEST_ID, JOB, JOB_MOUNT, LOCAL, ROOT
from orchweb.cloud.sandbox.script import OUTPUTS_STEM, SCRIPT_FILE
from orchweb.cloud.sandbox.tree import remove_tree


class Disk(Struct, frozen=True):
    """Only one caller may use a disk at a time, and the locking is theirs to do."""

    path: Path

    @property
    def job_dir(self) -> Path:
        return self.path / JOB

    def prepare_root(self) -> None:
        """Make the disk ready to be mounted, and fill it if it is new."""
        self._create()
        _give_to_guest(self.path)
        self._fill_once(ROOT, image.fill_root)
        self._fill_once(LOCAL, image.fill_usr_local)
        root = self.path / ROOT
        root.chmod(0o755)
        # Mount points are all at the top, where a script cannot swap them for links while it runs.
        for point in (*image.system_directories(), Path("/dev"), Path("/proc"), Path(JOB_MOUNT)):
            if (root / point.name).is_symlink():
                (root / point.name).unlink()
            (root / point.name).mkdir(exist_ok=True)

    def prepare_home(self) -> Path:
        """Return a home for unconfined scripts, apart from whatever sandboxed ones have left."""
        self._create()
        home = self.path / "home"
        home.mkdir(mode=0o700, exist_ok=True)
        return home

    @contextmanager
    def job(self, text: str, *, confined: bool, hostname: str = image.NAMELESS) -> Iterator[None]:
        """Hold a script, the outputs that it writes, and the server's name, for one run."""
        self.clear_job()
        try:
            self.job_dir.mkdir(mode=0o700)
            (self.job_dir / SCRIPT_FILE).write_bytes(text.encode())
            (self.job_dir / SCRIPT_FILE).chmod(0o700)
            if confined:
                _give_to_guest(self.job_dir, self.job_dir / SCRIPT_FILE)
                image.write_host_name(self.path / ROOT, hostname)
            yield
        finally:
            self.clear_job()

    def read_output(self, name: str, at_most: int) -> bytes | None:
        """Return the start of an output, or None unless the script left a plain file for it."""
        if "/" in name:
            return None
        path = self.job_dir / f"{OUTPUTS_STEM}.{name}"
        with suppress(OSError, ValueError), open(path, "rb", opener=_open_warily) as file:
            status = os.fstat(file.fileno())
            if stat.S_ISREG(status.st_mode):
                return file.read(min(at_most, status.st_size))
        return None

    def clear_job(self) -> None:
        self.forget_name()
        remove_tree(self.job_dir)

    def forget_name(self) -> None:
        image.write_host_name(self.path / ROOT, image.NAMELESS)

    def remove(self) -> None:
        remove_tree(self.path)

    def _create(self) -> None:
        self.path.parent.mkdir(mode=0o700, exist_ok=True)
        self.path.mkdir(mode=0o700, exist_ok=True)

    def _fill_once(self, name: str, fill: Callable[[Path], None]) -> None:
        """Create a directory whole or not at all."""
        if (self.path / name).exists():
            return
        draft = self.path / "draft"
        remove_tree(draft)
        draft.mkdir()
        fill(draft)
        for parent, directories, files in os.walk(draft):
            _give_to_guest(Path(parent), *(Path(parent, entry) for entry in directories + files))
        draft.rename(self.path / name)


def _give_to_guest(*paths: Path) -> None:
    if os.geteuid() == 0:
        for path in paths:
            os.lchown(path, GUEST_ID, GUEST_ID)


def _open_warily(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
