"""Applies the certain fixes. Each is tried in memory first, and is kept only if it brings no new error."""

import codecs
import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec import Struct

from orchweb.authoring.fixes import Fix, edited, fixes_of
from orchweb.authoring.project import LocalProject
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic, Severity

MAX_FOLLOW_UPS = 8
"""How often a fix may uncover further mistakes that have fixes, as that of a type does for its properties."""


class WriteError(Exception):
    """The text says which file could not be written, and why."""


class _Candidate(Struct, frozen=True):
    fix: Fix
    diagnostic: Diagnostic


class _Trial(Struct, frozen=True):
    fixes: list[Fix]
    diagnostics: list[Diagnostic]
    """With the fixes made."""
    spoilt: set[tuple[object, object]]
    """The file and line of each new error, and of each mistake that a fix has not ended."""


class Fixer:
    """`check` validates the project as it is at that moment. Only files that `may_edit` accepts change."""

    def __init__(
        self, project: LocalProject, check: Callable[[], list[Diagnostic]], may_edit: Callable[[str], bool]
    ) -> None:
        self._project, self._check, self._may_edit = project, check, may_edit
        self._originals: dict[str, bytes] = {}
        self._texts: dict[str, str] = {}

    def run(self) -> list[Fix]:
        """Raises `WriteError`."""
        found, made, refused = self._check(), list[Fix](), set[tuple[object, ...]]()
        size: int | None = None
        while batch := [each for each in self._candidates(found) if _identity(each.fix) not in refused][
            :size
        ]:
            before = dict(self._texts)
            attempt = self._attempt(batch, found)
            if not attempt.spoilt:
                found, size = attempt.diagnostics, size and 2 * size
                made += attempt.fixes
                continue
            self._set_texts({name: before.get(name, self._original_text(name)) for name in self._texts})
            fixes = [candidate.fix for candidate in batch]
            guilty = [fix for fix in fixes if len(fixes) == 1 or (fix.file, fix.edit.line) in attempt.spoilt]
            refused.update(map(_identity, guilty))
            size = size if guilty else len(batch) // 2  # A new error elsewhere could be any fix's.
        for name in self._texts:
            self._write(name)
        return sorted(made, key=lambda fix: (fix.file, fix.edit))

    def _candidates(self, diagnostics: Iterable[Diagnostic]) -> list[_Candidate]:
        """Two roots may want different words in one place, and then neither is certain."""
        places: dict[tuple[str, int, int], list[_Candidate]] = {}
        for diagnostic in diagnostics:
            if diagnostic.extras.correction and diagnostic.file and self._may_edit(diagnostic.file):
                for fix in fixes_of(diagnostic, self._project.document(diagnostic.file)):
                    place = self._project.real_path(fix.file), fix.edit.line, fix.edit.column
                    places.setdefault(place, []).append(_Candidate(fix, diagnostic))
        return [
            first
            for first, *others in places.values()
            if first.fix.certain
            and all(other.fix.certain and other.fix.edit == first.fix.edit for other in others)
        ]

    def _attempt(self, batch: Sequence[_Candidate], before: list[Diagnostic]) -> _Trial:
        known, made, found = Counter(map(_sameness, before)), list[Fix](), before
        cured = Counter(_sameness(candidate.diagnostic) for candidate in batch)
        for _ in range(MAX_FOLLOW_UPS):
            self._apply([candidate.fix for candidate in batch])
            made += (candidate.fix for candidate in batch)
            found = self._check()
            if not (batch := self._candidates(each for each in found if _sameness(each) not in known)):
                break
        left = Counter(_sameness(each) for each in found if _is_mistake(each) or _sameness(each) in cured)
        return _Trial(made, found, {(file, line) for _, file, line, _ in left - (known - cured)})

    def _apply(self, fixes: Iterable[Fix]) -> None:
        by_file: dict[str, list[Fix]] = {}
        for fix in fixes:
            name = self._project.aliases(fix.file)[0]
            by_file.setdefault(name, []).append(fix)
            self._originals.setdefault(name, self._project.read(name) or b"")
        self._set_texts(
            {
                name: edited(self._texts.get(name) or self._original_text(name), (fix.edit for fix in own))
                for name, own in by_file.items()
            }
        )

    def _set_texts(self, texts: Mapping[str, str]) -> None:
        self._texts |= texts
        for name, text in texts.items():
            for path in map(self._project.path, self._project.aliases(name)):
                self._project.disk.unsaved[path] = text
                self._project.changed(path)

    def _original_text(self, name: str) -> str:
        return self._originals[name].decode(_codec(self._originals[name]))

    def _write(self, name: str) -> None:
        """In place, so that links, the owner and the mode stay as they are."""
        original, path = self._originals[name], self._project.path(name)
        if (content := self._texts[name].encode(_codec(original))) == original:
            return
        try:
            with path.open("r+b") as file:
                if file.read() != original:
                    raise WriteError(f"{path} has changed meanwhile, and was left as it is.")
                file.seek(0)
                file.write(content)
                file.truncate()
        except OSError as error:
            raise WriteError(f"Cannot write {path}: {error.strerror}.") from error


def _codec(content: bytes) -> str:
    """One that takes a byte order mark for a character, and so writes it back as it was."""
    encoding = json.detect_encoding(content).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        return f"{encoding}-{'le' if content.startswith(codecs.BOM_UTF16_LE) else 'be'}"
    return encoding


def _is_mistake(diagnostic: Diagnostic) -> bool:
    """In an output, or in a branch that is not taken, an error is told as a warning."""
    return diagnostic.is_error or codes.CATALOGUE[diagnostic.code].severity is Severity.ERROR


def _identity(fix: Fix) -> tuple[object, ...]:
    """An edit moves the rest of its line, and no other line."""
    return fix.file, fix.edit.line, fix.title


def _sameness(diagnostic: Diagnostic) -> tuple[object, ...]:
    return diagnostic.code, diagnostic.file, diagnostic.line, diagnostic.message
