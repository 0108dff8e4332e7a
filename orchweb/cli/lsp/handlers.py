"""Answers an editor's requests."""

import asyncio
import dataclasses
import logging
import sys
from functools import partial

from lsprotocol import types
from msgspec.structs import replace
from pygls.exceptions import JsonRpcException

from orchweb.authoring.assist import navigation, rename
from orchweb.authoring.assist.completion import complete
from orchweb.authoring.assist.forms import NameKind
from orchweb.authoring.assist.hover import Hovering
from orchweb.authoring.assist.library import Library
from orchweb.authoring.assist.text import Extent, Lines
from orchweb.cli.lsp.server import TemplateServer, path_of_uri
from orchweb.cli.lsp.translation import Places, completion_items, hover_content
from orchweb.cli.lsp.workspace import OpenProject, patiently
from orchweb.hot.limits import Limits


def _opened(ls: TemplateServer, params: types.DidOpenTextDocumentParams) -> None:
    ls.edit(params.text_document.uri, params.text_document.version, params.text_document.text)


def _changed(ls: TemplateServer, params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    ls.edit(uri, params.text_document.version, ls.workspace.get_text_document(uri).source)


def _closed(ls: TemplateServer, params: types.DidCloseTextDocumentParams) -> None:
    ls.files.edit(path_of_uri(params.text_document.uri), None)


def _changed_on_disk(ls: TemplateServer, params: types.DidChangeWatchedFilesParams) -> None:
    ls.files.look_at_disk()


async def _completion(ls: TemplateServer, params: types.CompletionParams) -> types.CompletionList:
    asked = await ls.asked(params.text_document.uri, params.position)
    lines = Lines(asked.library.text(asked.file) or "")
    found = complete(*asked.place)
    if params.context and params.context.trigger_kind == types.CompletionTriggerKind.TriggerCharacter:
        found = replace(found, items=[item for item in found.items if item.is_name])
    where = replace(asked.places, lines_of=lambda name: lines).range(found.extent)
    has_snippets = bool(ls.can("text_document.completion.completion_item.snippet_support"))
    return types.CompletionList(False, completion_items(found, where, has_snippets=has_snippets))


async def _hover(ls: TemplateServer, params: types.HoverParams) -> types.Hover | None:
    edits, asked = ls.files.edits, await ls.asked(params.text_document.uri, params.position)
    hovering = Hovering(*asked.place)
    is_checked = hovering.wants_values and await patiently(asked.project.is_checked)
    is_current = is_checked and ls.files.edits == edits
    if (hover := hovering.answer(asked.project.checked.validations if is_current else ())) is None:
        return None
    formats = ls.can("text_document.hover.content_format")
    has_markdown = isinstance(formats, list | tuple) and types.MarkupKind.Markdown in formats
    return types.Hover(hover_content(hover, has_markdown=has_markdown), asked.places.range(hover.extent))


async def _definition(ls: TemplateServer, params: types.DefinitionParams) -> list[types.Location]:
    asked = await ls.asked(params.text_document.uri, params.position)
    return list(map(asked.places.location, navigation.definitions(*asked.place)))


async def _references(ls: TemplateServer, params: types.ReferenceParams) -> list[types.Location]:
    asked = await ls.asked(params.text_document.uri, params.position)
    with_declarations = params.context.include_declaration
    found = await asyncio.to_thread(navigation.references, *asked.place, with_declarations=with_declarations)
    return list(map(asked.places.location, found))


async def _outline(
    ls: TemplateServer, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    asked = await ls.asked(params.text_document.uri)
    symbols = list(map(asked.places.symbol, navigation.outline(asked.library, asked.file)))
    if ls.can("text_document.document_symbol.hierarchical_document_symbol_support"):
        return symbols
    return [
        types.SymbolInformation(
            types.Location(params.text_document.uri, symbol.range),
            symbol.name,
            symbol.kind,
            container_name=None if symbol is section else section.name,
        )
        for section in symbols
        for symbol in (section, *(section.children or ()))
    ]


class _RefusalError(JsonRpcException):
    CODE = types.LSPErrorCodes.RequestFailed.value


def _is_no_refusal(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], _RefusalError))


async def _prepare_rename(ls: TemplateServer, params: types.PrepareRenameParams) -> types.Range:
    asked = await ls.asked(params.text_document.uri, params.position)
    try:
        return asked.places.range(rename.renameable(*asked.place).extent)
    except rename.RenameError as error:
        raise _RefusalError(str(error)) from None


