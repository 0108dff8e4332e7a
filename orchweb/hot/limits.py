"""Bounds on what one template may cost. `config.limits` reads them from `ORCHWEB_MAX_<NAME>`."""

from typing import ClassVar

from msgspec import Struct

from orchweb.hot import codes
from orchweb.hot.problems import Problem

MIB = 1024 * 1024


class Limits(Struct, frozen=True):
    PREFIX: ClassVar[str] = "ORCHWEB_MAX_"

    file_bytes: int = 4 * MIB
    bundle_bytes: int = 32 * MIB
    yaml_depth: int = 100
    expanded_bytes: int = 8 * MIB
    nesting_depth: int = 12
    resources: int = 50_000
    value_bytes: int = 16 * MIB
    yaql_seconds: float = 5.0
    pattern_seconds: float = 1.0
    fetch_seconds: float = 30.0
    validation_seconds: float = 120.0

    def exceeded(self, name: str, subject: str) -> Problem:
        """The problem of `subject`, a capitalised phrase, going past the limit called `name`."""
        return codes.LIMIT_EXCEEDED(
            "{subject} is over the limit of {limit}.",
            subject=subject,
            limit=f"{getattr(self, name):,}",
            hint=f"An operator can raise it with {variable(name)}.",
        )


def variable(name: str) -> str:
    return Limits.PREFIX + name.upper()
