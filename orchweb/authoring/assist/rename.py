"""Renames a parameter, a resource, an output or a condition: everywhere that it is meant, or not at all."""

import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from typing import NoReturn

from msgspec import Struct

from orchweb.authoring.assist.declarations import SECTION_KINDS
from orchweb.authoring.assist.forms import Candidate, NameKind, Symbol, named
from orchweb.authoring.assist.library import FileKind, Library
from orchweb.authoring.assist.navigation import files_of, words_like
from orchweb.authoring.assist.text import Extent
from orchweb.authoring.assist.words import FileWords, Word
from orchweb.authoring.fixes import is_plain
from orchweb.authoring.project_file import PROJECT_FILE
from orchweb.hot.functions import FUNCTIONS
from orchweb.hot.template.reader import MAX_NAME_LENGTH

_RIVALS = {"parameters": "resources", "resources": "parameters"}
"""A parameter and a resource cannot have the same name."""


class RenameError(Exception):
    """The text is for the person who asked."""


class Renaming(Struct, frozen=True):
    kind: NameKind
    old: str
    extents: list[Extent]
    """Each is to hold the new name."""


def renameable(library: Library, file: str, offset: int) -> Word:
    word = FileWords(library, file).at(offset)
    if word is None or not word.symbols or not all(map(_is_declaration, word.symbols)):
        raise RenameError("Only a parameter, a resource, an output or a condition can be renamed.")
    if word.text.startswith("OS::"):
        raise RenameError(f"The name {word.text} has a meaning of its own to Heat.")
    return word


def rename(library: Library, file: str, offset: int, new: str) -> Renaming:
    library = library.thoroughly()
    word = renameable(library, file, offset)
    kind = SECTION_KINDS[str(word.symbols[0].path[0])]
    if new == word.text:
        return Renaming(kind, new, [])
    if not is_plain(new) or any(mark in new for mark in "./:") or len(new) > MAX_NAME_LENGTH:
        raise RenameError("Use letters, digits, _ and -, in a name that YAML reads as text.")
    if new in FUNCTIONS:
        raise RenameError(f"{new} is a function, so a map with only that key would be taken for a call.")
    return Renaming(kind, word.text, _Search(library, word, new).run())


def _is_declaration(symbol: Symbol) -> bool:
    return len(symbol.path) == 2 and symbol.path[0] in SECTION_KINDS


