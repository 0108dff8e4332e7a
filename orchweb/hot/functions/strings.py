"""Functions that join, split and hash text."""

import hashlib
import json

from orchweb.hot.evaluation.evaluator import Invocation
from orchweb.hot.evaluation.expressions import Expression
from orchweb.hot.functions.declare import function, malformed
from orchweb.hot.values import Value
from orchweb.hot.versions import KILO, LIBERTY


def _join_shape(argument: Expression, version: str) -> None:
    count = len(argument) if isinstance(argument, list) else 0
    if count < 2 or (count > 2 and version < LIBERTY):
        hint = f"It takes several lists from heat_template_version {LIBERTY}." if count > 2 else None
        raise malformed("[delimiter, list]", hint)


@function("list_join", "Joins the items of lists into one text.", shape=_join_shape, positional=True)
def list_join(argument: Value, call: Invocation) -> str:
    delimiter, *lists = argument
    if not isinstance(delimiter, str):
        raise call.refusal("{function} needs text as its delimiter, not {value}.", value=delimiter, at=(0,))
    fields: list[str] = []
    for index, items in enumerate(lists, 1):
        if isinstance(items, list):
            fields += (_field(item, index, call) for item in items)
        elif items or (items is not None and call.version < LIBERTY):
            raise call.refusal("{function} needs a list to join, not {value}.", value=items, at=(index,))
    call.reserve(len(delimiter) * (len(fields) - 1))
    return delimiter.join(fields)


def _field(item: Value, index: int, call: Invocation) -> str:
    if isinstance(item, str | None):
        return item or ""
    if not isinstance(item, list | dict):
        hint = "Put quotes around it, or make text of it with str_replace."
    elif call.version < LIBERTY:
        hint = f"It joins lists and maps as JSON from heat_template_version {LIBERTY}."
    else:
        return json.dumps(item, sort_keys=True)
    message = "{function} cannot join {value}, which is not text."
    raise call.refusal(message, value=item, at=(index,), hint=hint)


_SPLIT_FORM = "[delimiter, text] or [delimiter, text, index]"


def _split_shape(argument: Expression, version: str) -> None:
    if isinstance(argument, str | dict):
        raise malformed(_SPLIT_FORM)


@function(
    "str_split", "Splits a text into a list, or gives one of its parts.", since=LIBERTY, shape=_split_shape
)
def str_split(argument: Value, call: Invocation) -> Value:
    if not isinstance(argument, list) or len(argument) < 2:
        raise call.refusal("{function} takes {form}, not {value}.", form=_SPLIT_FORM, value=argument)
    delimiter, text, *index = argument
    if text is None:
        return None
    pieces = split(delimiter, text, call)
    if not index:
        return pieces
    try:
        return pieces[int(index[0])]
    except (TypeError, ValueError):
        message = "{function} needs a whole number as its index, not {value}."
    except IndexError:
        message = "{function} has no piece at index {value}: it counts from 0, and the last is {detail}."
    raise call.refusal(message, value=index[0], detail=len(pieces) - 1, at=(2,))


def split(delimiter: Value, text: Value, call: Invocation) -> list[str]:
    """A null delimiter splits at white space."""
    if not isinstance(text, str):
        raise call.refusal("{function} needs text to split, not {value}.", value=text, at=(1,))
    if delimiter == "" or not isinstance(delimiter, str | None):
        message = "{function} needs one or more characters as its delimiter, not {value}."
        raise call.refusal(message, value=delimiter, at=(0,))
    return text.split(delimiter)


@function("digest", "Hashes a text.", since=KILO)
def digest(argument: Value, call: Invocation) -> str:
    match argument:
        case [str(algorithm), str(text)]:
            try:
                return _hexdigest(algorithm, text.encode("latin-1"), call)
            except UnicodeEncodeError:
                message = "{function} can hash only Latin-1 characters, and {value} has others."
                raise call.refusal(message, value=text, at=(1,)) from None
    raise call.refusal("{function} takes [algorithm, text], not {value}.", value=argument)


def _hexdigest(algorithm: str, data: bytes, call: Invocation) -> str:
    try:
        if algorithm.lower() in hashlib.algorithms_available:
            return hashlib.new(algorithm, data, usedforsecurity=False).hexdigest()
    except (TypeError, ValueError):  # The algorithm needs a length, as SHAKE does, or is switched off.
        pass
    hint = "The usual ones are md5, sha1, sha224, sha256, sha384 and sha512."
    raise call.refusal("{function} cannot use the algorithm {value}.", value=algorithm, at=(0,), hint=hint)
