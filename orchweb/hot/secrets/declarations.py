"""Learns the values of hidden parameters and their places, however broken or unused the files are."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress

import yaml
from msgspec import Struct, field

from orchweb.hot.bundle import OPERATOR, Bundle
from orchweb.hot.collect import looks_like_environment
from orchweb.hot.diagnostics.source import Document, SourceRef, split_lines
from orchweb.hot.environment.reader import read_environments
from orchweb.hot.loading.loader import load
from orchweb.hot.problems import ProblemError
from orchweb.hot.secrets.documents import HIDDEN, LOOK_UPS, PUBLIC_KEYS, is_hidden
from orchweb.hot.secrets.ingredients import Ingredients, entries_named
from orchweb.hot.secrets.properties import ANY_FILE, Receivers, WrittenProperty, outcomes, properties_in
from orchweb.hot.secrets.redactor import Secrets
from orchweb.hot.values import Value, leaves, section_of

_PUBLIC_SECTIONS = ("resource_registry", "parameter_merge_strategies", "encrypted_param_names")
_SECTIONS_OF_USES = ("resources", "outputs", "conditions")
"""An entry here may have the name of a hidden parameter, and is no declaration of it."""


class Names(Struct):
    """The parameters of all the templates in a bundle."""

    declared: set[str] = field(default_factory=set)
    hidden: set[str] = field(default_factory=set)
    complete: bool = True
    """False if a template that cannot be parsed may hide more."""

    def may_be_secret(self, name: str) -> bool:
        """A name that nothing declares may be a hidden one, misspelt."""
        return name in self.hidden or (name not in self.declared and (bool(self.hidden) or not self.complete))


def mask_hidden(
    bundle: Bundle,
    root: str,
    environments: Collection[str],
    secrets: Secrets,
    names: Names | None = None,
    parameters: Mapping[str, Value] | None = None,
    declared: Mapping[str, Collection[str]] | None = None,
) -> Names:
    """`names` are those of templates outside the bundle, and are added to. `parameters` are the request's.

    `declared` has the secret properties of each type that the files or the parameters mention.
    """
    names = names or Names()
    if not bundle.is_too_large:  # Nothing in such a bundle is parsed, or shown.
        _Scan(bundle, root, environments, secrets, names).run(parameters or {}, declared or {})
    return names


def mask_written(source: SourceRef, secrets: Secrets) -> None:
    """Mask what is written for a hidden parameter, but for the look-ups in it."""
    pending, seen = [source.node], set()
    while pending:
        if isinstance(node := pending.pop(), yaml.ScalarNode):
            secrets.add_node(source.file, node)
        elif node is not None and node not in seen:
            seen.add(node)
            items = node.value if isinstance(node, yaml.SequenceNode) else []
            pending += items + [value for key, value in _entries(node) if key not in LOOK_UPS]


class _Scan:
    def __init__(
        self, bundle: Bundle, root: str, environments: Collection[str], secrets: Secrets, names: Names
    ) -> None:
        self._bundle, self._root, self._secrets, self._names = bundle, root, secrets, names
        self._environments = {
            file: bundle.parsed(file)
            for file, text in bundle.files.items()
            if file in environments or (file != root and looks_like_environment(text))
        }
        self._given = environments
        self._templates: dict[str, Document] = {}
        self._inline: list[Document] = []
        self._properties: list[WrittenProperty] = []
        self._secret = {(file, name) for name in names.hidden for file in (ANY_FILE, root)}
        """File and name of each parameter that is hidden, or is passed whole to one that is."""

    def run(self, parameters: Mapping[str, Value], declared: Mapping[str, Collection[str]]) -> None:
        bundle, names = self._bundle, self._names
        properties = {name for of_type in declared.values() for name in of_type}
        for file in dict.fromkeys([self._root, *bundle.template_names]):
            if file in self._given or file not in bundle.files:
                continue
            if file in self._environments and "hidden" not in bundle.files[file]:
                continue  # Otherwise it may be a template that lacks its version.
            if document := bundle.parsed(file):
                self._templates[file] = document
                self._template(document)
            elif "hidden" in bundle.files[file] or properties:
                names.complete &= "hidden" not in bundle.files[file]
                mask_unparsed(bundle, file, ["default", *map(re.escape, properties)], self._secrets)
        if not names.hidden and names.complete and not declared:
            return
        receivers = Receivers(bundle, filter(None, self._environments.values()), self._properties)
        if declared:
            templates = [*self._templates.values(), *self._inline]
            ingredients = Ingredients(declared, properties, templates, self._properties, receivers)
            self._mask_ingredients(ingredients)
            self._mask_entries(properties, parameters)
        self._follow_properties(receivers)
        self._secrets.names |= {name for _, name in self._secret}
        self._secrets.add([value for name, value in parameters.items() if (self._root, name) in self._secret])
        for file, document in self._environments.items():
            if document:
                self._environment(document)
            else:
                secret = {*names.hidden, *self._secrets.names}
                keys = map(re.escape, secret) if names.complete else [r"\w+:"]
                mask_unparsed(bundle, file, keys, self._secrets)
        self._evaluate(parameters)

    def _evaluate(self, parameters: Mapping[str, Value]) -> None:
        """What is computed for a hidden parameter is written nowhere under its name."""
        from orchweb.hot.secrets.unbuilt import UnbuiltWalk  # Many templates hide nothing.

        types = {
            name: str(fields.get("type"))
            for document in reversed(self._templates.values())
            for _, name, fields in _declarations(document.data)
            if isinstance(fields, dict)
        }
        given = [document for file in self._given if (document := self._environments.get(file))]
        operator = [document for document in given if document.name.startswith(OPERATOR)]
        user = [document for document in given if document not in operator]
        environment, _ = read_environments(user, operator, types.get)
        walk = UnbuiltWalk(self._bundle, environment, self._names.hidden, self._secrets)
        walk.run(self._templates.get(self._root), parameters, self._templates.values())

    # Templates

    def _template(self, document: Document) -> set[str]:
        """Return the names of its hidden parameters."""
        declared = list(_declarations(document.data))
        hidden = {name for _, name, fields in declared if is_hidden(fields)}
        self._names.declared.update(name for _, name, _ in declared)
        self._names.hidden |= hidden
        self._secret.update((file, name) for name in hidden for file in (ANY_FILE, document.name))
        for section, name, _ in declared:
            if name in hidden:
                self._secrets.add_source(document.top / section / name / "default")
        for section, node in _entries(document.source_map.root) if hidden else ():
            declarations = (value for name, value in _entries(node) if name in hidden)
            for declaration in () if section in _SECTIONS_OF_USES else declarations:
                for key, value in _entries(declaration):
                    if key not in (*PUBLIC_KEYS, "<<") and not HIDDEN.meant(key):
                        self._secrets.add_node(document.name, value)
        for written in document.scanned(properties_in, document):
            self._properties.append(written)
            if written.name == "template":
                self._inline_templates(written)
        return hidden

    def _inline_templates(self, given: WrittenProperty) -> None:
        """An OS::Heat::Stack may have its template written out, as a text that has no places of its own."""
        for text in leaves(given.expression):
            if isinstance(text, str) and "heat_template_version" in text:
                with suppress(ProblemError):
                    name = f"{given.source.file} ({given.source.dotted})"
                    document = load(name, text, self._bundle.limits)[0]
                    self._inline.append(document)
                    for parameter in self._template(document):
                        self._default(document, parameter)

    def _default(self, document: Document, parameter: str) -> None:
        for section, name, fields in _declarations(document.data):
            if name == parameter and isinstance(fields, dict):
                self._secrets.add(fields.get("default"))
                self._secrets.add_source(document.top / section / name / "default")

    def _mask_ingredients(self, ingredients: Ingredients) -> None:
        self._secrets.add(ingredients.literals)
        for source in ingredients.places:
            mask_written(source, self._secrets)
        for document, parameter in ingredients.parameters:
            self._passes_on(document, parameter)
        for reference, origin in ingredients.files:
            if text := self._bundle.files.get(file := self._bundle.name_of(reference, origin)):
                self._secrets.add(text)
                self._secrets.spans.add((file, 1, 1, len(text)))  # JSON may be shown on more lines.

    def _mask_entries(self, properties: Collection[str], parameters: Mapping[str, Value]) -> None:
        """A json parameter may hold a secret property, among the others of its resource."""
        self._secrets.names.update(properties)
        self._secrets.add([value for _, value in entries_named(dict(parameters), properties)])
        for document in filter(None, self._environments.values()):
            for path, value in entries_named(document.data, properties):
                self._secrets.add(value)
                self._secrets.add_source(document.top.below(path))

    def _follow_properties(self, receivers: Receivers) -> None:
        """A resource that is never built still spells out what it would pass on."""
        for written in self._properties:
            if written.name in self._names.hidden:
                mask_written(written.source, self._secrets)
        pending = list(self._secret)
        while pending:
            for written in receivers.given_to.pop(pending.pop(), ()):
                mask_written(written.source, self._secrets)
                for outcome in outcomes(written.expression):
                    if not isinstance(outcome, dict):
                        self._secrets.add(outcome)
                    elif source := _whole_parameter(outcome):
                        pending += self._passes_on(written.source.document, source)

    def _passes_on(self, document: Document, parameter: str) -> list[tuple[str, str]]:
        if (document.name, parameter) in self._secret or parameter.startswith("OS::"):
            return []
        self._default(document, parameter)
        self._secret.update(found := [(document.name, parameter), (ANY_FILE, parameter)])
        return found

    # Environments

    def _environment(self, document: Document) -> None:
        names, secrets = self._names, self._secrets
        for section, node in _entries(document.source_map.root):
            if section in _PUBLIC_SECTIONS:
                continue
            is_misplaced = section in names.hidden or not isinstance(node, yaml.MappingNode)
            for name, value in [(section, node)] if is_misplaced else _entries(node):
                if names.may_be_secret(name) or (ANY_FILE, name) in self._secret:
                    secrets.add_node(document.name, value)
                    secrets.names.update(() if is_misplaced else [name])
                else:
                    for inner in _named_within(value, names.hidden):
                        secrets.add_node(document.name, inner)
        for section, file in (("parameters", self._root), ("parameter_defaults", ANY_FILE)):
            settings = section_of(document.data, section)
            secrets.add([value for name, value in settings.items() if (file, name) in self._secret])


def _whole_parameter(call: dict[str, Value]) -> str | None:
    argument = call.get("get_param")
    name = argument[0] if isinstance(argument, list) and len(argument) == 1 else argument
    return name if isinstance(name, str) else None


def _entries(node: yaml.Node | None) -> list[tuple[str, yaml.Node]]:
    """As they are written, so with the values that a repeated key overrides."""
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return [(str(key.value), value) for key, value in pairs]


def _named_within(top: yaml.Node, names: Collection[str]) -> Iterator[yaml.Node]:
    """A json parameter may hold the properties of a resource."""
    pending, seen = [top], set()
    while pending:
        if isinstance(node := pending.pop(), yaml.CollectionNode) and node not in seen:
            seen.add(node)
            yield from (value for key, value in _entries(node) if key in names)
            pending += [value for _, value in _entries(node)] or node.value


def _declarations(data: Value) -> Iterator[tuple[str, str, Value]]:
    for key, section in data.items() if isinstance(data, dict) else ():
        if key.lower().startswith("par") and isinstance(section, dict):  # The name may be misspelt.
            yield from ((key, name, declaration) for name, declaration in section.items())


def mask_unparsed(bundle: Bundle, file: str, keys: Iterable[str], secrets: Secrets) -> None:
    """With no parse to go by, mask what follows a key on its line, and the lines indented under it."""
    key = re.compile(rf"\b(?:{'|'.join(keys)})(?!\w)['\"]?[\s:=]*")
    under = None
    for number, line in enumerate(split_lines(bundle.files[file].removeprefix("\ufeff")), 1):
        indent = len(line.expandtabs()) - len(line.expandtabs().lstrip())
        if under is not None and (indent > under or not line.strip()):
            secrets.spans.add((file, number, len(line) - len(line.lstrip()) + 1, number))
        elif match := key.search(line):
            under = indent
            if line[match.end() :]:
                secrets.spans.add((file, number, match.end() + 1, number))
        else:
            under = None
