"""Picks the function calls out of template data."""

from orchweb.hot import codes
from orchweb.hot.expressions import Call, Entries, Expression, Function, Items, is_constant
from orchweb.hot.functions import FUNCTIONS
from orchweb.hot.places import Place
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import Value


def parse(data: Value, place: Place, version: str, *, condition: bool = False) -> Expression:
    """Only a map with one key, which names a function that `version` knows, is a call."""
    if isinstance(data, list):
        items = [
            parse(item, place / index, version, condition=condition)
            if isinstance(item, list | dict)
            else item
            for index, item in enumerate(data)
        ]
        return data if all(map(is_constant, items)) else Items(items)
    if not isinstance(data, dict):
        return data
    if len(data) == 1:
        [(name, argument)] = data.items()
        if (function := FUNCTIONS.get(name)) and is_recognised(function, version, condition=condition):
            return _call(function, argument, place / name, version, condition)
    entries = {
        key: parse(item, place / key, version, condition=condition) if isinstance(item, list | dict) else item
        for key, item in data.items()
    }
    return data if all(map(is_constant, entries.values())) else Entries(entries)


def is_recognised(function: Function, version: str, *, condition: bool) -> bool:
    """Whether the function's name is taken as a call here, be it an allowed one or not."""
    return _reached(function.since, version) or (
        condition and _reached(function.in_conditions_since, version)
    )


def _reached(since: str | None, version: str) -> bool:
    return since is not None and since <= version


def _call(function: Function, data: Value, place: Place, version: str, condition: bool) -> Call:
    if function.name == "if" and isinstance(data, list):
        parts = enumerate(data)
        argument = Items(parse(part, place / index, version, condition=index == 0) for index, part in parts)
    else:
        argument = parse(data, place, version, condition=condition)
    problem = _unavailable(function, version, condition)
    if function.shape and not problem:
        try:
            function.shape(argument, version)
        except ProblemError as error:
            problem = error.problems[0]
    return Call(function, argument, place, problem)


def _unavailable(function: Function, version: str, condition: bool) -> Problem | None:
    if _reached(function.withdrawn, version):
        return codes.UNAVAILABLE_FUNCTION(
            "{function} was withdrawn in version {since}.",
            since=function.withdrawn,
            hint=function.successor and f"Use {function.successor} instead.",
        )
    if condition and not _reached(function.in_conditions_since, version):
        since = function.in_conditions_since
        hint = since and f"It is allowed there from heat_template_version {since}."
        return codes.UNAVAILABLE_FUNCTION("{function} cannot be used in a condition.", hint=hint)
    return None
