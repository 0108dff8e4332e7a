"""How much a script may use, and the settings that say so."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

MIB = 1024 * 1024


@dataclass(frozen=True)
class ScriptLimits:
    seconds: int = 300
    memory_bytes: int = 1024 * MIB
    processes: int = 128
    output_bytes: int = 1 * MIB
    file_bytes: int = 256 * MIB
    disk_bytes: int = 1024 * MIB

    @classmethod
    def from_environ(cls, environ: Mapping[str, str] = os.environ) -> Self:
        """Read each limit from its setting. One that is unset or empty keeps its default."""
        given = {field.name: environ.get(_setting(field.name), "").strip() for field in fields(cls)}
        return cls(**{name: _parse(name, text) for name, text in given.items() if text})

    def describe(self, name: str) -> str:
        """Name a limit so that its reader can change it."""
        return f"{_setting(name)}={getattr(self, name)}"


def _setting(name: str) -> str:
    return f"ORCHWEB_SCRIPT_{name.upper()}"


def _parse(name: str, text: str) -> int:
    if text.isdecimal() and len(text) <= 18 and int(text) > 0:
        return int(text)
    raise ValueError(f"{_setting(name)} must be a positive whole number of up to 18 digits, not {text!r}.")
