"""The connection to an editor: its open documents, and the diagnostics that it is sent."""

import math
import os
from functools import reduce
from importlib.metadata import version
from pathlib import Path
from typing import cast
from urllib.parse import quote

from lsprotocol import types
from msgspec import Struct
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from orchweb.authoring.assist.library import Library
from orchweb.authoring.assist.text import Lines
from orchweb.cli.lsp.translation import Places
from orchweb.cli.lsp.workspace import EditorWorkspace, OpenProject, patiently
from orchweb.hot.limits import Limits


class _Asked(Struct, frozen=True):
    """A request, in the services' terms."""

    project: OpenProject
    library: Library
    file: str
    offset: int
    places: Places

    @property
    def place(self) -> tuple[Library, str, int]:
        return self.library, self.file, self.offset


def path_of_uri(uri: str) -> Path:
    """A buffer that has no file gets a folder of its own, which does not exist."""
    path = to_fs_path(uri) or f"/untitled-{quote(uri, safe='')}/untitled.yaml"
    return Path(os.path.abspath(path))  # noqa: PTH100 - As in a bundle, `..` is settled and links are not.


class TemplateServer(LanguageServer):
    def __init__(self, limits: Limits) -> None:
        # pygls applies a partial change by Python's line breaks, which are more than the protocol's.
        super().__init__("orchweb", version("orchweb"), types.TextDocumentSyncKind.Full)
        self.files = EditorWorkspace(limits, self._publish, self._complain)
        self.documents: dict[Path, types.VersionedTextDocumentIdentifier] = {}
        """The editor's own spelling of each open file's URI, and its version."""
        self._by_project: dict[OpenProject, dict[str, types.PublishDiagnosticsParams]] = {}
        self._published: dict[str, types.PublishDiagnosticsParams] = {}

    def can(self, capability: str) -> object:
        steps = capability.split(".")
        return reduce(
            lambda holder, step: getattr(holder, step, None), steps, cast(object, self.client_capabilities)
        )

    def edit(self, uri: str, number: int, text: str) -> None:
        folders = [folder.uri for folder in self.workspace.folders.values()] or [self.workspace.root_uri]
        self.files.folders = [path_of_uri(folder) for folder in folders if folder]
        self.documents[path := path_of_uri(uri)] = types.VersionedTextDocumentIdentifier(number, uri)
        self.files.edit(path, text)

    def document_of(self, project: OpenProject, name: str) -> types.OptionalVersionedTextDocumentIdentifier:
        watched = project.watched
        path = watched.project.path(name)
        for open_path in (*project.texts, *self.files.texts):
            if watched.name(open_path) == watched.name(path):
                document = self.documents[open_path]
                return types.OptionalVersionedTextDocumentIdentifier(document.uri, document.version)
        return types.OptionalVersionedTextDocumentIdentifier(path.as_uri())

    def places(self, project: OpenProject, library: Library | None = None) -> Places:
        """In the texts of a library, or else in those that were last checked."""
        lines_of = (lambda name: library.syntax(name).lines) if library else project.checked.lines.get
        encoding = self.workspace.position_encoding or types.PositionEncodingKind.Utf16
        return Places(lines_of, lambda name: self.document_of(project, name).uri, encoding)

    async def asked(self, uri: str, position: types.Position | None = None) -> _Asked:
        """The position is in the text as it was when the request came, whatever is typed meanwhile."""
        project = self.files.project_of(path := path_of_uri(uri))
        texts = project.texts
        await patiently(project.is_mapped)
        library, file = project.watched.library(texts), project.watched.name(path)
        places, at = self.places(project, library), position or types.Position(0, 0)
        offset = Lines(library.text(file) or "").offset(at.line, at.character, places.encoding)
        return _Asked(project, library, file, offset, places)

    def _publish(self, project: OpenProject) -> None:
        checked, places = project.checked, self.places(project)
        opened = (self.documents[path] for path in project.texts)
        own = {it.uri: types.PublishDiagnosticsParams(it.uri, [], it.version) for it in opened}
        by_file: dict[str, list[types.Diagnostic]] = {}
        for found in (found for found in checked.diagnostics if found.file in checked.lines):
            by_file.setdefault(found.file or "", []).append(places.diagnostic(found))
        for name, diagnostics in by_file.items():
            uri = places.uri_of(name)
            told = own.setdefault(uri, types.PublishDiagnosticsParams(uri, []))
            told.diagnostics = [*told.diagnostics, *diagnostics]
        kept = {other: self._by_project.get(other, {}) for other in self.files.projects.values()}
        self._by_project = kept | {project: own}
        self._send([told for found in self._by_project.values() for told in found.values()])

    def _send(self, everything: list[types.PublishDiagnosticsParams]) -> None:
        """Only what has changed. Projects that share a file each add what they found in its newest text."""
        latest: dict[str, types.PublishDiagnosticsParams] = {}
        for told in sorted(everything, key=lambda told: -math.inf if told.version is None else told.version):
            earlier = latest.get(told.uri)
            kept = earlier.diagnostics if earlier and earlier.version == told.version else []
            places = {(found.code, repr(found.range)) for found in kept}
            added = (found for found in told.diagnostics if (found.code, repr(found.range)) not in places)
            latest[told.uri] = types.PublishDiagnosticsParams(told.uri, [*kept, *added], told.version)
        for uri in self._published.keys() - latest.keys():
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        for uri, told in latest.items():
            if told != self._published.get(uri):
                self.text_document_publish_diagnostics(told)
        self._published = latest

    def tell(self, message: str, message_type: types.MessageType = types.MessageType.Info) -> None:
        self.window_show_message(types.ShowMessageParams(message_type, message))

    def _complain(self, error: Exception) -> None:
        self.tell(f"orchweb could not check the files: {error}", types.MessageType.Error)
