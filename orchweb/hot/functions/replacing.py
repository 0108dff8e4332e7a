"""`str_replace` and its stricter forms."""

import json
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
    pieces = [template]  # Text that is still open to search, alternating with text that was put in.
    size, unused = len(template), []
    for key in sorted(params, key=lambda key: (-len(key), key)):
        text = _spelled(key, params[key], call)
        count = sum(piece.count(key) for piece in pieces[::2]) if key in template else 0
        if count:
            size += count * (len(text) - len(key))
            call.reserve(size)
            pieces = _cut(pieces, key, text)
        else:
            unused.append(key)
    return "".join(pieces), unused


def _cut(pieces: list[str], key: str, text: str) -> list[str]:
    result = []
    for index, piece in enumerate(pieces):
        first, *rest = [piece] if index % 2 else piece.split(key)
        result.append(first)
        for after in rest:
            result += text, after
    return result


def _spelled(key: str, value: Value, call: Invocation) -> str:
    if not isinstance(value, list | dict):
        return "" if value is None else str(value)
    if call.version >= LIBERTY:
        return json.dumps(value, sort_keys=True)
    message = "{function} needs text or a number for {detail}, not {value}."
    hint = f"It writes lists and maps as JSON from heat_template_version {LIBERTY}."
    raise call.refusal(message, detail=key, value=value, at=("params", key), hint=hint)
