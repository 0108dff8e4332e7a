"""The grammars of the files that go with templates: environments, tests and the project file."""

from collections.abc import Callable, Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial

from msgspec.structs import replace

from orchweb.authoring.assist import declarations
from orchweb.authoring.assist.forms import (
    BOOLEAN,
    Candidate,
    Form,
    NameKind,
    Offer,
    Shape,
    Symbol,
    blank,
    each,
    either,
    named,
    one_or_more,
    record,
    scalar,
    words,
)
from orchweb.authoring.assist.library import FileKind, Library
from orchweb.authoring.assist.nesting import Nesting, WrittenResource, unknown
from orchweb.authoring.assist.syntax import NOTHING, Element
from orchweb.authoring.assist.templates import TemplateGrammar, settings
from orchweb.authoring.assist.vocabulary import keys_of
from orchweb.authoring.testing.changes import KINDS
from orchweb.authoring.testing.matching import ID_OF
from orchweb.authoring.testing.suites import FLAGS, STACK_STATUSES
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Severity
from orchweb.hot.environment.merge_strategies import STRATEGIES
from orchweb.hot.environment.reader import RULES, SECTIONS
from orchweb.hot.environment.registry import with_base
from orchweb.hot.template.shapes import always
from orchweb.resources.base import NestingType

_IGNORABLE = (Severity.WARNING, Severity.NOTE)
_About = Callable[[Sequence[WrittenResource]], Shape]


class EnvironmentGrammar:
    def __init__(self, library: Library, file: str) -> None:
        self._library, self._file, self._nesting = library, file, Nesting(library)
        roots = library.roots_served_by(file)
        self._roots = list(dict.fromkeys(root.template for root in roots))
        reached = {name for root in roots for name in root.files}
        self._reached = sorted(reached | library.adrift if library.is_thorough else reached)
        self._types = declarations.types(library, file)

    def top(self, element: Element) -> Form:
        library = self._library
        mapped = [library.name_of(entry.target, self._file) for entry in library.entries(self._file)]
        in_roots = declarations.declared(library, self._roots, "parameters")
        anywhere = declarations.declared(library, dict.fromkeys([*self._reached, *mapped]), "parameters")
        return record(
            keys_of(always(*SECTIONS)),
            parameters=settings(library, in_roots),
            parameter_defaults=settings(library, anywhere),
            parameter_merge_strategies=each(scalar(words(STRATEGIES)), either(anywhere, words(["default"]))),
            encrypted_param_names=each(scalar(anywhere)),
            resource_registry=self._registry,
        )(element)

    def _registry(self, element: Element) -> Form:
        def below(step: str | int) -> Shape:
            if step == "resources":
                resources = declarations.declared(self._library, self._roots, "resources")
                return each_named(resources, partial(self._scope, self._roots, []))
            return blank if step == "base_url" else scalar(self._targets(element / "base_url"))

        return Form(either(self._names, words(("resources", "base_url"), NameKind.KEY)), below=below)

    def _scope(self, files: Sequence[str], members: Sequence[WrittenResource], pattern: str) -> Shape:
        """What holds for the resources of one name, and for those inside them."""
        holders = [*self._nesting.resources(files, lambda name: fnmatchcase(name, pattern)), *members]
        inner = self._nesting.templates(holders)
        inner_members = [member for holder in holders for member in self._nesting.members(holder)]

        def below(step: str) -> Shape:
            if step in RULES:
                return one_or_more(words(RULES[step]))
            scope = self._scope(inner, inner_members, step)
            return lambda element: scope(element) if element.pairs else Form(values=self._types)

        resources = declarations.declared(self._library, inner, "resources")
        return each_named(either(keys_of(always(*RULES)), resources, self._names), below)

    def _targets(self, base: Element) -> Offer:
        def offer(wanted: str | None) -> list[Candidate]:
            found = self._types(wanted and with_base(wanted, base.text))
            return [replace(candidate, name=wanted or candidate.name) for candidate in found]

        return offer

    def _names(self, wanted: str | None) -> Iterator[Candidate]:
        """The types that a registry may map, which are above all those that the templates use."""
        if wanted is None:
            used = (resource.type or "" for resource in self._nesting.resources(self._reached, bool))
            yield from words(sorted({name for name in used if "::" in name}), NameKind.TYPE)(None)
            yield from (found for found in self._types(None) if found.kind is NameKind.TYPE)
        for entry in self._library.entries(self._file):
            if entry.name == wanted:
                itself = Symbol(self._file, entry.source.path)
                for found in list(self._types(entry.target)) or [Candidate("", NameKind.TYPE)]:
                    yield replace(
                        found, name=entry.name, detail=entry.target, symbols=(*found.symbols, itself)
                    )


def each_named(keys: Offer, below: Callable[[str], Shape]) -> Shape:
    return lambda element: Form(keys, below=lambda step: below(str(step)))


def _keyed(**shapes: Shape) -> Shape:
    return record(words(list(shapes), NameKind.KEY), **shapes)


