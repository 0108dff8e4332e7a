"""The Linux system calls that Python's `os` lacks."""

import ctypes
import os
import struct

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_RDONLY, MS_NOSUID, MS_NODEV, MS_NOEXEC = 1, 2, 4, 8
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000
PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_CAPBSET_DROP = 1, 4, 24
PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 36, 38

_MNT_DETACH = 2
_SYS_MOUNT_SETATTR, _AT_FDCWD, _AT_RECURSIVE = 442, -100, 0x8000

_libc = ctypes.CDLL(None, use_errno=True)


def unshare(flags: int) -> None:
    _call("unshare", flags)


def prctl(option: int, value: int) -> None:
    _call("prctl", option, value, 0, 0, 0)


def mount(source: str, target: str, filesystem: str = "", flags: int = 0, options: str = "") -> None:
    _call("mount", source, target, filesystem, flags, options)


def restrict_mount(target: str, flags: int, *, recursive: bool = True) -> None:
    """Add any of MS_RDONLY, MS_NOSUID and MS_NODEV to a mount, keeping the flags that it has."""
    attributes = struct.pack("4Q", flags, 0, 0, 0)
    depth = _AT_RECURSIVE if recursive else 0
    _call("syscall", _SYS_MOUNT_SETATTR, _AT_FDCWD, target, depth, attributes, len(attributes))


def switch_root(directory: str) -> None:
    """Make a mount the root and let go of the old one. Unlike a chroot, this leaves no way back."""
    os.chdir(directory)
    _call("pivot_root", ".", ".")
    _call("umount2", ".", _MNT_DETACH)
    os.chdir("/")


def _call(name: str, *arguments: int | str | bytes) -> None:
    converted = [
        ctypes.c_long(value) if isinstance(value, int) else os.fsencode(value) for value in arguments
    ]
    if getattr(_libc, name)(*converted) == -1:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")