class _Search:
    def __init__(self, library: Library, word: Word, new: str) -> None:
        self._library, self._old, self._new = library, word.text, new
        self._symbols = set(word.symbols)
        self._also = [word.extent.file, *(symbol.file for symbol in word.symbols)]
        self._namesakes = list(words_like(library, self._old, self._also))

    def run(self) -> list[Extent]:
        words = self._linked()
        extents = {word.extent for word in words}
        declaring = {symbol.file for symbol in self._symbols}
        adrift = self._library.adrift
        roots = [root for root in self._library.roots if declaring & (adrift | set(root.files))]
        self._parents = {name for root in roots if declaring - {root.template} for name in root.files}
        self._parents |= adrift if self._parents or declaring & adrift else set()
        related = {
            *declaring,
            *self._parents,
            *(extent.file for extent in extents),
            *(name for root in roots for name in root.files),
        }
        whole_word = re.compile(rf"(?<!\w){re.escape(self._old)}(?!\w)")
        for file in files_of(self._library, self._also):
            if file in related or whole_word.search(self._library.text(file) or ""):
                self._check_file(file, file in related)
        for word in words:
            self._check_use(word)
        for word in self._namesakes:
            self._check_namesake(word, extents)
        self._check_new_name()
        return sorted(extents)

    def _linked(self) -> list[Word]:
        """One word may mean several declarations, as under `parameter_defaults`. Those all go together."""
        while True:
            words = [word for word in self._namesakes if self._symbols.intersection(word.symbols)]
            reached = {symbol for word in words for symbol in word.symbols}
            if reached <= self._symbols:
                return words
            self._symbols |= reached

    def _refuse(self, file: str, offset: int, reason: str) -> NoReturn:
        line = self._library.syntax(file).lines.position(offset)[0] + 1
        raise RenameError(f"{self._old} was not renamed, because of line {line} of {file}: {reason}")

    def _is_ours(self, candidates: Iterable[Candidate]) -> bool:
        return any(self._symbols.intersection(found.symbols) for found in candidates)

    def _may_be_ours(self, candidates: Iterable[Candidate], file: str, kinds: Collection[str]) -> bool:
        """A type that is unknown may stand for any nested template of its root."""
        is_unknown = any(found.kind is NameKind.UNKNOWN for found in candidates)
        is_parent = file in self._parents or (self._parents and self._library.kind(file) is FileKind.TEST)
        return bool(is_unknown and is_parent and any(symbol.path[0] in kinds for symbol in self._symbols))

    def _check_file(self, file: str, is_related: bool) -> None:
        words = FileWords(self._library, file)
        if not words.syntax.is_whole:
            raise RenameError(
                f"{self._old} was not renamed, because {file} is not valid YAML. Mend that first."
            )
        if "." in self._old and self._library.kind(file) is FileKind.TEST:
            raise RenameError(f"{self._old} was not renamed, because its dots are ambiguous in {file}.")
        is_environment = self._library.kind(file) is FileKind.ENVIRONMENT
        for spot in words.syntax.spots() if is_related or is_environment else ():
            element = spot.element
            if element.text is None:
                unspelt = named(words.form(spot).unspelt, self._old)
                passed = ["outputs"] if "get_attr" in spot.path else ["parameters"]
                if self._is_ours(unspelt) or self._may_be_ours(unspelt, file, passed):
                    self._refuse(file, element.start, "the name may be used there without being written out.")
            elif is_environment and spot.value and spot.path[0] == "resource_registry":
                differs = fnmatchcase(self._old, element.text) != fnmatchcase(self._new, element.text)
                if (
                    differs
                    and element.text != self._old
                    and self._is_ours(named(words.form(spot).keys, self._old))
                ):
                    self._refuse(file, element.start, "that pattern matches only one of the two names.")

    def _check_use(self, word: Word) -> None:
        library, file, start = self._library, word.extent.file, word.extent.start
        if not word.spot.element.is_verbatim:
            self._refuse(file, start, "the name is written there with escapes, or as a block of text.")
        if not all(found.symbols and all(map(_is_declaration, found.symbols)) for found in word.meanings):
            self._refuse(
                file, start, "the name may also belong to a type that is no template of this project."
            )
        if any(found.kind not in (NameKind.UNKNOWN, NameKind.KEY) for found in named(word.offer, self._new)):
            self._refuse(file, start, f"{self._new} has a meaning there already.")
        if library.kind(file) in (FileKind.ENVIRONMENT, FileKind.TEST) and not library.is_named(file):
            declaring = {symbol.file for symbol in word.symbols}
            if len(declaring) > 1 and not any(declaring <= set(root.files) for root in library.roots):
                self._refuse(file, start, f"several stacks could be meant. Name its root in {PROJECT_FILE}.")

    def _check_namesake(self, word: Word, extents: set[Extent]) -> None:
        if self._is_ours(word.meanings):
            return
        if word.extent in extents:
            self._refuse(
                word.extent.file, word.extent.start, "an alias repeats it where it means something else."
            )
        passed = (
            ["parameters"] if word.spot.value and "properties" in word.spot.path else ["outputs", "resources"]
        )
        if self._may_be_ours(word.meanings, word.extent.file, passed):
            self._refuse(
                word.extent.file, word.extent.start, "it is not known which template is meant there."
            )

    def _check_new_name(self) -> None:
        for symbol in self._symbols:
            rivals = self._library.syntax(symbol.file).root / _RIVALS.get(str(symbol.path[0]), "")
            if self._new in rivals.entries:
                self._refuse(
                    symbol.file, rivals.entries[self._new][0].start, f"the name {self._new} is taken."
                )
        for word in words_like(self._library, self._new, self._also):
            is_setting = self._library.kind(word.extent.file) is FileKind.ENVIRONMENT
            is_twin = word.spot.value and word.spot.parent and self._old in word.spot.parent.element.entries
            if (is_setting or is_twin) and self._is_ours(named(word.offer, self._old)):
                self._refuse(
                    word.extent.file, word.extent.start, f"what is set there for {self._new} would apply."
                )
