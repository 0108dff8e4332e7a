"""Answers the commonest steps of a query directly. Like the worker, this imports nothing of orchweb.

yaql looks every step up among its overloads anew, which takes a hundred times as long as `$ != null` itself.
Each shortcut covers only operands for which there is one overload, and leaves the others to yaql.
"""

import operator
from collections.abc import Callable
from typing import Any

from yaql.language import expressions, utils

Context = Any
_COMPARISONS = {"*equal": operator.eq, "*not_equal": operator.ne}


def with_shortcuts(node: Any) -> Any:
    """The same expression, with shortcuts wherever there is one."""
    if isinstance(node, expressions.Wrap):
        node.expr = with_shortcuts(node.expr)
    elif isinstance(node, expressions.MappingRuleExpression):
        node.source, node.destination = with_shortcuts(node.source), with_shortcuts(node.destination)
    elif isinstance(node, expressions.Function):
        node.args = tuple(map(with_shortcuts, node.args))
        if step := _step_for(node):
            return _Shortcut(node, step)
    return node


class _Shortcut(expressions.Expression):  # type: ignore[misc]
    uses_receiver = False

    def __init__(self, node: Any, step: Callable[[Any, Context, Any], Any]) -> None:
        self._node, self._step = node, step

    def __call__(self, receiver: Any, context: Context, engine: Any) -> Any:
        if receiver is not utils.NO_VALUE:
            return self._node(receiver, context, engine)
        return self._step(self._node, context, engine)

    def __str__(self) -> str:
        return str(self._node)


def _step_for(node: Any) -> Callable[[Any, Context, Any], Any] | None:
    if isinstance(node, expressions.GetContextValue):
        return _variable
    if node.uses_receiver or len(node.args) != 2 or not all(map(_is_plain, node.args)):
        return None
    if node.name in _COMPARISONS:
        return _compare
    return {"#indexer": _index, "#operator_.": _dot}.get(node.name)


def _is_plain(argument: Any) -> bool:
    """Not a keyword argument, nor one that is left out."""
    is_rule = isinstance(argument, expressions.MappingRuleExpression)
    return isinstance(argument, expressions.Expression) and not is_rule


def _variable(node: Any, context: Context, engine: Any) -> Any:
    return context[node.path.value]


def _compare(node: Any, context: Context, engine: Any) -> Any:
    left, right = node.args
    values = left(utils.NO_VALUE, context, engine), right(utils.NO_VALUE, context, engine)
    return _COMPARISONS[node.name](*values)


def _index(node: Any, context: Context, engine: Any) -> Any:
    holder, key = (argument(utils.NO_VALUE, context, engine) for argument in node.args)
    if isinstance(holder, utils.FrozenDict) or (type(holder) is tuple and type(key) is int):
        return holder[key]
    return context(node.name, engine)(holder, key)


def _dot(node: Any, context: Context, engine: Any) -> Any:
    holder, member = node.args[0](utils.NO_VALUE, context, engine), node.args[1]
    if isinstance(holder, utils.FrozenDict):
        if isinstance(member, expressions.KeywordConstant):
            return holder[member.value]
        is_get = type(member) is expressions.Function and member.name == "get" and 0 < len(member.args) < 3
        if is_get and all(map(_is_plain, member.args)):
            return holder.get(*(argument(utils.NO_VALUE, context, engine) for argument in member.args))
    if type(member) is expressions.Function:
        return member(holder, context.create_child_context(), engine)
    return context(node.name, engine)(holder, member)
