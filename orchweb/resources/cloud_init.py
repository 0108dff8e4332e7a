"""Reads from a server's console whether cloud-init failed to carry out its user data."""

import re
from collections.abc import Mapping
from typing import Self

from msgspec import Struct

from orchweb.hot.secrets import Secrets

WHOLE_LOG = 10_000
"""How many lines of a console to ask for. Nova's libvirt driver gives no more than 100 KB."""
_LINES_BEFORE, _LINES_AFTER, _LONGEST_QUOTE = 30, 8, 300

# Nova drops the escape character of a colour code, and leaves the rest.
_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\[(?:\d{1,3};){0,5}\d{1,3}m|[\x00-\x08\x0b-\x1f\x7f]")
_PREFIX = re.compile(r"^(?:\[ *\d+\.\d+\] )?cloud-init\[\d+\]: ?", re.MULTILINE)
_KERNEL_START = re.compile(r"\[ *0\.0+\] (?:Linux version|Booting Linux)")
_STAGE = re.compile(r"Cloud-init v\. \S+ running '([\w:-]+)'")
_LOGGED = re.compile(r"\[(?:WARNING|ERROR|CRITICAL)\]: ")
_MODULE = re.compile(r"\[WARNING\]: (?:Failed to run module|Running(?: module)?) ([\w-]+)(?: \(|$)")
_STATUS = re.compile(r"cfn-userdata exited with status (\d+)\.|\[WARNING\]: Failed running /\S+ \[(\d+)\]")
_BAD_YAML = re.compile(r"\[WARNING\]: Failed loading yaml blob(?:\. Invalid format at line (\d+))?")
_NOT_RUN = re.compile(r"\[WARNING\]: Unhandled non-multipart|cfn-userdata was not run, since")
_NO_SOURCE = re.compile(r"\[WARNING\]: (?:Used fallback datasource|No instance datasource found)")
_USER_MODULES = (
    *("bootcmd", "runcmd", "write_files", "write_files_deferred", "package_update_upgrade_install"),
    *("yum_add_repo", "ca_certs", "disk_setup", "snap", "ansible", "chef", "puppet", "phone_home"),
)
"""These act only when user data asks. The failure of any other module may well be the image's own."""

_MEND = "Mend the user data. It runs only at a server's first boot, so a retry alone does not run it again."
_FIRST_LINE = "Start a script with #!. Give a #cloud-config the user_data_format RAW."
_METADATA = "Let the server reach the cloud's metadata service, or set config_drive to true."


class BootFailure(Struct, frozen=True):
    reason: str
    """What went wrong, as the end of a sentence."""
    excerpt: str
    """The lines of the console around it."""
    hint: str = _MEND


class ConsoleLog(str):
    """The text that a diagnostic shows of some consoles, which also knows how each server's boot failed."""

    failures: Mapping[str, BootFailure]
    """By the id of the server."""

    def __new__(cls, text: str, failures: Mapping[str, BootFailure]) -> Self:
        log = super().__new__(cls, text)
        log.failures = failures
        return log


def plain(console: str) -> str:
    return _CODES.sub("", console)


def masked(console: str, secrets: Secrets) -> str:
    """The console's prefixes go, if they stand between the lines of a secret."""
    text = secrets.mask(plain(secrets.mask(console)))
    bare = _PREFIX.sub("", text)
    return text if (again := secrets.mask(bare)) == bare else again


def failure_in(console: str) -> BootFailure | None:
    """The first failure of the latest boot."""
    marked = _latest_boot(plain(console).split("\n"))
    lines = [_PREFIX.sub("", line) for line in marked]
    for index, line in enumerate(lines):
        if found := _meaning(line, marked, index):
            end = index + 1 + (_LINES_AFTER if _BAD_YAML.search(line) else 0)
            return BootFailure(
                found[0], "\n".join(lines[max(index - _LINES_BEFORE, 0) : end]) + "\n", found[1]
            )
    return None


def _latest_boot(lines: list[str]) -> list[str]:
    start, previous = 0, ""
    for index, line in enumerate(lines):
        if _KERNEL_START.search(line):
            start = index
        elif stage := _STAGE.search(line):
            if stage[1] == "init-local" or (stage[1] == "init" and previous != "init-local"):
                start = index
            previous = stage[1]
    return lines[start:]


def _meaning(line: str, boot: list[str], index: int) -> tuple[str, str] | None:
    """The reason and the hint, if the line at `index` reports a failure."""
    if found := _BAD_YAML.search(line):
        return "its cloud-config is not valid YAML" + (f", at line {found[1]}." if found[1] else "."), _MEND
    if _NOT_RUN.search(line):
        return "its first line does not say what it is, so it was not run.", _FIRST_LINE
    if _NO_SOURCE.search(line):
        return "it found no data source, and so never got it.", _METADATA
    module = found[1].replace("-", "_") if (found := _MODULE.search(line)) else None
    if module == "scripts_user":
        return _script_failure(boot[:index]), _MEND
    return (f"the module {module} failed.", _MEND) if module in _USER_MODULES else None


def _script_failure(before: list[str]) -> str:
    """Other programs share the console, so only a line with cloud-init's prefix is taken for the script's."""
    status = None
    for line in reversed(before):
        text = _PREFIX.sub("", line).strip()
        if found := _STATUS.search(line):
            status = found[1] or found[2]
        elif _STAGE.search(line) or _LOGGED.search(line) or (text and _PREFIX.match(line)):
            is_output = not (_STAGE.search(line) or _LOGGED.search(line)) and len(text) <= _LONGEST_QUOTE
            return _ended(status) + (f" The last output was: {text}" if is_output else "")
    return _ended(status)


def _ended(status: str | None) -> str:
    return f"a script exited with status {status}." if status else "a script failed."
