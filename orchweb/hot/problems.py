"""Problems: what went wrong, kept as data until a report renders it."""

import difflib
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any, Self

from orchweb.hot.places import Path, Place
from orchweb.hot.values import describe

if TYPE_CHECKING:
    from orchweb.hot.diagnostics import Diagnostic

_FEW = 32
"""Fewer names than this are always searched."""


@dataclass
class _Ration:
    seconds: float = 1.0
    answers: dict[tuple[str, tuple[str, ...], float], str | None] = field(default_factory=dict)


_ration: ContextVar[_Ration] = ContextVar("ration")


class Severity(StrEnum):
    ERROR = "error"
    """Stopped, or would stop, an operation."""
    WARNING = "warning"
    """Heat lets it through, although it is almost surely a mistake."""
    NOTE = "note"
    """Says what was not checked."""


@dataclass(frozen=True)
class Code:
    """A kind of problem. Calling it makes one."""

    name: str
    summary: str
    severity: Severity = Severity.ERROR
    structural: bool = False
    """An error even in an output, where other mistakes only leave the value null."""

    def __call__(
        self, message: str, /, *, at: Place | Path = (), hint: str | None = None, **arguments: Any
    ) -> "Problem":
        """`message` is a literal format string. Users' data goes in `arguments`, a value as `value`."""
        place, path = (at, ()) if isinstance(at, Place) else (None, at)
        return Problem(self, self.severity, message, arguments, hint, place, path)


@dataclass(frozen=True)
class Problem:
    code: Code
    severity: Severity
    template: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    hint: str | None = None
    place: Place | None = None
    path: Path = ()
    """Until there is a place: where the problem lies, below the call or resource that found it."""
    cause: "Diagnostic | None" = None
    """The broken output that is to blame, if this problem only passes its error on."""

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR

    @property
    def message(self) -> str:
        return self.template.format_map({key: _spell(key, item) for key, item in self.arguments.items()})

    def under(self, place: Place) -> Self:
        """Give the problem a place, unless it has one."""
        return self if self.place else replace(self, place=place.below(self.path), path=())

    def inside(self, *path: str | int) -> Self:
        """The same problem, as seen from `path` further out."""
        return self if self.place else replace(self, path=path + self.path)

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


def listed(names: Iterable[object], most: int = 12) -> str:
    names = names if isinstance(names, Collection) else list(names)
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, islice(names, most))) + more


@contextmanager
def rationed_spelling() -> Iterator[None]:
    """Bound the time that a block spends on near spellings, which grows with mistakes times names."""
    token = _ration.set(_Ration())
    try:
        yield
    finally:
        _ration.reset(token)


def nearest(name: object, known: Iterable[str], cutoff: float = 0.75) -> str | None:
    """The known name that `name` is most likely a misspelling of."""
    ration, start = _ration.get(None) or _Ration(), time.thread_time()
    word, rest = str(name)[:200].casefold(), iter(known)
    few = tuple(islice(rest, _FEW))
    if len(few) < _FEW:
        if (word, few, cutoff) not in ration.answers:
            ration.answers[word, few, cutoff] = _closest(word, few, cutoff)
        return ration.answers[word, few, cutoff]
    if ration.seconds <= 0:
        return None
    if (question := (word, (*few, *rest), cutoff)) not in ration.answers:
        in_time = takewhile(lambda _: time.thread_time() - start < ration.seconds, question[1])
        ration.answers[question] = _closest(word, in_time, cutoff)
    ration.seconds -= time.thread_time() - start
    return ration.answers[question]


def _closest(word: str, known: Iterable[str], cutoff: float) -> str | None:
    by_folded: dict[str, str] = {}

    def folded() -> Iterator[str]:
        for candidate in known:
            by_folded[candidate.casefold()] = candidate
            yield candidate.casefold()

    close = difflib.get_close_matches(word, folded(), n=1, cutoff=cutoff)
    return by_folded[close[0]] if close else None


def suggest(name: object, known: Collection[str], plural: str | None = None) -> str | None:
    """A hint for an unknown name: a near spelling, else the choices if `plural` says what they are."""
    if near := nearest(name, known):
        return f"Did you mean {near}?"
    return f"The {plural} are: {listed(known)}." if plural and known else None


def errors_in(problems: Iterable[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.is_error]
