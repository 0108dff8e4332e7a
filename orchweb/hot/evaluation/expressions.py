"""Expressions: template data in which the function calls have been picked out.

An expression is plain data, except that a call is a `Call`, and a list or map that holds a call
at any depth is an `Items` or an `Entries`. Whatever else is constant, and evaluates to itself.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from msgspec import Struct

from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value
from orchweb.hot.versions import FIRST

Expression = Any
INDEX = "%index%"
MEMBER = "resource_def"
"""The property of a group in which its index variable is replaced."""


class Items(list[Expression]):
    pass


class Entries(dict[str, Expression]):
    pass


class Function(Struct, frozen=True):
    name: str
    summary: str
    apply: Callable[..., Value]
    """Computes the result from the argument, which holds no unknown or secret, and an `Invocation`."""
    since: str | None = FIRST
    """The first version that has the function in values. None for a function of conditions alone."""
    withdrawn: str | None = None
    successor: str | None = None
    """What to use once the function is withdrawn."""
    in_conditions_since: str | None = None
    shape: Callable[[Expression, str], None] | None = None
    """Checks the argument as written, given the version. What it raises is an error even in an output."""
    reads: int | None = None
    """How many levels of the argument are read, if deeper ones are passed on with their own marks."""
    positional: bool = False
    """An argument that a two-argument `if` leaves out keeps its place, as null."""
    ignores: Callable[[Value, str], Iterable[str | int]] | None = None
    """Given positional arguments and the version: those that Heat may not evaluate, and so cannot fail on."""
    lazy: bool = False
    """The function gets its argument unevaluated, and carries marks itself."""


class Call(Struct, frozen=True):
    function: Function
    argument: Expression
    source: SourceRef
    problem: Problem | None = None
    """Why the call is malformed. It is reported only if the call is reached, as in Heat."""


_COMPUTED = (Call, Items, Entries)


def is_constant(expression: Expression) -> bool:
    return not isinstance(expression, _COMPUTED)


def outer_calls(expression: Expression) -> list[Call]:
    """The calls in an expression that are not inside another call."""
    if (node_type := type(expression)) not in _COMPUTED:
        return []
    if node_type is Call:
        return [expression]
    calls = []
    for part in expression.values() if node_type is Entries else expression:
        if (part_type := type(part)) is Call:
            calls.append(part)
        elif part_type in _COMPUTED:
            calls += outer_calls(part)
    return calls


def variables_at(source: SourceRef) -> list[str]:
    """The index variables of the groups whose member definition holds `source`, outermost first."""
    variables, data = [], source.document.data
    with suppress(LookupError, TypeError):
        for step in source.path:
            if step == MEMBER:
                variables.append(data.get("index_var") or INDEX)
            data = data[step]
    return [variable for variable in variables if isinstance(variable, str)]
