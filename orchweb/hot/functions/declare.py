"""How a function is declared, and the checks of how a call is written that several functions share."""

from collections.abc import Callable
from typing import Any

from orchweb.hot import codes
from orchweb.hot.diagnostics.spelling import nearest
from orchweb.hot.evaluation.evaluator import Invocation
from orchweb.hot.evaluation.expressions import Expression, Function
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Value

FUNCTIONS: dict[str, Function] = {}

Apply = Callable[[Value, Invocation], Value]
Decorator = Callable[[Apply], Apply]
Shape = Callable[[Expression, str], None]


def function(name: str, summary: str, **traits: Any) -> Decorator:
    """Declare a function. `traits` are the fields of `Function`."""

    def declare(apply: Apply) -> Apply:
        FUNCTIONS[name] = Function(name, summary, apply, **traits)
        return apply

    return declare


def function_of(data: Value) -> str | None:
    """The function that is the only key of a map, in whichever version it exists."""
    name = next(iter(data)) if isinstance(data, dict) and len(data) == 1 else None
    return name if name in FUNCTIONS else None


def malformed(form: str, hint: str | None = None) -> ProblemError:
    """The error for a `shape` check to raise. `form` shows how the arguments are written."""
    return ProblemError(codes.MALFORMED_CALL("{function} takes {form}.", form=form, hint=hint))


def list_of(*parts: str) -> Shape:
    """A list that is written out, with one item for each of `parts`."""

    def check(argument: Expression, version: str) -> None:
        if not isinstance(argument, list) or len(argument) != len(parts):
            raise malformed(f"[{', '.join(parts)}]")

    return check


def require_keys(argument: Expression, *keys: str) -> None:
    """A map that is written out, and has at least `keys`."""
    form = f"a map with {' and '.join(keys)}"
    if not isinstance(argument, dict):
        raise malformed(form)
    for key in keys:
        if key not in argument:
            typo = nearest(key, argument.keys() - set(keys))
            raise malformed(form, f"Is {typo} a misspelling of {key}?" if typo else f"Add {key}.")


def allow_keys(argument: Expression, *keys: str) -> None:
    """A map that is written out, and has at most `keys`."""
    form = f"a map with no keys but {', '.join(keys)}"
    if not isinstance(argument, dict):
        raise malformed(form)
    for key in argument:
        if key not in keys:
            near = nearest(key, keys)
            raise malformed(form, f"Is {key} a misspelling of {near}?" if near else f"Remove {key}.")