async def _rename(ls: TemplateServer, params: types.RenameParams) -> types.WorkspaceEdit:
    texts = ls.files.texts
    asked = await ls.asked(params.text_document.uri, params.position)
    project, new = asked.project, params.new_name
    library = await ls.files.in_turn(partial(project.watched.whole_library, project.texts))
    # An edit may reach any open file.
    library = dataclasses.replace(library, read=project.watched.library(texts).read)
    ls.files.look_at_disk()  # What has just been read from there is yet to be checked.
    try:
        renaming = await asyncio.to_thread(rename.rename, library, asked.file, asked.offset, new)
    except rename.RenameError as error:
        raise _RefusalError(str(error)) from None
    if ls.files.texts != texts:
        raise _RefusalError("A file was edited meanwhile. Try again.")
    _refuse_if_used_elsewhere(ls, project, library, renaming)
    if renaming.kind is NameKind.RESOURCE and renaming.extents:
        ls.tell(
            f"In a stack that is deployed, {renaming.old} would be deleted and {new} created. "
            "To keep it, give orchweb deploy its two addresses: --move OLD=NEW."
        )
    return _workspace_edit(ls, project, ls.places(project, library), [(at, new) for at in renaming.extents])


def _refuse_if_used_elsewhere(
    ls: TemplateServer, project: OpenProject, library: Library, renaming: rename.Renaming
) -> None:
    """A rename sees one project, and the editor may have shown the server another."""
    seen, edited = set(navigation.files_of(library)), {extent.file for extent in renaming.extents}
    for other in (other for other in ls.files.projects.values() if other is not project):
        theirs = other.watched.library(other.texts)
        roots = (theirs.roots_of(other.watched.name(project.watched.project.path(name))) for name in edited)
        for name in sorted({name for found in roots for root in found for name in root.files}):
            path = other.watched.project.path(name)
            if project.watched.name(path) not in seen and renaming.old in (theirs.text(name) or ""):
                raise _RefusalError(
                    f"{renaming.old} was not renamed, because {path} may use it, from outside "
                    f"{project.watched.project.folder}. Open a folder that holds both."
                )


def _workspace_edit(
    ls: TemplateServer, project: OpenProject, places: Places, edits: list[tuple[Extent, str]]
) -> types.WorkspaceEdit:
    by_file: dict[str, list[types.TextEdit]] = {}
    for extent, text in edits:
        by_file.setdefault(extent.file, []).append(types.TextEdit(places.range(extent), text))
    if ls.can("workspace.workspace_edit.document_changes"):
        changes = [
            types.TextDocumentEdit(ls.document_of(project, file), own) for file, own in by_file.items()
        ]
        return types.WorkspaceEdit(document_changes=changes)
    return types.WorkspaceEdit({places.uri_of(file): own for file, own in by_file.items()})


async def _quick_fixes(ls: TemplateServer, params: types.CodeActionParams) -> list[types.CodeAction]:
    project = ls.files.project_of(path := path_of_uri(params.text_document.uri))
    texts, kind = project.texts, types.CodeActionKind.QuickFix
    if kind not in (params.context.only or [kind]) or not await patiently(project.is_checked):
        return []
    places, actions = ls.places(project), dict[tuple[Extent, str], types.CodeAction]()
    for found, fix in project.checked.fixes.get(project.watched.name(path), ()):
        diagnostic = places.diagnostic(found)
        lines = (diagnostic.range.start.line, places.range(fix.extent).start.line)
        if project.texts == texts and any(
            params.range.start.line <= at <= params.range.end.line for at in lines
        ):
            edit = _workspace_edit(ls, project, places, [(fix.extent, fix.text)])
            actions[fix.extent, fix.text] = types.CodeAction(
                fix.title, kind, [diagnostic], fix.is_certain, edit=edit
            )
    return list(actions.values())


def new_server(limits: Limits) -> TemplateServer:
    server = TemplateServer(limits)
    for method, handler, options in (
        (types.TEXT_DOCUMENT_DID_OPEN, _opened, None),
        (types.TEXT_DOCUMENT_DID_CHANGE, _changed, None),
        (types.TEXT_DOCUMENT_DID_CLOSE, _closed, None),
        (types.WORKSPACE_DID_CHANGE_WATCHED_FILES, _changed_on_disk, None),
        (types.TEXT_DOCUMENT_COMPLETION, _completion, types.CompletionOptions([" ", "[", "."])),
        (types.TEXT_DOCUMENT_HOVER, _hover, None),
        (types.TEXT_DOCUMENT_DEFINITION, _definition, None),
        (types.TEXT_DOCUMENT_REFERENCES, _references, None),
        (types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, _outline, None),
        (types.TEXT_DOCUMENT_PREPARE_RENAME, _prepare_rename, None),
        (types.TEXT_DOCUMENT_RENAME, _rename, None),
        (
            types.TEXT_DOCUMENT_CODE_ACTION,
            _quick_fixes,
            types.CodeActionOptions([types.CodeActionKind.QuickFix]),
        ),
    ):
        server.feature(method, options)(handler)
    return server


def serve(limits: Limits) -> None:
    # A request waits this long for the checking thread, at each read and write.
    sys.setswitchinterval(0.0005)
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_no_refusal)
    server = new_server(limits)
    try:
        server.start_io()
    finally:
        server.files.stop()
