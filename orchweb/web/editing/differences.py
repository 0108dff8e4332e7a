"""How one version of a stack differs from another. True texts are compared, and masked ones shown."""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from hashlib import sha256

from msgspec import Struct

from orchweb.hot.values import MASK, Value
from orchweb.web.cache import cached
from orchweb.web.display.excerpts import LONGEST_LINE
from orchweb.web.display.values import format_value, shortened
from orchweb.web.editing.versions import Version

CONTEXT = 3
FEW_FILES = 5
MAX_LINES = 3_000
"""For all the files on one page."""
_MANY_LINES, _KEPT_SECONDS = 200, 900


class DiffLine(Struct, frozen=True):
    sign: str
    """A space, `-` or `+`."""
    old: int
    new: int
    """How many lines of each version lie above this one."""
    text: str

    @property
    def css_class(self) -> str:
        return {" ": "same", "-": "removed", "+": "added"}[self.sign]

    @property
    def shown(self) -> str:
        return shortened(self.text.rstrip("\r\n"), LONGEST_LINE)


Hunk = list[DiffLine]
Edits = Sequence[tuple[str, int, int, int, int]]
"""Those of one hunk, as difflib gives them. They hold line numbers, and no text."""


def lines_of(text: str | None) -> list[str]:
    """The lines as git counts them, each with its ending."""
    return re.findall(r"[^\n]*\n|[^\n]+", text or "")


def hunks(
    old: str | None, new: str | None, shown: tuple[str, str] | None = None, context: int = CONTEXT
) -> list[Hunk]:
    """`shown` are the same texts with their secrets masked."""
    before, after = map(lines_of, shown or (old, new))

    def lines(group: Edits) -> Iterator[DiffLine]:
        for tag, start, end, new_start, new_end in group:
            if tag == "equal":
                for at, to in zip(range(start, end), range(new_start, new_end), strict=True):
                    # A line may be secret in only one of the versions.
                    yield DiffLine(" ", at, to, before[at] if MASK in before[at] else after[to])
            else:
                yield from (DiffLine("-", at, new_start, before[at]) for at in range(start, end))
                yield from (DiffLine("+", end, to, after[to]) for to in range(new_start, new_end))

    return [list(lines(group)) for group in _edits(old, new, context)]


def _edits(old: str | None, new: str | None, context: int) -> list[Edits]:
    """The cost grows with lines times changes, and a preview asks thrice: for itself and for its patch."""
    before = lines_of(old)

    def compare() -> list[Edits]:
        return list(SequenceMatcher(None, before, lines_of(new)).get_grouped_opcodes(context))

    if len(before) < _MANY_LINES:
        return compare()
    return cached(sha256(json.dumps([old, new, context]).encode()).hexdigest(), compare, _KEPT_SECONDS)


class FileChange(Struct, frozen=True):
    name: str
    verb: str
    """Added, removed or changed."""
    reconstructed: bool
    hunks: list[Hunk]
    cut: bool
    """Some or all of the file's hunks are left out."""


class SettingChange(Struct, frozen=True):
    name: str
    old: str | None
    new: str | None
    """Either is None if the setting is absent."""


class Difference:
    def __init__(self, old: Version, new: Version, *, revealed: bool = False) -> None:
        self.old, self.new, self.revealed = old, new, revealed

    def __bool__(self) -> bool:
        return bool(self.names or self.parameters or self.settings)

    @cached_property
    def names(self) -> list[str]:
        """The names of the files that differ."""
        old, new = self.old, self.new
        return [
            name
            for name in sorted(old.files | new.files)
            if old.files.get(name) != new.files.get(name) and old.text(name) != new.text(name)
        ]

    def hunks_of(self, name: str, *, revealed: bool, context: int = CONTEXT) -> list[Hunk]:
        shown = None if revealed else (self.old.masked(name), self.new.masked(name))
        return hunks(self.old.text(name), self.new.text(name), shown, context)

    @cached_property
    def files(self) -> list[FileChange]:
        """Where a stack begins with many files, they are only named."""
        changes, room = [], MAX_LINES if self.old.files or len(self.names) <= FEW_FILES else 0
        for name in self.names:
            shown, cut = [], room <= 0
            for hunk in self.hunks_of(name, revealed=self.revealed) if room > 0 else ():
                if room > 0:
                    shown.append(hunk[:room])
                room -= len(hunk)
                cut = room < 0
            existed, remains = name in self.old.files, name in self.new.files
            verb = "changed" if existed and remains else "added" if remains else "removed"
            reconstructed = self.old.is_flattened(name) or self.new.is_flattened(name)
            changes.append(FileChange(name, verb, reconstructed, shown, cut))
        return changes

    @cached_property
    def parameters(self) -> list[SettingChange]:
        old, new = self.old.blueprint.parameters, self.new.blueprint.parameters

        def shown(name: str, value: Value) -> str | None:
            if value is None:
                return None
            hidden = any(version.hides(name, value) for version in (self.old, self.new) if version.files)
            return MASK if hidden and not self.revealed else format_value(value)

        return [
            SettingChange(name, shown(name, old.get(name)), shown(name, new.get(name)))
            for name in {**old, **new}
            if format_value(old.get(name)) != format_value(new.get(name))
        ]

    @cached_property
    def settings(self) -> list[SettingChange]:
        old, new = (
            {
                "Root template": blueprint.template,
                "Environments": ", ".join(blueprint.environments),
                "Strict": "on" * blueprint.strict,
            }
            for blueprint in (self.old.blueprint, self.new.blueprint)
        )
        return [
            SettingChange(name, old[name] or None, new[name] or None)
            for name in old
            if old[name] != new[name]
        ]

    @cached_property
    def masks_something(self) -> bool:
        texts = [line.text for file in self.files for hunk in file.hunks for line in hunk]
        texts += (text or "" for change in self.parameters for text in (change.old, change.new))
        return any(MASK in text for text in texts)
