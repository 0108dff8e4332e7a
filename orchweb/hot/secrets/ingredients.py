"""Finds all that is written for the properties that types declare secret, and all that it is made from.

Nothing is evaluated, so that no condition, count or mistake hides a piece.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from orchweb.hot.diagnostics.source import Document, Path, SourceRef
from orchweb.hot.functions import function_of
from orchweb.hot.secrets.documents import is_look_up
from orchweb.hot.secrets.properties import ANY_FILE, NESTING_TYPES, Receivers, WrittenProperty
from orchweb.hot.values import Value, parts_of, section_of


def entries_named(value: Value, names: Collection[str], path: Path = ()) -> Iterator[tuple[Path, Value]]:
    """At any depth, since any map may become the properties of a resource."""
    for step, item in parts_of(value):
        if step in names:
            yield (*path, step), item
        else:
            yield from entries_named(item, names, (*path, step))


class Ingredients:
    """`declared` has the names of the secret properties of each type, and `names` has them all."""

    def __init__(
        self,
        declared: Mapping[str, Collection[str]],
        names: Collection[str],
        templates: Iterable[Document],
        properties: Iterable[WrittenProperty],
        receivers: Receivers,
    ) -> None:
        self._declared, self._names, self._receivers = declared, names, receivers
        self.places: set[SourceRef] = set()
        self.literals: list[Value] = []
        self.parameters: set[tuple[Document, str]] = set()
        self.files: set[tuple[str, str]] = set()
        """The reference, and the file that makes it."""
        self._pending: list[tuple[SourceRef, Value]] = []
        self._of_resource: dict[tuple[Document, str | int], list[WrittenProperty]] = defaultdict(list)
        self._outputs: dict[str, list[tuple[SourceRef, Value]]] = defaultdict(list)
        for written in properties:
            self._note_property(written)
        for document in templates:
            self._note_template(document)
        while self._pending:
            self._follow(*self._pending.pop())

    def _note_property(self, written: WrittenProperty) -> None:
        self._of_resource[written.source.document, written.source.path[1]].append(written)
        is_plain = self._receivers.file_for(written.type, written.source.file) is None
        if written.name in (self._declared.get(written.type or "", ()) if is_plain else self._names):
            self._pending.append((written.source, written.expression))
        else:
            self._search(written.source, written.expression)

    def _note_template(self, document: Document) -> None:
        parameters, outputs = (section_of(document.data, name) for name in ("parameters", "outputs"))
        for name in parameters:
            default = section_of(parameters, name).get("default")
            self._search(document.top / "parameters" / name / "default", default)
        for name in outputs:
            output = document.top / "outputs" / name / "value", section_of(outputs, name).get("value")
            self._outputs[name].append(output)
            self._search(*output)

    def _search(self, source: SourceRef, value: Value) -> None:
        self._pending += ((source.below(path), item) for path, item in entries_named(value, self._names))

    def _follow(self, source: SourceRef, expression: Value) -> None:
        if source in self.places:
            return
        self.places.add(source)
        for piece in _pieces(expression):
            if not isinstance(piece, dict):
                self.literals.append(piece)
                continue
            [(function, arguments)] = piece.items()
            name, *steps = arguments if isinstance(arguments, list) and arguments else [arguments]
            if not isinstance(name, str):
                continue
            if function == "get_param":
                self._parameter(source.document, name)
            elif function == "get_file":
                self.files.add((name, source.file))
            elif function == "get_attr":
                self._attribute(source.document, name, {str(step).rpartition(".")[2] for step in steps})

    def _parameter(self, document: Document, name: str) -> None:
        if (document, name) not in self.parameters:
            self.parameters.add((document, name))
            for file in (document.name, ANY_FILE):
                given = self._receivers.given_to.get((file, name), ())
                self._pending += ((written.source, written.expression) for written in given)

    def _attribute(self, document: Document, resource: str, names: Collection[str]) -> None:
        """An attribute may repeat the property of its name, as a Value's does, or be a template's output."""
        own = self._of_resource.get((document, resource), ())
        self._pending += ((written.source, written.expression) for written in own if written.name in names)
        type_name = str(section_of(section_of(document.data, "resources"), resource).get("type"))
        file = ANY_FILE if type_name in NESTING_TYPES else self._receivers.file_for(type_name, document.name)
        self._pending += (
            (source, value)
            for name in names
            for source, value in self._outputs.get(name, ())
            if file in (source.file, ANY_FILE) and source.document is not document
        )


def _pieces(expression: Value) -> Iterator[Value]:
    """The scalars and the look-ups in an expression, but for those that only decide an `if`."""
    if function_of(expression) == "if" and isinstance(expression["if"], list):
        yield from _pieces(expression["if"][1:])
    elif isinstance(expression, dict | list) and not is_look_up(expression):
        for item in expression.values() if isinstance(expression, dict) else expression:
            yield from _pieces(item)
    else:
        yield expression
