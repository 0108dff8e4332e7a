"""Picks the function calls out of template data."""

from msgspec import Struct

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Document, Path, SourceRef
from orchweb.hot.evaluation.expressions import Call, Entries, Expression, Function, Items
from orchweb.hot.functions import FUNCTIONS
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import CONTAINERS, Value


def parse(data: Value, source: SourceRef, version: str, *, condition: bool = False) -> Expression:
    """Only a map with one key, which names a function that `version` knows, is a call."""
    return _Parser(source.document, version).parse(data, source.path, condition)


class _Parser(Struct):
    document: Document
    version: str

    def parse(self, data: Value, path: Path, condition: bool) -> Expression:
        """What holds no call is given back as it is."""
        if not isinstance(data, CONTAINERS):
            return data
        is_map = isinstance(data, dict)
        if is_map and len(data) == 1:
            [name] = data
            if name in FUNCTIONS and is_recognised(FUNCTIONS[name], self.version, condition=condition):
                return self._call(FUNCTIONS[name], data[name], (*path, name), condition)
        parsed: Expression = data
        for step, item in data.items() if isinstance(data, dict) else enumerate(data):
            if type(item) in CONTAINERS and (part := self.parse(item, (*path, step), condition)) is not item:
                if parsed is data:
                    parsed = Entries(data) if is_map else Items(data)
                parsed[step] = part
        return parsed

    def _call(self, function: Function, data: Value, path: Path, condition: bool) -> Call:
        if function.name == "if" and isinstance(data, list):
            argument = Items(self.parse(part, (*path, index), index == 0) for index, part in enumerate(data))
        else:
            argument = self.parse(data, path, condition)
        problem = _unavailable(function, self.version, condition)
        if function.shape and not problem:
            try:
                function.shape(argument, self.version)
            except ProblemError as error:
                problem = error.problems[0]
        return Call(function, argument, SourceRef(self.document, path), problem)


def is_recognised(function: Function, version: str, *, condition: bool) -> bool:
    """Whether the function's name is taken as a call here, be it an allowed one or not."""
    in_conditions = condition and _reached(function.in_conditions_since, version)
    return in_conditions or _reached(function.since, version)


def is_allowed(function: Function, version: str, *, condition: bool) -> bool:
    return is_recognised(function, version, condition=condition) and not _unavailable(
        function, version, condition
    )


def _reached(since: str | None, version: str) -> bool:
    return since is not None and since <= version


def _unavailable(function: Function, version: str, condition: bool) -> Problem | None:
    if _reached(function.withdrawn, version):
        message = "{function} was withdrawn in version {since}."
        hint = function.successor and f"Use {function.successor} instead."
        return codes.UNAVAILABLE_FUNCTION(message, since=function.withdrawn, hint=hint)
    if condition and not _reached(function.in_conditions_since, version):
        since = function.in_conditions_since
        hint = since and f"It is allowed there from heat_template_version {since}."
        return codes.UNAVAILABLE_FUNCTION("{function} cannot be used in a condition.", hint=hint)
    return None