def _code(severities: Collection[Severity]) -> Shape:
    return scalar(
        words({name: code.summary for name, code in codes.CATALOGUE.items() if code.severity in severities})
    )


def _templates_of(library: Library, file: str, *holders: Element) -> list[str]:
    """As the first of the `holders` that names one."""
    written = (text for holder in holders if (text := (holder / "template").text))
    return [library.name_of(text, file) for text in written][:1]


def _deployment(library: Library, file: str, templates: Sequence[str]) -> dict[str, Shape]:
    """The keys that a test shares with a project's root."""
    path = scalar(declarations.files(library, file))
    parameters = settings(library, declarations.declared(library, templates, "parameters"))
    return {"template": path, "environments": each(path), "parameters": parameters}


def _project(library: Library, file: str) -> Shape:
    def root(element: Element) -> Form:
        form = _keyed(**_deployment(library, file, _templates_of(library, file, element)))(element)
        return replace(form, values=declarations.files(library, file))

    return _keyed(roots=each(root), exclude=blank, strict=BOOLEAN, ignore=each(_code(_IGNORABLE)))


class SuiteGrammar:
    """For a test file, or one of its runs."""

    def __init__(self, library: Library, file: str, run: Element = NOTHING) -> None:
        self._library, self._file, self._nesting = library, file, Nesting(library)
        top = library.syntax(file).root
        own = _templates_of(library, file, run, top)
        if run is NOTHING:
            own += (
                name for other in (top / "runs").items or () for name in _templates_of(library, file, other)
            )
        self._templates = own or list({root.template: None for root in library.roots_served_by(file)})
        self._address = self._within([], lambda resources: blank, self._templates)

    def top(self, element: Element) -> Form:
        runs = each(lambda run: SuiteGrammar(self._library, self._file, run).run(run))
        return _keyed(**self._settings(), stack_name=blank, runs=runs)(element)

    def run(self, element: Element) -> Form:
        addresses = each(lambda _: self._address)
        code = _code(list(Severity))
        diagnostic = _keyed(
            code=code, severity=blank, resource=lambda _: self._address, file=blank, line=blank, message=blank
        )
        expect = _keyed(
            status=scalar(words(STACK_STATUSES)),
            outputs=self._expected(declarations.declared(self._library, self._templates, "outputs")),
            resources=self._by_address(self._resource),
            diagnostics=each(lambda item: replace(diagnostic(item), values=code(item).values)),
            changes=_keyed(**dict.fromkeys(KINDS, addresses)),
        )
        return _keyed(name=blank, **self._settings(), fail=addresses, expect=expect)(element)

    def _settings(self) -> dict[str, Shape]:
        return _deployment(self._library, self._file, self._templates) | {
            "mock": self._by_address(
                lambda resources: self._expected(self._nesting.attributes(resources).values)
            ),
            "ignore": each(_code(_IGNORABLE)),
            **dict.fromkeys(FLAGS, BOOLEAN),
        }

    def _within(self, holders: Sequence[WrittenResource], then: _About, roots: Sequence[str] = ()) -> Form:
        """For the rest of an address. Below the whole of it lies what `then` gives for its resources."""
        form = self._nesting.inside(holders, lambda inner: self._within(inner, then), roots)
        return replace(form, keys=form.values, below=lambda step: then(holders))

    def _by_address(self, then: _About) -> Shape:
        form = self._within([], then, self._templates)
        return lambda _: replace(form, below=lambda step: form.after(str(step)).below(step))

    def _resource(self, resources: Sequence[WrittenResource]) -> Shape:
        providers = (provider for found in resources for provider in self._nesting.providers(found))
        is_opaque = any(isinstance(provider.built_in, NestingType) for provider in providers)
        properties = (TemplateGrammar(self._library, found.file).properties([found]) for found in resources)
        return _keyed(
            status=blank,
            properties=self._expected(either(*(form.keys for form in properties)), is_opaque),
            attributes=self._expected(self._nesting.attributes(resources).values, is_opaque),
        )

    def _expected(self, names: Offer, is_opaque: bool = False) -> Shape:
        """A key may go on into its value, with dots. In a group's, those may be a template's names."""
        matchers = words([ID_OF], NameKind.KEY)

        def form(keys: Offer) -> Form:
            def inner(_: object) -> Form:
                return form(either(matchers, *[unknown] * is_opaque))

            return Form(
                keys,
                below=lambda step: (lambda _: self._address) if step == ID_OF else inner,
                splits=lambda text: not any(found.symbols for found in named(keys, text)),
                then=inner,
            )

        return lambda _: form(names)


def grammar_of(library: Library, file: str) -> Shape:
    match library.kind(file):
        case FileKind.TEMPLATE:
            return TemplateGrammar(library, file).top
        case FileKind.ENVIRONMENT:
            return EnvironmentGrammar(library, file).top
        case FileKind.TEST:
            return SuiteGrammar(library, file).top
        case FileKind.PROJECT:
            return _project(library, file)
    is_new = len(library.syntax(file).root.entries) < 2
    return (
        record(keys_of(always("heat_template_version", "parameter_defaults", "resource_registry")))
        if is_new
        else blank
    )
