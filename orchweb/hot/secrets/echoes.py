"""Recognises what comes back: a payload that a service repeats, and a mask that a client returns.

A payload can hold secrets that no search finds: compressed, cut short, or never told to orchweb.
"""

import re
from collections.abc import Iterable

from orchweb.hot.values import MASK, Value, leaves, reveal

LONGEST_ECHO = 200
LEFT_OUT = "[payload left out]"

_DIGIT = r"[A-Za-z0-9+/_*-]"
"""A digit of base64 in either alphabet, of hex, or of the masks in them."""
_BREAK = r"(?:\r?\n|(?:\\+r)?\\+n)"
_ENCODED = re.compile(
    rf"(?<!{_DIGIT}){_DIGIT}{{60,}}+"
    rf"(?:(?:(?:{_BREAK}| ){_DIGIT}{{60,}}+)++(?:{_BREAK}{_DIGIT}++| {_DIGIT}++(?==))?)?={{0,2}}"
)


def without_payloads(words: str, sent: Iterable[str] = ()) -> str:
    """Drop long runs of encoded data, and the long texts among those that the request has `sent`."""
    if len(words) <= LONGEST_ECHO:
        return words
    for text in sorted({text for text in sent if len(text) > LONGEST_ECHO}, key=len, reverse=True):
        for spelling in (text, repr(text)[1:-1]):
            words = words.replace(spelling, LEFT_OUT)
    return _ENCODED.sub(lambda run: LEFT_OUT if len(run[0]) > LONGEST_ECHO else run[0], words)


def is_mask(value: Value) -> bool:
    """Whether the whole is the mask: bare, or as a client wraps it for a list or a json parameter."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return isinstance(value, str) and value.strip(" \t\r\n'\"[]") == MASK


def holds_mask(value: Value) -> bool:
    """Whether the value is the mask, or has the mask for an item."""
    return any(map(is_mask, leaves(value))) or (isinstance(plain := reveal(value), dict) and MASK in plain)
