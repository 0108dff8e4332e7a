"""Follows leads into a tree of steps that is small enough to read, and safe to show."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from itertools import count, islice
from typing import Any, Self

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import (
    BROKEN,
    MASK,
    Unknown,
    Value,
    Why,
    describe,
    is_unknown,
    measure,
    reveal,
    settled,
    transform,
)

MAX_STEPS = 400
MAX_LEVELS = 60
MAX_SOURCES = 50
LONGEST_VALUE = 4_000
"""In bytes. A larger value is abridged, unless it is the one that was asked for."""
UNTOLD = Unknown("The Heat that runs this stack does not tell this value.", Why.UNTOLD)
"""Stands for what a copy of someone else's stack lacks. It is no null."""
NOT_TOLD = "<unknown>"
"""How that is stored, and shown. Null would be a guess."""


class Lead(Struct, frozen=True):
    """A value somewhere in a stack, whose sources have not been looked for yet."""

    kind: str
    label: str
    value: Value
    written_at: SourceRef | None = None
    resource: str = ""
    path: str = ""
    note: str = ""
    sources: Callable[[], Iterable["Lead"]] = tuple
    overridden: Sequence["Lead"] = ()
    hidden: bool = False
    """The value is a hidden parameter's, and so is all that lies behind it."""
    missed: bool = False
    """The expression looked for a key that is not there."""
    computes: bool = False
    """The value is made from its sources. Otherwise it is that of the first."""
    chooses: bool = False
    """The sources after the first only decided that the first is the one."""
    assembly: Callable[[], Iterable["Piece"]] | None = None
    """For a text that is put together from others."""
    file: str = ""
    """The file whose text this is."""
    operation: int | None = None
    """The earlier operation in whose files this is written."""


class Piece(Struct, frozen=True):
    """A stretch of a text."""

    text: str | None
    """None if it is not known."""
    origin: Lead | None = None
    """The written text that it lies in, at `offset`."""
    offset: int = 0
    depth: int = 0
    """How many times it was put into a template."""


class Step(Struct):
    kind: str
    """output, parameter, property, attribute, function or condition; or, where a trace ends,
    literal, file, setting, default, reference or a test's mock."""
    label: str
    value: Value = None
    file: str | None = None
    line: int | None = None
    resource: str = ""
    """The address of the resource that it belongs to, or of the one that holds its stack."""
    path: str = ""
    """What to ask for to trace from here, if a trace can start here."""
    note: str = ""
    operation: int | None = None
    """The earlier operation whose files `file` is among, if it is not among the present ones."""
    first_null: bool = False
    """Nothing is null behind it, and here something is."""
    abridged: bool = False
    """`value` is the start of the true value's JSON."""
    cut: bool = False
    """The sources are left out, because they are shown elsewhere or the trace is long. See `path`."""
    sources: list["Step"] = field(default_factory=list)
    overridden: list["Step"] = field(default_factory=list)
    """The settings that lost to it, the strongest first."""

    def to_json(self) -> dict[str, Any]:
        below = {"sources": self.sources, "overridden": self.overridden}
        return asdict(self) | {name: [step.to_json() for step in steps] for name, steps in below.items()}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        below = {name: [cls.from_json(step) for step in data[name]] for name in ("sources", "overridden")}
        known = {name: data[name] for name in data.keys() & cls.__struct_fields__}
        known.update(below)
        return cls(**known)


def follow(start: Lead, secrets: Secrets | None) -> Step:
    """Nulls go first, and then the nearest leads. With no `secrets`, nothing is masked."""
    tickets = count()
    pending: list[tuple[bool, int, int, Lead, Step, bool]] = []
    seen: set[str] = set()
    shown: list[tuple[Lead, Step, bool]] = []

    def add(lead: Lead, level: int, hidden: bool) -> Step:
        hidden |= lead.hidden
        step = _step(lead, hidden, shown)
        heapq.heappush(pending, (not _is_null(lead), level, next(tickets), lead, step, hidden))
        return step

    top = add(start, 0, False)
    while pending:
        _, level, _, lead, step, hidden = heapq.heappop(pending)
        if lead.path and (lead.path in seen or level >= MAX_LEVELS or len(shown) >= MAX_STEPS):
            step.cut = lead.sources is not tuple
            continue
        seen.add(lead.path)
        sources = [_like(lead, source) for source in islice(lead.sources(), MAX_SOURCES + 1)]
        step.sources = [add(source, level + 1, hidden) for source in sources[:MAX_SOURCES]]
        step.overridden = [_step(_like(lead, loser), hidden, shown) for loser in lead.overridden]
        if sources[MAX_SOURCES:]:
            step.note = f"{step.note} Only its first {MAX_SOURCES} sources are shown.".lstrip()
        step.first_null = lead.missed or (_is_null(lead) and not any(map(_is_null, sources)))
    for lead, step, hidden in shown:  # Only now, since each stack on the way may have brought secrets.
        _fill(step, lead, secrets, hidden=hidden, whole=step is top)
    return top


def _like(lead: Lead, behind: Lead) -> Lead:
    """What lies behind a lead is written in the same operation's files."""
    return replace(behind, operation=behind.operation or lead.operation) if lead.operation else behind


def _is_null(lead: Lead) -> bool:
    return lead.value is None or (isinstance(lead.value, Unknown) and not is_unknown(lead.value, Why.UNTOLD))


def _step(lead: Lead, hidden: bool, shown: list[tuple[Lead, Step, bool]]) -> Step:
    step = Step(
        lead.kind,
        lead.label,
        resource=lead.resource,
        path=lead.path,
        note=lead.note,
        operation=lead.operation,
    )
    if lead.written_at:
        step.file, step.line = lead.written_at.file, lead.written_at.range.line
    if isinstance(lead.value, Unknown) and lead.value is not BROKEN and not step.note:
        origin, is_sentence = lead.value.origin, lead.value.reason in (Why.NEVER_BUILT, Why.UNTOLD)
        step.note = origin if is_sentence else f"It is not known: it comes from {origin}."
    shown.append((lead, step, hidden))
    return step


def _fill(step: Step, lead: Lead, secrets: Secrets | None, *, hidden: bool, whole: bool) -> None:
    value = settled(transform(lead.value, lambda item: NOT_TOLD if is_unknown(item, Why.UNTOLD) else item))
    if secrets is None:
        value = reveal(value)
    else:
        value = MASK if hidden and value is not None else secrets.mask_value(secrets.mark_settings(value))
        step.label, step.note, step.path = map(secrets.mask, (step.label, step.note, step.path))
    step.abridged = not whole and measure(value, max_size=LONGEST_VALUE).size > LONGEST_VALUE
    step.value = describe(value, LONGEST_VALUE // 10) if step.abridged else value
