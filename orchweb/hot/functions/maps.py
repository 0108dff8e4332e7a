"""Functions of maps. Wherever they take a map, null counts as an empty one."""

import json

from orchweb.hot.diagnostics.source import Path
from orchweb.hot.evaluation.evaluator import Invocation
from orchweb.hot.functions.declare import function
from orchweb.hot.values import Value
from orchweb.hot.versions import MITAKA, NEWTON


@function("map_merge", "Merges maps, of which later ones win.", since=MITAKA, reads=2)
def map_merge(argument: Value, call: Invocation) -> dict[str, Value]:
    # Empty text, which is what a `get_param` that misses gives, passes for an empty list.
    if not isinstance(argument, list) and argument != "":
        raise call.refusal("{function} takes a list of maps, not {value}.", value=argument)
    merged: dict[str, Value] = {}
    for index, entries in enumerate(argument):
        merged |= _map(entries, call, index)
    return merged


@function("map_replace", "Replaces keys and values in a map.", since=NEWTON)
def map_replace(argument: Value, call: Invocation) -> dict[str, Value]:
    if not isinstance(argument, list) or len(argument) != 2:
        raise call.refusal("{function} takes [map, replacements], not {value}.", value=argument)
    entries, changes = _map(argument[0], call, 0), _map(argument[1], call, 1)
    if unknown := [key for key in changes if key not in ("keys", "values")]:
        message = "{function} can replace keys and values, but not {value}."
        raise call.refusal(message, value=unknown[0], at=(1, unknown[0]))
    keys, values = (_map(changes.get(part), call, 1, part) for part in ("keys", "values"))
    result: dict[str, Value] = {}
    for key, value in entries.items():
        at = (1, "keys", key)
        name = key if keys.get(key) is None else _key(keys[key], call, at)
        if name != key and (name in entries or name in result):
            message = "{function} cannot rename {detail} to {value}: that key is taken."
            raise call.refusal(message, detail=key, value=name, at=at)
        result[name] = values.get(value, value) if isinstance(value, str) else value
    return result


def _map(value: Value, call: Invocation, *at: str | int) -> dict[str, Value]:
    if not isinstance(value, dict | None):
        raise call.refusal("{function} needs a map here, not {value}.", value=value, at=at)
    return value or {}


def _key(name: Value, call: Invocation, at: Path) -> str:
    if isinstance(name, list | dict):
        raise call.refusal("{function} cannot make a key of {value}.", value=name, at=at)
    return name if isinstance(name, str) else json.dumps(name)
