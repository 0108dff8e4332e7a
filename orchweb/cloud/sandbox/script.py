"""A script with its inputs, and the shell text that starts it.

The text reaches a shell inside the sandbox through a pipe. So no input's value is ever on a disk,
on a command line, or in the environment of the programs that build the sandbox.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from shlex import quote

from msgspec import Struct, field

SCRIPT_FILE = "script"
OUTPUTS_STEM = "outputs"
STARTED = b"+"  # The first byte of stdout. It tells a script that failed from a sandbox that did.

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_VARIABLE_BYTES = 128 * 1024  # Linux's limit on one NAME=VALUE.
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_INTERPRETER = re.compile(r"#![ \t]*([^ \t\n\0]+)")


class InputError(Exception):
    """An input's value cannot be given to a script."""


class Script(Struct, frozen=True):
    text: str
    variables: Mapping[str, str] = field(default_factory=dict)
    outputs: Sequence[str] = ()

    __repr__ = object.__repr__  # It holds secrets.

    def __post_init__(self) -> None:
        for name, value in self.variables.items():
            if "\0" in value:
                raise InputError(f"Input {name} holds a NUL character, which no environment variable can.")
            if len(f"{name}={value}".encode()) >= _VARIABLE_BYTES:
                raise InputError(f"Input {name} is over the 128 KiB that an environment variable can hold.")

    def loader(self, job_dir: PurePath, home: PurePath, tmp: PurePath) -> bytes:
        """Return a program for `sh` that sets up the environment and then becomes the script."""
        environment = {
            "PATH": _PATH,
            "HOME": str(home),
            "TMPDIR": str(tmp),
            "LANG": "C.UTF-8",
            **self.variables,
            "heat_outputs_path": str(job_dir / OUTPUTS_STEM),
        }
        exports, env_command = _export(environment)
        interpreter = "" if self.text.startswith("#!") else "/bin/sh"
        lines = [
            f"printf {STARTED.decode()}",
            "umask 022",
            f"cd {quote(str(home))} 2>/dev/null",
            *_interpreter_check(self.text),
            *exports,
            f"exec {env_command} {interpreter} {quote(str(job_dir / SCRIPT_FILE))} </dev/null\n",
        ]
        return "\n".join(lines).encode()


def _interpreter_check(text: str) -> list[str]:
    """Left to itself, the shell would say that the script is what it cannot find."""
    if not (named := _INTERPRETER.match(text)):
        return []
    complaint = f"The script's first line names {named[1]!r}, which this server does not have."
    if named[1].endswith("\r"):
        complaint += " Save the script with Unix line endings."
    return [f"[ -e {quote(named[1])} ] || {{ printf '%s\\n' {quote(complaint)} >&2; exit 127; }}"]


def _export(environment: Mapping[str, str]) -> tuple[list[str], str]:
    """Return the lines that export the variables, and the `env` command that any odd names need.

    A shell cannot export `db-name`, but `env -S` can copy it from a variable that the shell can.
    A name that no environment can hold is left out, since no script could ask for it.
    """
    lines: list[str] = []
    copies: list[str] = []
    for name, value in environment.items():
        if not name or "=" in name or "\0" in name:
            continue
        variable = name
        if not _IDENTIFIER.fullmatch(name):
            variable = f"_orchweb_input_{len(copies)}"
            escaped = name.replace("\\", "\\\\").replace("'", "\\'")
            copies.append(f"'{escaped}'=${{{variable}}}")
        # `command` keeps the shell alive if the name is one that it reserves.
        lines.append(f"command export {variable}={quote(value)} 2>/dev/null")
    return lines, f"/usr/bin/env -S {quote(' '.join(['--', *copies]))}" if copies else ""
