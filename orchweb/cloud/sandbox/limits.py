"""How much a script may use. `config.limits` reads that from `ORCHWEB_SCRIPT_<NAME>`."""

from typing import ClassVar

from msgspec import Struct

MIB = 1024 * 1024


class ScriptLimits(Struct, frozen=True):
    PREFIX: ClassVar[str] = "ORCHWEB_SCRIPT_"
    CEILING: ClassVar[int] = 10**18
    """The kernel's limits have 64 bits."""

    seconds: int = 300
    memory_bytes: int = 1024 * MIB
    processes: int = 128
    output_bytes: int = 1 * MIB
    file_bytes: int = 256 * MIB
    disk_bytes: int = 1024 * MIB

    def describe(self, name: str) -> str:
        """Name a limit so that its reader can change it."""
        return f"{self.PREFIX}{name.upper()}={getattr(self, name)}"
