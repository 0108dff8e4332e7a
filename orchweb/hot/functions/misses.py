"""Warns of paths that lead nowhere, which Heat answers with null or empty text and no comment."""

from orchweb.hot import codes
from orchweb.hot.evaluator import Invocation
from orchweb.hot.problems import listed, nearest
from orchweb.hot.selection import Miss, Selector
from orchweb.hot.values import describe


def report_misses(selector: Selector, call: Invocation) -> None:
    for miss in selector.misses[:1]:
        message = "{function} finds no {value} here, and gives {result}."
        call.report(
            codes.PATH_MISSES(message, value=miss.step, result=describe(selector.default), hint=_hint(miss))
        )


def _hint(miss: Miss) -> str:
    if not isinstance(miss.container, dict) or not miss.container:
        return f"It looked in {describe(miss.container)}."
    near = nearest(miss.step, miss.container)
    return (f"Did you mean {near}? " if near else "") + f"The keys are: {listed(miss.container)}."
