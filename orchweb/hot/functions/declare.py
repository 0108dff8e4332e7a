"""How a function is declared."""

from collections.abc import Callable
from typing import Any

from orchweb.hot import codes
from orchweb.hot.evaluation.evaluator import Invocation
from orchweb.hot.evaluation.expressions import Function
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Value

FUNCTIONS: dict[str, Function] = {}

Apply = Callable[[Value, Invocation], Value]


def function(name: str, summary: str, **traits: Any) -> Callable[[Apply], Apply]:
    """Declare a function. `traits` are the fields of `Function`."""

    def declare(apply: Apply) -> Apply:
        FUNCTIONS[name] = Function(name, summary, apply, **traits)
        return apply

    return declare


def malformed(form: str, hint: str | None = None) -> ProblemError:
    """The error for a `shape` check to raise. `form` shows how the arguments are written."""
    return ProblemError(codes.MALFORMED_CALL("{function} takes {form}.", form=form, hint=hint))
