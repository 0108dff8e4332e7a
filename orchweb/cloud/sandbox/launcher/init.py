"""Process 1 under `unshare`, which only makes namespaces. This furnishes them as bubblewrap would."""

import fcntl
import json
import os
import resource
import signal
import socket
import struct
import sys
from pathlib import Path

from . import linux
from .linux import MS_BIND, MS_NODEV, MS_NOEXEC, MS_NOSUID, MS_RDONLY, MS_REC
from .plan import ROOT, SHELL, SHM_BYTES, LaunchPlan, exit_status, writable_mounts
from .privileges import become_guest, resource_limits

_PLAIN = MS_NOSUID | MS_NODEV
_DEVICES = ("full", "null", "random", "tty", "urandom", "zero")
_DEVICE_LINKS = {
    "fd": "/proc/self/fd",
    "ptmx": "pts/ptmx",
    "stdin": "/proc/self/fd/0",
    "stdout": "/proc/self/fd/1",
    "stderr": "/proc/self/fd/2",
}
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def main(plan: LaunchPlan, *, real_root: bool) -> int:
    socket.sethostname(plan["hostname"])
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    root = f"{plan['disk']}/{ROOT}"
    _mount_files(root, plan)
    _mount_devices(f"{root}/dev")

    sys.meta_path.clear()  # From here on, an import would find files that a script wrote.
    linux.switch_root(root)
    if real_root:
        become_guest()
    _renounce_capabilities()
    linux.prctl(linux.PR_SET_PDEATHSIG, signal.SIGKILL)  # A change of user clears what unshare set.
    return _run_shell(plan)


def _mount_files(root: str, plan: LaunchPlan) -> None:
    _bind(root, root, _PLAIN)
    for path in plan["system"]:
        _bind(path, root + path, _PLAIN | MS_RDONLY)
    for path in plan["hidden"]:
        if os.access(path, os.F_OK) and Path(path).is_dir():
            linux.mount("tmpfs", root + path, "tmpfs", _PLAIN | MS_RDONLY)
    for target, source in writable_mounts(plan["disk"]).items():
        _bind(source, root + target, _PLAIN)
    linux.mount("proc", f"{root}/proc", "proc", _PLAIN | MS_NOEXEC)


def _mount_devices(dev: str) -> None:
    linux.mount("tmpfs", dev, "tmpfs", _PLAIN, "mode=755")
    for name in _DEVICES:
        Path(dev, name).touch()
        _bind(f"/dev/{name}", f"{dev}/{name}", MS_NOSUID)
    for name, target in _DEVICE_LINKS.items():
        Path(dev, name).symlink_to(target)
    Path(dev, "pts").mkdir()
    linux.mount("devpts", f"{dev}/pts", "devpts", MS_NOSUID | MS_NOEXEC, "newinstance,ptmxmode=666")
    Path(dev, "shm").mkdir()
    linux.mount("tmpfs", f"{dev}/shm", "tmpfs", _PLAIN, f"size={SHM_BYTES}")
    linux.restrict_mount(dev, MS_RDONLY, recursive=False)


def _bind(source: str, target: str, flags: int) -> None:
    linux.mount(source, target, flags=MS_BIND | MS_REC)
    linux.restrict_mount(target, flags)


def _renounce_capabilities() -> None:
    """Be root in name only: in a user namespace that owns none of the mounts, and can make no other."""
    uid, gid = os.geteuid(), os.getegid()
    linux.prctl(linux.PR_SET_DUMPABLE, 1)  # Or /proc/self would not be ours to write.
    linux.unshare(linux.CLONE_NEWUSER)
    Path("/proc/self/setgroups").write_bytes(b"deny")
    Path("/proc/self/uid_map").write_bytes(b"0 %d 1" % uid)
    Path("/proc/self/gid_map").write_bytes(b"0 %d 1" % gid)
    Path("/proc/sys/user/max_user_namespaces").write_bytes(b"0")
    for capability in range(int(Path("/proc/sys/kernel/cap_last_cap").read_bytes()) + 1):
        linux.prctl(linux.PR_CAPBSET_DROP, capability)
    linux.prctl(linux.PR_SET_NO_NEW_PRIVS, 1)
    linux.prctl(linux.PR_SET_DUMPABLE, 0)  # Keeps the script out of this process and its files.


def _run_shell(plan: LaunchPlan) -> int:
    """Reap orphans until the shell ends. When we exit, the kernel kills whatever is left."""
    for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)  # Python changed these.
    shell = os.fork()
    if shell == 0:
        os.setsid()
        for rlimit, limit in resource_limits(plan).items():
            resource.setrlimit(rlimit, limit)
        os.execve(SHELL[0], SHELL, {})
    while True:
        pid, status = os.wait()
        if pid == shell:
            return exit_status(os.waitstatus_to_exitcode(status))


if __name__ == "__main__":
    sys.exit(main(json.loads(sys.argv[1]), real_root=sys.argv[2] == "0"))
