"""Puts a server's name in its /etc/hostname and /etc/hosts. It may be a secret, so it does not stay there."""

import os
import re
import stat
from contextlib import ExitStack, suppress
from pathlib import Path

NAMELESS = "server"
"""What the files say between runs."""

_PLACES = {
    "hostname": re.compile(rb"\A[a-z0-9-]+$", re.MULTILINE),
    "hosts": re.compile(rb"(?<=^127\.0\.1\.1 )[a-z0-9-]+(?!\S)", re.MULTILINE),
}
_LARGEST = 16 * 1024 * 1024
_WARILY = os.O_NOFOLLOW | os.O_NONBLOCK


def write_host_name(root: Path, name: str) -> None:
    """Whatever else a script has put in the files stays. A link is not followed."""
    for file, place in _PLACES.items():
        with suppress(OSError), ExitStack() as opened:
            opened.callback(os.close, etc := os.open(root / "etc", os.O_DIRECTORY | _WARILY))
            opened.callback(os.close, descriptor := os.open(file, os.O_RDWR | _WARILY, dir_fd=etc))
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST:
                old = os.read(descriptor, status.st_size)
                if (new := place.sub(name.encode(), old, count=1)) != old:
                    os.ftruncate(descriptor, os.pwrite(descriptor, new, 0))
