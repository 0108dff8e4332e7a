"""The files of one request. Nothing outside them is ever read or fetched."""

import posixpath
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import unquote, urljoin

from msgspec import Struct

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Document
from orchweb.hot.diagnostics.spelling import nearest
from orchweb.hot.environment.registry import is_template_name
from orchweb.hot.limits import Limits
from orchweb.hot.loading.loader import load
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import StatsCache, Value

if TYPE_CHECKING:  # A client only gathers files, which takes neither the reader nor the functions.
    from orchweb.hot.template.reader import Template

_MARK = "heat_template_version"
_VERSION_KEY = re.compile(f"^[\ufeff\"']?{_MARK}", re.MULTILINE)
_DRIVE = re.compile(r"[A-Za-z]:[/\\]")
_HOW_TO_FETCH = (
    "A URL is fetched only if its host is in ORCHWEB_TEMPLATE_HOSTS, and answers in time. "
    "Otherwise send the file itself."
)
OPERATOR = "/operator/"
"""In the names of the operator's files, this stands for the parent of their environment folder."""
OPERATOR_DISK = f"{OPERATOR}(disk)/"
"""And this for the root of the disk, in the names of those that they refer to by an absolute path."""


def is_remote(name: str) -> bool:
    return "://" in name and not name.startswith("file:")


def join(origin: str, reference: str) -> str:
    """The name of the file that `reference` means, when it is written in the file called `origin`."""
    if origin.startswith(OPERATOR) and reference.startswith(("/", "file:///")):
        path = reference if reference.startswith("/") else unquote(reference.removeprefix("file://"))
        return OPERATOR_DISK + posixpath.normpath(path).lstrip("/")
    if "://" in reference or (_DRIVE.match(reference) and "://" not in origin):
        return reference
    if "://" in origin:
        with suppress(ValueError):
            return urljoin(origin, reference)
    return posixpath.normpath(posixpath.join(posixpath.dirname(origin.replace("\\", "/")), reference))


def _size_of(text: str) -> int:
    """Files are measured before the loader has refused those that are not text."""
    return len(text.encode(errors="replace"))


class _Parsed(Struct):
    text: str
    loaded: tuple[Document, list[Problem]] | ProblemError
    template: "Template | None" = None


class ParsedFiles(dict[str, _Parsed]):
    """The latest text of each file, parsed. Bundles that are read in the same way can share one."""


class Bundle:
    """Parses each file at most once.

    If `relative`, references are relative to the file that makes them. Otherwise they are first
    tried as keys, which is how Heat takes them.
    """

    def __init__(
        self,
        files: Mapping[str, str],
        limits: Limits,
        *,
        relative: bool = True,
        shared: ParsedFiles | None = None,
    ) -> None:
        self.files, self.limits, self._relative = files, limits, relative
        self._parsed, self.shared = ParsedFiles(), ParsedFiles() if shared is None else shared
        self._templates: dict[str, Template] = {}
        self.answers: dict[bytes, dict[str, Value]] = {}
        self.stats = StatsCache()

    def name_of(self, reference: str, origin: str) -> str:
        return reference if not self._relative and reference in self.files else join(origin, reference)

    def find(self, reference: str, origin: str) -> str:
        name = self.name_of(reference, origin)
        if name in self.files:
            return name
        near = None if is_remote(name) else nearest(name, self.files, cutoff=0.85)
        hint = _HOW_TO_FETCH if is_remote(name) else near and f"Did you mean {near}?"
        raise ProblemError(codes.MISSING_FILE("There is no file {name}.", name=name, hint=hint))

    def read(self, reference: str, origin: str) -> str:
        text = self.files[self.find(reference, origin)]
        if _size_of(text) > self.limits.file_bytes:
            raise ProblemError(self.limits.exceeded("file_bytes", "The size of the file in bytes"))
        return text

    def document(self, name: str) -> tuple[Document, list[Problem]]:
        """A parsed file and the warnings about it, or `ProblemError`."""
        if name not in self._parsed:
            known, text = self.shared.get(name), self.files[name]
            parsed = known if known and known.text == text else _Parsed(text, self._load(name, text))
            self._parsed[name] = self.shared[name] = parsed
        if isinstance(loaded := self._parsed[name].loaded, ProblemError):
            raise ProblemError(*loaded.problems)
        return loaded

    def _load(self, name: str, text: str) -> tuple[Document, list[Problem]] | ProblemError:
        if self._relative and _VERSION_KEY.search(text):
            # Originals are read as Heat's client reads them, and it trims a template. So a block of
            # text that ends the file has no final newline.
            text = text.rstrip()
        try:
            return load(name, text, self.limits)
        except ProblemError as error:
            return error

    def parsed(self, name: str) -> Document | None:
        """None if there is no such file, or it cannot be parsed."""
        with suppress(ProblemError):
            return self.document(name)[0] if name in self.files else None
        return None

    def template(self, name: str) -> "Template":
        if name not in self._templates:
            from orchweb.hot.template.reader import read_template

            loaded, parsed = self.document(name), self._parsed[name]
            self._templates[name] = parsed.template = parsed.template or read_template(*loaded)
        return self._templates[name]

    @cached_property
    def size(self) -> int:
        return sum(map(_size_of, self.files.values()))

    @property
    def is_too_large(self) -> bool:
        return self.size > self.limits.bundle_bytes

    @property
    def templates(self) -> Mapping[str, "Template"]:
        """The templates that have been read so far."""
        return self._templates

    @property
    def template_names(self) -> list[str]:
        """Every file that may be a template, whether a stack uses it or not."""
        return [name for name, text in self.files.items() if is_template_name(name) or _MARK in text]

    @cached_property
    def offered_keys(self) -> Collection[tuple[str, str]]:
        from orchweb.hot.template.offered_keys import offered_keys

        documents = filter(None, map(self.parsed, self.template_names))
        return {key for document in documents for key in document.scanned(offered_keys, document.data)}

    @cached_property
    def declared_types(self) -> dict[str, str]:
        """The type of each parameter of each template here. One that was read first has the last word."""
        types: dict[str, str] = {}
        for name in [*self.template_names, *reversed(self._templates)]:
            with suppress(ProblemError):
                parameters = self.template(name).parameters.values()
                types |= {parameter.name: parameter.type for parameter in parameters if parameter.type}
        return types
