"""Parts of a template that are evaluated only if their value is asked for."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.evaluation.evaluator import Evaluation, Scope
from orchweb.hot.functions import function_of
from orchweb.hot.template.expression_parser import parse
from orchweb.hot.values import Value, transform


class Index(Struct):
    """What a group puts in the place of its `index_var`, for one member."""

    variable: str
    name: str
    used: bool = False

    def fill(self, item: Value) -> Value:
        if not (isinstance(item, str) and self.variable in item):
            return item
        self.used = True
        return item.replace(self.variable, self.name)


class Term(Struct, frozen=True):
    data: Value = None
    source: tuple[SourceRef, Scope] | None = None
    """None if `data` has been evaluated."""
    indexes: tuple[Index, ...] = ()

    def value(self) -> Value:
        """Whatever cannot be worked out is unknown."""
        value = self._evaluated()
        for index in self.indexes:
            value = transform(value, index.fill)
        return value

    def _evaluated(self) -> Value:
        if self.source is None or not isinstance(self.data, dict | list):
            return self.data
        source, scope = self.source
        return Evaluation(scope).value(parse(self.data, source, scope.version), source)

    def entries(self) -> dict[str, "Term"]:
        """The entries of a map. Those that are written out stay unevaluated."""
        term = Term(self._evaluated(), None, self.indexes) if function_of(self.data) else self
        return {key: term._part(key) for key in term.data} if isinstance(term.data, dict) else {}

    def get(self, key: str) -> "Term":
        return self.entries().get(key, NOTHING)

    def branches(self) -> Iterator["Term"]:
        """The term itself, or each side of an `if`, whichever way the condition goes."""
        if self.source and function_of(self.data) == "if" and isinstance(self.data["if"], list):
            for side in range(1, len(self.data["if"])):
                yield from self._part("if")._part(side).branches()
        else:
            yield self

    def within(self, index: Index) -> "Term":
        return replace(self, indexes=(*self.indexes, index))

    def _part(self, step: str | int) -> "Term":
        return Term(self.data[step], self.source and (self.source[0] / step, self.source[1]), self.indexes)


NOTHING = Term()
