"""Reads what a template's resources give to other templates, without evaluating or building anything."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from orchweb.hot.bundle import Bundle
from orchweb.hot.diagnostics.source import Document, SourceRef
from orchweb.hot.functions import function_of
from orchweb.hot.template.reader import MEMBER_DEFINITIONS
from orchweb.hot.values import Value, section_of

ANY_FILE = ""
"""Stands for whichever template a resource turns out to get."""
GROUP, CHAIN, REMOTE = "OS::Heat::ResourceGroup", "OS::Heat::ResourceChain", "OS::Heat::Stack"
GROUPS = (GROUP, CHAIN, "OS::Heat::AutoScalingGroup")
NESTING_TYPES = (*GROUPS, REMOTE)
_PASSED_ON = ("resource_properties", "parameters")
"""The properties whose entries a chain, or an OS::Heat::Stack, gives to its templates."""


class WrittenProperty(Struct, frozen=True):
    type: str | None
    """The type of the resource that gets the property. None if that is not written out."""
    name: str
    expression: Value
    source: SourceRef


class Receivers:
    """Which template may get each property, whichever of the environments' registries applies."""

    def __init__(
        self, bundle: Bundle, environments: Iterable[Document], properties: Iterable[WrittenProperty]
    ) -> None:
        self._bundle = bundle
        self._mapped = {key for document in environments for key in _registry_keys(document.data)}
        self._wildcards = tuple(key[:-1] for key in self._mapped if key.endswith("*"))
        self.given_to: dict[tuple[str, str], list[WrittenProperty]] = defaultdict(list)
        """By the file and the name of a parameter."""
        for written in properties:
            if (file := self.file_for(written.type, written.source.file)) is not None:
                self.given_to[file, written.name].append(written)

    def file_for(self, type_name: str | None, origin: str) -> str | None:
        """None for a type that is sure to be the built-in one of its name."""
        if type_name is None or type_name in self._mapped or type_name.startswith(self._wildcards):
            return ANY_FILE
        if type_name.startswith("OS::"):
            return None
        file = self._bundle.name_of(type_name, origin)
        return file if file in self._bundle.files else ANY_FILE


def _registry_keys(environment: Value) -> Iterator[str]:
    pending = [section_of(environment, "resource_registry")]
    while pending:
        yield from (entries := pending.pop())
        pending += (value for value in entries.values() if isinstance(value, dict))


def properties_in(document: Document) -> Iterator[WrittenProperty]:
    for name, definition in section_of(document.data, "resources").items():
        yield from _properties(definition, document.top / "resources" / name)


def _properties(definition: Value, source: SourceRef) -> Iterator[WrittenProperty]:
    for fields, at in _maps(definition, source):
        type_name = fields["type"] if isinstance(fields.get("type"), str) else None
        for written in _entries(type_name, fields.get("properties"), at / "properties"):
            yield written
            if written.name in MEMBER_DEFINITIONS:
                yield from _properties(written.expression, written.source)
            elif written.name in _PASSED_ON:
                yield from _entries(None, written.expression, written.source)


def _entries(type_name: str | None, expression: Value, source: SourceRef) -> Iterator[WrittenProperty]:
    for entries, at in _maps(expression, source):
        yield from (WrittenProperty(type_name, name, value, at / name) for name, value in entries.items())


def _maps(expression: Value, source: SourceRef) -> Iterator[tuple[dict[str, Value], SourceRef]]:
    """The maps from which an expression may take its entries: itself, or the arguments of a call."""
    if isinstance(expression, list):
        for index, item in enumerate(expression):
            yield from _maps(item, source / index)
    elif isinstance(expression, dict):
        yield expression, source
        if function := function_of(expression):
            arguments = expression[function]
            named = arguments.items() if isinstance(arguments, dict) else ()
            yield from _maps(arguments, source / function)
            for name, argument in named:
                yield from _maps(argument, source / function / name)


def outcomes(expression: Value) -> Iterator[Value]:
    """The scalars and calls that may become the whole of an expression's value, or whole items of it."""
    function = function_of(expression)
    if function == "if" and isinstance(expression["if"], list):
        yield from outcomes(expression["if"][1:])
    elif function is None and isinstance(expression, dict | list):
        for item in expression.values() if isinstance(expression, dict) else expression:
            yield from outcomes(item)
    else:
        yield expression
