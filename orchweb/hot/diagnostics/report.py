"""Diagnostics: problems as people and programs read them, located, traced and masked."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

from orchweb.hot import codes
from orchweb.hot.diagnostics.extras import NO_EXTRAS, Extras
from orchweb.hot.problems import Severity

_OF_ONE_RESOURCE = {
    code.name
    for code in (
        codes.RESOURCE_FAILED,
        codes.DEPLOYMENT_FAILED,
        codes.SCRIPT_NOT_RUN,
        codes.CLOUD_ERROR,
        codes.TIMED_OUT,
    )
}
"""Failures that are separate causes when they befall separate resources, even on one line of one file."""


@dataclass(frozen=True)
class Frame:
    """A resource on the way from the root template to a diagnostic."""

    file: str
    line: int
    resource: str
    registry: dict[str, Any] | None = None
    """The `name`, `target`, `file` and `line` of the registry entry that chose its template."""
    kind: str = ""
    """The resource's built-in type, or `template`."""


@dataclass(frozen=True)
class Diagnostic:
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
        del data["extras"]
        return {key: list(value) if isinstance(value, tuple) else value for key, value in data.items()}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        known: dict[str, Any] = {part.name: data[part.name] for part in fields(cls) if part.name in data}
        known |= {name: tuple(data.get(name, ())) for name in ("members", "blocked")}
        known["trace"] = tuple(Frame(**frame) for frame in data.get("trace", ()))
        known["extras"] = Extras.from_json(data.get("arguments", {}))
        known["severity"] = Severity(data["severity"])
        return cls(**known)


def summarise(occurrences: Iterable[Diagnostic]) -> list[Diagnostic]:
    """One diagnostic for one cause: errors first, and otherwise in the order they were found."""
    return [combine(alike) for alike in group_by_cause(occurrences)]


def group_by_cause(occurrences: Iterable[Diagnostic]) -> list[list[Diagnostic]]:
    """The occurrences of each cause. Those of a group's members are in the members' order, errors first."""
    order = list(Severity)
    ranked = sorted(occurrences, key=lambda diagnostic: order.index(diagnostic.severity))
    causes: dict[tuple[Any, ...], dict[str | None, Diagnostic]] = {}
    said: dict[tuple[Any, ...], tuple[Any, ...]] = {}
    for diagnostic in ranked:
        source = (diagnostic.code, diagnostic.file, diagnostic.line, diagnostic.column)
        key: tuple[Any, ...] = (*source, diagnostic.message)
        if diagnostic.family or diagnostic.code in _OF_ONE_RESOURCE:
            # An output is broken in the same way in the members whose copy nothing happened to read.
            weight = None if diagnostic.output else diagnostic.severity
            key = (
                *source,
                weight,
                diagnostic.family or diagnostic.resource,
                diagnostic.deploy_status_code,
                _subject(diagnostic),
            )
        # The same words about the same place are one mistake, by whichever parents it is reached.
        if diagnostic.code in _OF_ONE_RESOURCE or said.setdefault((*source, diagnostic.message), key) == key:
            causes.setdefault(key, {}).setdefault(
                diagnostic.resource if diagnostic.family else None, diagnostic
            )
    return [
        sorted(alike.values(), key=lambda diagnostic: (not diagnostic.is_error, _member_order(diagnostic)))
        for alike in causes.values()
    ]


def _subject(diagnostic: Diagnostic) -> Any:
    """What tells two problems at one place apart. A member's own name does not."""
    name = diagnostic.arguments.get("name")
    return None if f".{diagnostic.resource}".endswith(f".{name}") else name


def _member_order(diagnostic: Diagnostic) -> list[tuple[int, str]]:
    return [(len(name), name) for member in diagnostic.members for name in member.split(".")]


def combine(alike: list[Diagnostic]) -> Diagnostic:
    first = alike[0]
    if len(alike) == 1:
        return first
    return replace(
        first,
        count=len(alike),
        members=tuple(
            member for diagnostic in sorted(alike, key=_member_order) for member in diagnostic.members
        ),
        blocked=tuple(dict.fromkeys(address for diagnostic in alike for address in diagnostic.blocked)),
        stderr_differs=sum(diagnostic.deploy_stderr != first.deploy_stderr for diagnostic in alike),
    )


@dataclass(frozen=True)
class Report:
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
