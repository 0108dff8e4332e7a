"""Problems: what went wrong, kept as data until a report renders it."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.hot.diagnostics.extras import NO_EXTRAS, Extras, GuestOutput
from orchweb.hot.diagnostics.related import Related
from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.hot.diagnostics.source import Path, SourceRef
from orchweb.hot.diagnostics.spelling import listed
from orchweb.hot.values import describe


class Code(Struct, frozen=True):
    """A kind of problem. Calling it makes one."""

    name: str
    summary: str
    severity: Severity = Severity.ERROR
    structural: bool = False
    """An error even in an output, where other mistakes only leave the value null."""

    def __call__(
        self,
        message: str,
        /,
        *,
        at: SourceRef | Path = (),
        hint: str | None = None,
        extras: Extras = NO_EXTRAS,
        guest: GuestOutput | None = None,
        **arguments: Any,
    ) -> "Problem":
        """`message` is a literal format string. Users' data goes in `arguments`, a value as `value`."""
        source, path = (at, ()) if isinstance(at, SourceRef) else (None, at)
        return Problem(self, self.severity, message, arguments, hint, source, path, extras, guest)


class Problem(Struct, frozen=True):
    code: Code
    severity: Severity
    template: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    hint: str | None = None
    source: SourceRef | None = None
    path: Path = ()
    """Until there is a `source`: where the problem lies, below the call or resource that found it."""
    extras: Extras = NO_EXTRAS
    guest: GuestOutput | None = None
    related: tuple[Related, ...] = ()
    """The places that whoever found the problem knows of. The engine adds those that it can trace."""
    cause: Diagnostic | None = None
    """The broken output that is to blame, if this problem only passes its error on."""

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR

    @property
    def message(self) -> str:
        return self.template.format_map({key: _spell(key, item) for key, item in self.arguments.items()})

    def under(self, source: SourceRef) -> Self:
        """Give the problem a source, unless it has one."""
        return self if self.source else replace(self, source=source.below(self.path), path=())

    def inside(self, *path: str | int) -> Self:
        """The same problem, as seen from `path` further out."""
        return self if self.source else replace(self, path=path + self.path)

    def as_warning(self) -> Self:
        return replace(self, severity=Severity.WARNING) if self.is_error else self


class ProblemError(Exception):
    def __init__(self, *problems: Problem) -> None:
        super().__init__(problems[0].code.name)
        self.problems = problems


def _spell(key: str, argument: Any) -> str:
    if key == "value":
        return describe(argument)
    return listed(argument) if isinstance(argument, list) else str(argument)


def errors_in(problems: Iterable[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.is_error]
