"""What a new server's root holds. Programs are the host's, mounted read-only; the rest is made here."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

NAMELESS = "server"
"""The host name between runs. A server's own may be a secret, so it does not stay on the disk."""

_HOST_NAME_IN = {
    "hostname": re.compile(rb"\A[a-z0-9-]+$", re.MULTILINE),
    "hosts": re.compile(rb"(?<=^127\.0\.1\.1 )[a-z0-9-]+(?!\S)", re.MULTILINE),
}
_MAX_EDITED_BYTES = 16 * 1024 * 1024
_WARILY = os.O_NOFOLLOW | os.O_NONBLOCK

_SYSTEM = [Path("/", name) for name in ("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32")]
_ALTERNATIVES = Path("/etc/alternatives")

_ROOT_DIRECTORIES = (
    *("etc/alternatives", "home", "media", "mnt", "opt", "root", "run/lock", "srv", "tmp"),
    *("var/cache", "var/lib", "var/log", "var/opt", "var/spool", "var/tmp"),
)
_LOCAL_DIRECTORIES = ("bin", "etc", "include", "lib", "sbin", "share", "src")
_LINKS = {"etc/mtab": "../proc/self/mounts", "var/lock": "../run/lock", "var/run": "../run"}
_ETC = {
    "group": "root:x:0:\nnogroup:x:65534:\n",
    "hostname": f"{NAMELESS}\n",
    "hosts": f"127.0.0.1 localhost\n127.0.1.1 {NAMELESS}\n::1 localhost\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
    "os-release": 'ID=orchweb\nNAME="orchweb"\nPRETTY_NAME="orchweb simulated server"\n',
    "passwd": "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n",
}


def system_directories() -> list[Path]:
    """Return the host's directories of programs and libraries. Most hosts have only /usr."""
    return [path for path in _SYSTEM if path.is_dir() and not path.is_symlink()]


def fill_root(root: Path) -> None:
    for name in _ROOT_DIRECTORIES:
        (root / name).mkdir(parents=True)
    for name, text in _ETC.items():
        (root / "etc" / name).write_text(text)
    for name, target in _LINKS.items():
        (root / name).symlink_to(target)
    for link in _host_links():
        (root / link.relative_to("/")).symlink_to(link.readlink())


def fill_usr_local(directory: Path) -> None:
    for name in _LOCAL_DIRECTORIES:
        (directory / name).mkdir()


def _host_links() -> Iterator[Path]:
    """Yield the links that the host's programs need: /bin, and those that make `awk` a command."""
    yield from (path for path in _SYSTEM if path.is_symlink())
    for link in _ALTERNATIVES.glob("*"):
        if link.is_symlink():
            target = link.readlink()
            if "man" not in target.parts and any(target.is_relative_to(path) for path in _SYSTEM):
                yield link


def write_host_name(root: Path, name: str) -> None:
    """Put a name in /etc/hostname and /etc/hosts. The rest of each file stays, and no link is followed."""
    for file, pattern in _HOST_NAME_IN.items():
        with suppress(OSError), ExitStack() as opened:
            opened.callback(os.close, etc := os.open(root / "etc", os.O_DIRECTORY | _WARILY))
            opened.callback(os.close, descriptor := os.open(file, os.O_RDWR | _WARILY, dir_fd=etc))
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode) and status.st_size <= _MAX_EDITED_BYTES:
                old = os.read(descriptor, status.st_size)
                if (new := pattern.sub(name.encode(), old, count=1)) != old:
                    os.ftruncate(descriptor, os.pwrite(descriptor, new, 0))
