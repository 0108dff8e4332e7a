"""The operator's rules for running scripts."""

from pathlib import Path

from msgspec import Struct, field

from orchweb.cloud.sandbox import ScriptLimits


class ScriptPolicy(Struct, frozen=True):
    limits: ScriptLimits = field(default_factory=ScriptLimits)
    allow_unconfined: bool = False
    """Whether any script may run when no sandbox works."""
    trusted: frozenset[str] = frozenset()
    """The exact texts of the scripts that may run then regardless."""
    hidden: tuple[Path, ...] = ()
    """Host directories that a sandbox must not show even if they lie under /usr."""
    enabled: bool = True
    """Whether scripts run at all."""
