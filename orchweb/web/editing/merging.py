"""Joins two people's changes to a stack. Each is kept, moved or marked as a conflict, and never dropped."""

from collections import Counter
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from functools import cached_property
from posixpath import basename

from django.conf import settings

from orchweb.hot.collect import collect
from orchweb.hot.values import Value
from orchweb.web.editing.differences import Difference, lines_of
from orchweb.web.editing.line_merging import marked_as_dropped, merge
from orchweb.web.editing.versions import Version

_ALIKE = 0.5
"""The share of its lines that a file has to keep to count as renamed, as in git."""


def _used(version: Version) -> set[str]:
    def read(name: str) -> bytes | None:
        return version.files[name].encode(errors="replace") if name in version.files else None

    blueprint = version.blueprint
    top = blueprint.template, blueprint.environments
    return set(collect(read, *top, settings.LIMITS, relative=blueprint.relative).files)


def _best(names: Iterable[str], score: Callable[[str], tuple[float, bool]]) -> str | None:
    """None if no name is alike enough, or if two are equally so."""
    scored = sorted(((score(name), name) for name in names), reverse=True)
    if scored and scored[0][0][0] >= _ALIKE and (len(scored) == 1 or scored[0][0] > scored[1][0]):
        return scored[0][1]
    return None


class _Side:
    """What one person made of the ancestor."""

    def __init__(self, ancestor: Version, version: Version) -> None:
        self._ancestor, self.version = ancestor, version
        self.changed = set(Difference(ancestor, version).names)
        self._removed = ancestor.files.keys() - version.files.keys()

    def drops(self, name: str) -> bool:
        return name in self._removed or name in self._unused

    @cached_property
    def _unused(self) -> set[str]:
        """Files that nothing refers to any more, as after a PATCH. To find them parses both versions."""
        old, new = self._ancestor, self.version
        tops = [{version.blueprint.template, *version.blueprint.environments} for version in (old, new)]
        lost = "".join(
            line
            for name in self.changed
            for line in Counter(lines_of(old.text(name))) - Counter(lines_of(new.text(name)))
        )
        if tops[0] <= tops[1] and not any(basename(name) in lost for name in old.files):
            return set()
        return _used(old) - _used(new)

    def new_name_of(self, name: str) -> str | None:
        """A file and its successor must each be the other's best match."""
        if name == self._ancestor.blueprint.template:
            return None if name == self.version.blueprint.template else self.version.blueprint.template
        if not self.drops(name):
            return None
        added = self.version.files.keys() - self._ancestor.files.keys()
        successor = _best(added, lambda new: self._likeness(name, new))
        rivals = self._removed if name in self._removed else self._removed | self._unused
        if successor and _best(rivals, lambda old: self._likeness(old, successor)) == name:
            return successor
        return None

    def _likeness(self, old: str, new: str) -> tuple[float, bool]:
        lines = SequenceMatcher(None, lines_of(self._ancestor.text(old)), lines_of(self.version.text(new)))
        return lines.quick_ratio(), basename(old) == basename(new)


class Merge:
    """The `files`, `parameters` and `environments` of both sides, and `remarks` on what no conflict shows."""

    def __init__(self, ancestor: Version, mine: Version, theirs: Version) -> None:
        self._ancestor = ancestor
        self._mine, self._theirs = _Side(ancestor, mine), _Side(ancestor, theirs)
        self.remarks: list[str] = []
        self.files = self._files()
        self.parameters = self._parameters()
        self.environments = self._environments()

    def _files(self) -> dict[str, str]:
        mine, theirs = self._mine, self._theirs
        files: dict[str, str | None] = dict(theirs.version.files)
        for name in mine.changed:
            text, others = mine.version.text(name), theirs.version.text(name)
            if name in theirs.changed and text is not None and others is not None:
                text = merge(self._ancestor.text(name) or "", text, others)
            files[name] = text
        for editor, other in ((mine, theirs), (theirs, mine)):
            for name in sorted(editor.changed & self._ancestor.files.keys() & editor.version.files.keys()):
                if editor.version.text(name) != other.version.text(name) and other.drops(name):
                    files |= self._rescued(name, editor, other)
        return {name: text for name, text in files.items() if text is not None}

    def _rescued(self, name: str, editor: _Side, dropper: _Side) -> dict[str, str | None]:
        """What becomes of an edit to a file that the other side renamed, removed or stopped using."""
        edited, by_me = editor.version.text(name) or "", dropper is self._mine
        remains, successor = name in dropper.version.files, dropper.new_name_of(name)
        if successor and successor not in editor.version.files:
            renamed = dropper.version.text(successor) or ""
            sides = (renamed, edited) if by_me else (edited, renamed)
            whose = "The other" if by_me else "Your"
            self.remarks.append(f"{whose} edit of {name} is now in {successor}, which took its place.")
            moved = merge(self._ancestor.text(name) or "", *sides)
            return {successor: moved} if remains else {successor: moved, name: None}
        if (
            remains and by_me
        ):  # A draft may only seem not to use a file, while a template of it is half typed.
            return {}
        return {name: marked_as_dropped(edited, by_me=by_me)}

    def _parameters(self) -> dict[str, Value]:
        old = self._ancestor.blueprint.parameters
        mine, theirs = (side.version.blueprint.parameters for side in (self._mine, self._theirs))
        merged = dict(theirs)
        for name in {**old, **mine}:
            if (value := mine.get(name)) != old.get(name):
                merged[name] = value
                if theirs.get(name) not in (old.get(name), value):
                    self.remarks.append(
                        f"You both changed the parameter {name}. Your draft keeps your value."
                    )
        return {name: value for name, value in merged.items() if value is not None}

    def _environments(self) -> list[str]:
        """Later ones win, so one that was renamed keeps its place."""
        old = list(self._ancestor.blueprint.environments)
        mine, theirs = (list(side.version.blueprint.environments) for side in (self._mine, self._theirs))
        if mine == old:
            return theirs
        renamed = {name: self._theirs.new_name_of(name) or name for name in old}
        old, mine = ([renamed.get(name, name) for name in names] for names in (old, mine))
        merged = [name for name in dict.fromkeys(mine) if name in theirs or name not in old]
        for position, name in enumerate(theirs):
            if name not in old and name not in merged:
                later = (merged.index(other) for other in theirs[position + 1 :] if other in merged)
                merged.insert(next(later, len(merged)), name)
        return merged
