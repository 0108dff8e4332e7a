"""Warns of paths that lead nowhere, which Heat answers with null or empty text and no comment."""

from itertools import pairwise

from orchweb.hot import codes
from orchweb.hot.diagnostics.spelling import listed, nearest
from orchweb.hot.evaluation.evaluator import Invocation
from orchweb.hot.evaluation.expressions import variables_at
from orchweb.hot.evaluation.selector import Miss, Selector
from orchweb.hot.values import Secret, describe

_TESTS = ("equals", "contains", "filter", "yaql")
"""The functions with which a template finds out whether something is there."""


def report_misses(selector: Selector, call: Invocation) -> None:
    for doubt in selector.doubts:
        call.report(doubt)
    for miss in selector.misses:
        if not _is_excused(miss, selector, call):
            message = "{function} finds no {value} here, and gives {result}."
            result, hint = describe(selector.default), _hint(miss, call)
            return call.report(codes.PATH_MISSES(message, value=miss.step, result=result, hint=hint))
    return None


def _is_excused(miss: Miss, selector: Selector, call: Invocation) -> bool:
    container = miss.container.value if isinstance(miss.container, Secret) else miss.container
    if container in (None, "", [], {}):
        return True  # An option that was left unset, or the answer of a stub.
    if isinstance(miss.step, str) and any(name in miss.step for name in variables_at(call.call.source)):
        return True  # An index that is not replaced has a warning of its own.
    is_tested = any(caller.function.name in _TESTS for caller in call.evaluation.callers[-2:])
    if not is_tested and not _is_optional(miss, selector, call):
        return False
    return not (isinstance(container, dict) and nearest(miss.step, container, cutoff=0.85))


def _is_optional(miss: Miss, selector: Selector, call: Invocation) -> bool:
    if call.call.function.name != "get_attr":
        return False
    steps = map(str, [call.call.argument[1], *selector.steps])
    return any(pair[1] == miss.step and pair in call.scope.files.offered_keys for pair in pairwise(steps))


def _hint(miss: Miss, call: Invocation) -> str:
    if isinstance(miss.container, dict):
        near = not call.secret and nearest(miss.step, miss.container)
        return (f"Did you mean {near}? " if near else "") + f"The keys are: {listed(miss.container)}."
    if isinstance(miss.container, list) and isinstance(miss.step, str) and miss.step.isdigit():
        return "The index of a list must be a number here, with no quotes."
    return f"It looked in {describe(miss.container)}."
