"""Puts what the services say into the protocol's terms."""

import re
from collections.abc import Callable, Iterator

from lsprotocol import types
from msgspec import Struct

from orchweb.authoring.assist.completion import Completion, Completions
from orchweb.authoring.assist.findings import underlined
from orchweb.authoring.assist.forms import NameKind
from orchweb.authoring.assist.hover import Hover
from orchweb.authoring.assist.navigation import Heading
from orchweb.authoring.assist.text import Extent, Lines
from orchweb.hot.diagnostics.report import Diagnostic, Severity

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.NOTE: types.DiagnosticSeverity.Information,
}
_ITEM_KINDS = {
    NameKind.KEY: types.CompletionItemKind.Keyword,
    NameKind.VALUE: types.CompletionItemKind.EnumMember,
    NameKind.FUNCTION: types.CompletionItemKind.Function,
    NameKind.TYPE: types.CompletionItemKind.Class,
    NameKind.FILE: types.CompletionItemKind.File,
    NameKind.PROPERTY: types.CompletionItemKind.Property,
    NameKind.PARAMETER: types.CompletionItemKind.Variable,
    NameKind.RESOURCE: types.CompletionItemKind.Struct,
}
_SYMBOL_KINDS = {
    NameKind.PARAMETER: types.SymbolKind.Variable,
    NameKind.RESOURCE: types.SymbolKind.Object,
    NameKind.OUTPUT: types.SymbolKind.Field,
    NameKind.CONDITION: types.SymbolKind.Boolean,
}


class Places(Struct, frozen=True):
    """The files of one project, as the editor names them and counts in them."""

    lines_of: Callable[[str], Lines | None]
    uri_of: Callable[[str], str]
    encoding: str

    def range(self, extent: Extent) -> types.Range:
        lines = self.lines_of(extent.file) or Lines("")
        start, end = (types.Position(*lines.position(at, self.encoding)) for at in (extent.start, extent.end))
        return types.Range(start, end)

    def location(self, extent: Extent) -> types.Location:
        return types.Location(self.uri_of(extent.file), self.range(extent))

    def diagnostic(self, found: Diagnostic) -> types.Diagnostic:
        return types.Diagnostic(
            self.range(underlined(found, self.lines_of(found.file or "") or Lines(""))),
            "\n".join(filter(None, (found.message, found.hint))),
            _SEVERITIES[found.severity],
            found.code,
            source="orchweb",
            related_information=list(self._related(found)) or None,
        )

    def _related(self, found: Diagnostic) -> Iterator[types.DiagnosticRelatedInformation]:
        places = [(place.file, place.line, place.column, place.message) for place in found.related]
        places += [(frame.file, frame.line, 1, f"Reached through {frame.resource}.") for frame in found.trace]
        for file, line, column, message in places:
            if lines := self.lines_of(file):
                start = lines.yaml_offset(line - 1, column - 1)
                location = self.location(Extent(file, start, lines.end_of_line(start)))
                yield types.DiagnosticRelatedInformation(location, message)

    def symbol(self, heading: Heading) -> types.DocumentSymbol:
        name = heading.extent
        return types.DocumentSymbol(
            heading.name,
            _SYMBOL_KINDS.get(heading.kind, types.SymbolKind.Key),
            self.range(Extent(name.file, name.start, heading.end)),
            self.range(name),
            heading.detail or None,
            children=list(map(self.symbol, heading.children)),
        )


def completion_items(
    found: Completions, where: types.Range, *, has_snippets: bool
) -> list[types.CompletionItem]:
    def item(rank: int, completion: Completion) -> types.CompletionItem:
        candidate, is_snippet = completion.candidate, has_snippets and bool(completion.closer)
        text = f"{completion.text}$0\\{completion.closer}" if is_snippet else completion.text
        return types.CompletionItem(
            candidate.name,
            kind=_ITEM_KINDS.get(candidate.kind, types.CompletionItemKind.Field),
            detail=candidate.detail or None,
            documentation="\n\n".join(candidate.about) or None,
            sort_text=f"{rank:05}",
            filter_text=candidate.name,
            text_edit=types.TextEdit(where, text),
            insert_text_format=types.InsertTextFormat.Snippet if is_snippet else None,
        )

    return [item(*numbered) for numbered in enumerate(found.items)]


def hover_content(hover: Hover, *, has_markdown: bool) -> types.MarkupContent:
    """Users' text stays text: it makes no link, image or HTML."""
    code, prose = (_fenced, _escaped) if has_markdown else (str, str)
    values = (part for value in hover.values for part in (prose(f"{value.caption}:"), code(value.text)))
    kind = types.MarkupKind.Markdown if has_markdown else types.MarkupKind.PlainText
    return types.MarkupContent(kind, "\n\n".join([code(hover.title), *map(prose, hover.about), *values]))


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _escaped(text: str) -> str:
    """Some editors show the backslashes, so a paragraph that needs any goes into a fence instead."""
    line = " ".join(text.split())
    return _fenced(text) if re.search(r"[\[\]<>`*\\&~|$@]|://|www\.|(?<!\w)_|^[-+#=]", line) else line
