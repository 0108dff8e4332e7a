"""Functions of lists. They compare as Python does, so 1, 1.0 and true are one value."""

from collections.abc import Hashable

from orchweb.hot.evaluation.evaluator import Invocation
from orchweb.hot.functions.declare import function, list_of
from orchweb.hot.values import Unknown, Value, reveal
from orchweb.hot.versions import OCATA, PIKE


@function("list_concat", "Joins lists into one.", since=PIKE, reads=2)
def list_concat(argument: Value, call: Invocation) -> list[Value]:
    if not isinstance(argument, list):
        raise call.refusal("{function} takes a list of lists, not {value}.", value=argument)
    for index, items in enumerate(argument):
        if not isinstance(items, list | None):
            raise call.refusal("{function} can join only lists, not {value}.", value=items, at=(index,))
    return [item for items in argument for item in items or ()]


@function("list_concat_unique", "Joins lists into one, with each item once.", since=PIKE)
def list_concat_unique(argument: Value, call: Invocation) -> list[Value]:
    firsts: dict[Hashable, Value] = {}
    for item in list_concat(argument, call):
        firsts.setdefault(_frozen(item), item)
    return list(firsts.values())


def _unread(argument: Value, version: str) -> list[int]:
    """The values to drop are not looked at unless there is something to filter."""
    return [0] if isinstance(argument[1], Unknown) or not reveal(argument[1]) else []


@function(
    "filter",
    "Removes values from a list.",
    since=OCATA,
    shape=list_of("values to drop", "list"),
    positional=True,
    ignores=_unread,
)
def filter_(argument: Value, call: Invocation) -> Value:
    unwanted, items = argument
    if not items:
        return items
    if not isinstance(items, list):
        raise call.refusal("{function} needs a list to filter, not {value}.", value=items, at=(1,))
    if unwanted and not isinstance(unwanted, list):
        raise call.refusal("{function} needs a list of values to drop, not {value}.", value=unwanted, at=(0,))
    dropped = set(map(_frozen, unwanted or ()))
    return [item for item in items if _frozen(item) not in dropped]


@function(
    "contains",
    "Is true if a list holds a value.",
    since=PIKE,
    in_conditions_since=PIKE,
    shape=list_of("value", "list"),
    positional=True,
)
def contains(argument: Value, call: Invocation) -> bool:
    sought, items = argument
    if not isinstance(items, list | str):
        raise call.refusal("{function} needs a list or text to search, not {value}.", value=items, at=(1,))
    if isinstance(items, str) and not isinstance(sought, str):
        raise call.refusal("{function} can search text only for text, not {value}.", value=sought, at=(0,))
    return sought in items


def _frozen(value: Value) -> Hashable:
    """A stand-in that can go in a set, and is equal to another just when the values are."""
    if isinstance(value, dict):
        return frozenset((key, _frozen(item)) for key, item in value.items())
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
