"""Diagnostics: problems as people and programs read them, located, traced and masked."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, Self

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from orchweb.hot.diagnostics.extras import NO_EXTRAS, Extras
from orchweb.hot.diagnostics.related import Related, Relation


class Severity(StrEnum):
    ERROR = "error"
    """Stopped, or would stop, an operation."""
    WARNING = "warning"
    """Heat lets it through, although it is almost surely a mistake."""
    NOTE = "note"
    """Says what was not checked."""


class Frame(Struct, frozen=True):
    """A resource on the way from the root template to a diagnostic."""

    file: str
    line: int
    resource: str
    registry: dict[str, Any] | None = None
    """The `name`, `target`, `file` and `line` of the registry entry that chose its template."""
    kind: str = ""
    """The resource's built-in type, or `template`."""


class Diagnostic(Struct, frozen=True):
    severity: Severity
    code: str
    message: str
    hint: str | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None
    end_line: int | None = None
    width: int = 1
    """How many characters to underline."""
    path: str | None = None
    snippet: str | None = None
    """The text of `line`."""
    reconstructed: bool = False
    """The file came as flattened JSON, so lines count in a YAML rendering of it."""
    arguments: dict[str, Any] = field(default_factory=dict)
    extras: Extras = NO_EXTRAS
    trace: tuple[Frame, ...] = ()
    related: tuple[Related, ...] = ()
    resource: str | None = None
    """The address of the resource; for an output, that of the resource whose child stack has it."""
    output: str | None = None
    stack_id: str | None = None
    resource_id: str | None = None
    family: str | None = None
    """The address with `*` for the names of group members, if it has any."""
    members: tuple[str, ...] = ()
    count: int = 1
    group_size: int | None = None
    blocked: tuple[str, ...] = ()
    """Addresses of the resources that were not started because of this."""
    deploy_stdout: str | None = None
    deploy_stderr: str | None = None
    deploy_status_code: int | str | None = None
    console_log: str | None = None
    """The end of the log of a server whose signal never came."""
    stderr_differs: int = 0
    """How many of the other members have a different stderr."""

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR

    def as_warning(self) -> Self:
        return replace(self, severity=Severity.WARNING) if self.is_error else self

    def to_json(self) -> dict[str, Any]:
        data = asdict(self) | {"arguments": self.extras.to_json() | self.arguments}
        data |= {"trace": list(map(asdict, self.trace)), "related": list(map(asdict, self.related))}
        del data["extras"]
        return {key: list(value) if isinstance(value, tuple) else value for key, value in data.items()}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        known: dict[str, Any] = {name: data[name] for name in cls.__struct_fields__ if name in data}
        known |= {name: tuple(data.get(name, ())) for name in ("members", "blocked")}
        known["trace"] = tuple(Frame(**frame) for frame in data.get("trace", ()))
        known["extras"] = Extras.from_json(data.get("arguments", {}))
        known["related"] = tuple(
            Related(**place | {"relation": Relation(place["relation"])}) for place in data.get("related", ())
        )
        known["severity"] = Severity(data["severity"])
        return cls(**known)


class Report(Struct, frozen=True):
    status: str
    """VALID, INVALID, or a Heat stack status."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    outputs: dict[str, Any] = field(default_factory=dict)
    null_outputs: dict[str, str] = field(default_factory=dict)
    """Why each output that could not be resolved is null."""

    @classmethod
    def of_validation(cls, diagnostics: list[Diagnostic]) -> Self:
        return cls(
            "INVALID" if any(diagnostic.is_error for diagnostic in diagnostics) else "VALID", diagnostics
        )

    def to_json(self) -> dict[str, Any]:
        outputs = {"outputs": self.outputs, "null_outputs": self.null_outputs}
        diagnostics = [diagnostic.to_json() for diagnostic in self.diagnostics]
        return {"status": self.status, **outputs, "diagnostics": diagnostics}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        diagnostics = [Diagnostic.from_json(diagnostic) for diagnostic in data["diagnostics"]]
        return cls(data["status"], diagnostics, data.get("outputs", {}), data.get("null_outputs", {}))


def beside(failures: Iterable[Diagnostic], others: Iterable[Diagnostic]) -> list[Diagnostic]:
    """The `others`, less the warnings that foretold one of a plan's `failures`."""
    failing = {(failure.code, failure.file, failure.line) for failure in failures}
    return [found for found in others if (found.code, found.file, found.line) not in failing]
