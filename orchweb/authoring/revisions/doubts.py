"""Finds the made-up values that could hide a loss from a plan."""

from collections.abc import Iterator, Mapping

from orchweb.engine.plan.model import Plan
from orchweb.engine.plan.validate import Validation
from orchweb.hot.evaluation.evaluator import Evaluation
from orchweb.hot.template.reader import MEMBER_DEFINITIONS
from orchweb.hot.values import Unknown, Value, Why, is_unknown, leaves


def symbol(name: str) -> Unknown:
    """Stands for a parameter's real value, which is the same on both sides."""
    return Unknown(name, Why.UNTOLD).identified(name)


def deciding_parameters(old: Validation, new: Validation, plan: Plan) -> list[str]:
    """Both sides were validated with a `symbol` for each value that `plan` has made up."""
    found = (*_of_structure(old), *_of_structure(new), *_of_unseen_changes(old, new, plan))
    return sorted({unknown.origin for unknown in found})


def _symbols(value: Value) -> list[Unknown]:
    return [leaf for leaf in leaves(value) if is_unknown(leaf, Why.UNTOLD)]


def _of_structure(validation: Validation) -> Iterator[Unknown]:
    """With another value, there would be other resources, or another branch of an `if`."""
    for stack in dict.fromkeys(node.stack for node in validation.prepared):
        for name, (_, source) in stack.template.conditions.items():
            yield from _symbols(Evaluation(stack.scope).truth(name, source))
    for node in validation.prepared:
        yield from _symbols(
            Evaluation(node.stack.scope).truth(node.definition.condition, node.definition.source)
        )
    for node in validation.unopened:
        shaping = {
            name: value for name, value in node.state.properties.items() if name not in MEMBER_DEFINITIONS
        }
        yield from _symbols(shaping)


def _of_unseen_changes(old: Validation, new: Validation, plan: Plan) -> Iterator[Unknown]:
    """A property is made in another way, and the made-up values happen to give the same result."""
    before, after = ({state.address: state.properties for state in side.root.walk()} for side in (old, new))
    for change in plan.changes:
        if not change.loss and change.address in before and change.address in after:
            seen = {changed.name for changed in change.properties}
            yield from _differing(before[change.address], after[change.address], seen)


def _differing(old: Mapping[str, Value], new: Mapping[str, Value], seen: set[str]) -> Iterator[Unknown]:
    for name in {*old, *new} - seen:
        sides = _symbols(old.get(name)), _symbols(new.get(name))
        was, now = ([(unknown.origin, unknown.identity) for unknown in side] for side in sides)
        if was != now:
            yield from (*sides[0], *sides[1])
