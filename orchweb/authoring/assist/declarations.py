"""The names that templates and resource types declare, with what there is to say of each.

No default of a template is told here. It may be a secret, which only validation can know.
"""

import inspect
import json
import posixpath
import textwrap
from collections.abc import Iterable, Iterator

from orchweb.authoring.assist.forms import Candidate, NameKind, Offer, Symbol, paragraphs
from orchweb.authoring.assist.library import Library, Provider
from orchweb.authoring.assist.syntax import Element, Syntax
from orchweb.hot.diagnostics.spelling import listed
from orchweb.hot.environment.registry import is_template_name
from orchweb.hot.schema import Property
from orchweb.hot.secrets.documents import is_hidden
from orchweb.resources.base import ResourceType
from orchweb.resources.catalogue import find_type, type_names
from orchweb.resources.docs_page import demand_of

SECTION_KINDS = {
    "parameters": NameKind.PARAMETER,
    "resources": NameKind.RESOURCE,
    "outputs": NameKind.OUTPUT,
    "conditions": NameKind.CONDITION,
}


def declared(library: Library, files: Iterable[str], section: str) -> Offer:
    def offer(wanted: str | None) -> Iterator[Candidate]:
        for file in files:
            if wanted is not None and wanted not in (library.text(file) or ""):
                continue
            syntax = library.syntax(file)
            entries = (syntax.root / section).entries
            for name in entries if wanted is None else entries.keys() & {wanted}:
                yield _declaration(syntax, Symbol(file, (section, name)), entries[name][1])

    return offer


def _declaration(syntax: Syntax, symbol: Symbol, fields: Element) -> Candidate:
    section, name = map(str, symbol.path)
    facts, about = [(fields / "type").text], [(fields / "description").text]
    is_required = section == "parameters" and (fields / "default").data is None
    if section == "parameters":
        hidden = is_hidden(fields.data)
        facts += ["no default" if is_required else None, "hidden" if hidden else None]
        about += (
            textwrap.shorten(syntax.text[key.start : value.end], 300)
            for constraint in (fields / "constraints").items or ()
            for key, value in constraint.pairs or ()
            if not hidden and key.text != "description"
        )
    detail = ", ".join(filter(None, facts))
    return Candidate(name, SECTION_KINDS[section], detail, paragraphs(*about), (symbol,), is_required)


def property_candidate(name: str, expected: Property, *, is_top: bool) -> Candidate:
    facts = list(map(demand_of, expected.constraints))
    if expected.default not in (None, "", [], {}):
        facts.append(f"Default: {json.dumps(expected.default)}.")
    if is_top:
        facts.append(
            "A change is made in place." if expected.updatable else "A change replaces the resource."
        )
    detail = f"{expected.type}, required" if expected.required else expected.type
    about = plain(expected.description, " ".join(filter(None, facts)))
    return Candidate(name, NameKind.PROPERTY, detail, about, is_required=expected.required)


def plain(*texts: str | None) -> tuple[str, ...]:
    """For the descriptions of types, which are written for docs/types.md."""
    return paragraphs(*(text and " ".join(text.replace("`", "").split()) for text in texts))


def types(library: Library, origin: str, resource: str = "") -> Offer:
    """Built-in types, the names in registries, and templates by their paths."""

    def offer(wanted: str | None) -> Iterator[Candidate]:
        if wanted is not None:
            for provider in library.providers(wanted, resource, origin):
                yield from [_type(library, wanted, provider, origin)] if provider != Provider() else ()
            return
        for name in library.environments_around(origin):
            for entry in library.entries(name):
                yield from () if "*" in entry.name else [Candidate(entry.name, NameKind.TYPE, entry.target)]
        for name in sorted(type_names()):
            yield Candidate(name, NameKind.TYPE, about=_summary(find_type(name)))
        for name in library.templates:
            if name != origin and is_template_name(name):
                yield Candidate(relative(name, origin), NameKind.FILE)

    return offer


def files(library: Library, origin: str) -> Offer:
    def offer(wanted: str | None) -> Iterator[Candidate]:
        if wanted is None:
            names = sorted({*library.files_near(origin), *library.names} - {origin})
            yield from (Candidate(relative(name, origin), NameKind.FILE) for name in names)
        elif library.text(file := library.name_of(wanted, origin)) is not None:
            yield Candidate(wanted, NameKind.FILE, symbols=(Symbol(file),))

    return offer


def relative(file: str, origin: str) -> str:
    """The path of `file` as it is written in `origin`."""
    if "://" in file and file.partition("://")[0] != origin.partition("://")[0]:
        return file
    return posixpath.relpath(f"/{file}", posixpath.dirname(f"/{origin}"))


def _summary(resource_type: ResourceType | None) -> tuple[str, ...]:
    return plain(inspect.getdoc(type(resource_type))) if resource_type else ()


def _type(library: Library, name: str, provider: Provider, origin: str) -> Candidate:
    entries = tuple(Symbol(entry.source.file, entry.source.path) for entry in provider.via)
    if built_in := provider.built_in:
        schema = built_in.properties or {}
        required = [key for key, expected in schema.items() if expected.required]
        lists = _lists(Required=required, Properties=schema, Attributes=built_in.attributes)
        detail = "" if built_in.name == name else built_in.name
        return Candidate(name, NameKind.TYPE, detail, (*_summary(built_in), *lists), entries)
    assert provider.file
    top = library.syntax(provider.file).root
    lists = _lists(Parameters=(top / "parameters").entries, Outputs=(top / "outputs").entries)
    about = paragraphs((top / "description").text, *lists)
    detail = relative(provider.file, origin) if entries else ""
    return Candidate(name, NameKind.TYPE, detail, about, (Symbol(provider.file), *entries))


def _lists(**names: Iterable[str]) -> list[str]:
    return [f"{title}: {listed(some, 40)}." for title, some in names.items() if some]
