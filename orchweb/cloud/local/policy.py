"""The operator's rules for running scripts."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from orchweb.cloud.sandbox import ScriptLimits

RUN_SCRIPTS = "ORCHWEB_RUN_SCRIPTS"
ALLOW_UNCONFINED = "ORCHWEB_ALLOW_UNCONFINED_SCRIPTS"
_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")


@dataclass(frozen=True)
class ScriptPolicy:
    limits: ScriptLimits = field(default_factory=ScriptLimits)
    allow_unconfined: bool = False
    """Whether any script may run when no sandbox works."""
    trusted: frozenset[str] = frozenset()
    """The exact texts of the scripts that may run then regardless."""
    hidden: tuple[Path, ...] = ()
    """Host directories that a sandbox must not show even if they lie under /usr."""
    enabled: bool = True
    """Whether scripts run at all."""

    @classmethod
    def from_environ(
        cls,
        trusted: Iterable[str] = (),
        hidden: Iterable[Path] = (),
        environ: Mapping[str, str] = os.environ,
        *,
        exposed: bool = False,
    ) -> Self:
        """Read the settings, or raise a `ValueError` that names the bad one.

        A server that is `exposed` to other machines runs no scripts unless it is told to.
        """
        private = [Path(environ[name]) for name in ("HOME", "ORCHWEB_DATA_DIR") if environ.get(name)]
        return cls(
            ScriptLimits.from_environ(environ),
            _switch(environ, ALLOW_UNCONFINED, default=False),
            frozenset(trusted),
            (*hidden, *private),
            _switch(environ, RUN_SCRIPTS, default=not exposed),
        )


def _switch(environ: Mapping[str, str], name: str, *, default: bool) -> bool:
    if not (answer := environ.get(name, "").strip().lower()):
        return default
    if answer not in _YES + _NO:
        raise ValueError(f"{name} must be 1 or 0, not {environ[name]!r}.")
    return answer in _YES
