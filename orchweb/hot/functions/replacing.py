"""`str_replace` and its stricter forms."""

import json
from collections.abc import Iterable
from functools import partial

from orchweb.hot.evaluation.evaluator import Invocation
from orchweb.hot.evaluation.expressions import Call, Expression
from orchweb.hot.functions.declare import function, malformed, require_keys
from orchweb.hot.values import Value
from orchweb.hot.versions import LIBERTY, OCATA, PIKE


def _shape(argument: Expression, version: str) -> None:
    require_keys(argument, "template", "params")
    if not isinstance(argument["params"], dict | Call):
        raise malformed("a map as its params")


def _unread(argument: Value, version: str) -> set[str]:
    return set(argument) - {"template", "params"}


_replacer = partial(function, shape=_shape, positional=True, ignores=_unread)


@_replacer("str_replace", "Replaces keys in a text with their values.")
def str_replace(argument: Value, call: Invocation) -> str:
    return substitute(argument["template"], argument["params"], call)[0]


@_replacer("str_replace_strict", "Like str_replace, but refuses a key that the text lacks.", since=OCATA)
def str_replace_strict(argument: Value, call: Invocation) -> str:
    text, unused = substitute(argument["template"], argument["params"], call)
    if unused:
        message = "{function} must use all its params, but finds no place for {detail} in its template."
        raise call.refusal(message, detail=unused, at=("params", unused[0]))
    return text


@_replacer("str_replace_vstrict", "Like str_replace_strict, and also refuses an empty value.", since=PIKE)
def str_replace_vstrict(argument: Value, call: Invocation) -> Value:
    text = str_replace_strict(argument, call)
    if empty := [key for key, value in argument["params"].items() if value in (None, "", [], {})]:
        message = "{function} allows no empty params, but has nothing to put for {detail}."
        raise call.refusal(message, detail=empty, at=("params", empty[0]))
    return text


def substitute(template: Value, params: Value, call: Invocation) -> tuple[str, list[str]]:
    """The text, and the keys that went unused. Longer keys go first, and what is put in is not searched."""
    if not isinstance(template, str):
        message = "{function} needs text as its template, not {value}."
        raise call.refusal(message, value=template, at=("template",))
    if not isinstance(params, dict):
        raise call.refusal("{function} needs a map as its params, not {value}.", value=params, at=("params",))
    if "" in params:
        raise call.refusal("{function} cannot search for an empty key.", at=("params", ""))
    texts = {key: _spelled(key, params[key], call) for key in _longest_first(params)}
    pieces = split_at_keys(template, texts)
    used = set(pieces[1::2])
    pieces[1::2] = [texts[key] for key in pieces[1::2]]
    call.reserve(sum(map(len, pieces)))
    return "".join(pieces), [key for key in texts if key not in used]


def _longest_first(keys: Iterable[str]) -> list[str]:
    return sorted(keys, key=lambda key: (-len(key), key))


def split_at_keys(template: str, keys: Iterable[str]) -> list[str]:
    """The stretches of a template that stay, with the key that follows each but the last."""
    pieces = [template]
    for key in (key for key in _longest_first(keys) if key in template):
        earlier, pieces = pieces, []
        for index, piece in enumerate(earlier):
            first, *rest = [piece] if index % 2 else piece.split(key)
            pieces.append(first)
            for after in rest:
                pieces += key, after
    return pieces


def as_text(value: Value) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, sort_keys=True)
    return "" if value is None else str(value)


def _spelled(key: str, value: Value, call: Invocation) -> str:
    if call.version >= LIBERTY or not isinstance(value, list | dict):
        return as_text(value)
    message = "{function} needs text or a number for {detail}, not {value}."
    hint = f"It writes lists and maps as JSON from heat_template_version {LIBERTY}."
    raise call.refusal(message, detail=key, value=value, at=("params", key), hint=hint)
