"""Names a loop of conditions in the same words and at the same place, wherever evaluation enters it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.evaluation.expressions import Expression, outer_calls
from orchweb.hot.problems import Problem

Conditions = Mapping[str, tuple[Expression, SourceRef]]


def loop_problem(conditions: Conditions, loop: Sequence[str]) -> Problem:
    """Each condition of `loop` needed the next, and the last the first. Loops that touch make one problem."""
    needs = {
        name: {needed: at for needed, at in _operands(body) if needed in conditions}
        for name, (body, _) in conditions.items()
    }
    for name, needed in zip(loop, [*loop[1:], loop[0]], strict=True):
        needs[name].setdefault(needed, conditions[name][1])  # A parameter may have supplied the name.
    users = defaultdict(list)
    for name, operands in needs.items():
        for needed in operands:
            users[needed].append(name)
    knot = set(_reached(loop[0], needs)) & set(_reached(loop[0], users))
    first = next(name for name in conditions if name in knot)
    steps = [(name, needed) for name in _reached(first, needs) for needed in needs[name] if needed in knot]
    at = needs[first][steps[0][1]]
    if len(knot) == 1:
        return codes.BAD_CONDITION("The condition {name} depends on itself.", name=first, at=at)
    circle = ", ".join(f"{name} needs {needed}" for name, needed in steps)
    message = "Conditions depend on each other in a circle: {steps}."
    return codes.BAD_CONDITION(message, name=first, names=sorted(knot), steps=circle, at=at)


def _operands(expression: Expression) -> Iterator[tuple[str, SourceRef]]:
    """The names that an expression uses as conditions, and where."""
    for call in outer_calls(expression):
        function, argument = call.function.name, call.argument
        if function == "not" and isinstance(argument, str):
            yield argument, call.source
        elif function in ("and", "or", "if") and isinstance(argument, list):
            for index, operand in enumerate(argument[:1] if function == "if" else argument):
                if isinstance(operand, str):
                    yield operand, call.source / index
        yield from _operands(argument)


def _reached(start: str, edges: Mapping[str, Iterable[str]]) -> list[str]:
    """`start` and all that it leads to, nearest first."""
    found, seen = [start], {start}
    for name in found:
        new = [other for other in edges[name] if other not in seen]
        seen.update(new)
        found.extend(new)
    return found
