"""Takes out of a service's refusal the payload that it repeats, and keeps its reason.

A payload can hold secrets that no search finds: compressed, cut short, or never told to orchweb.
"""

import re
from collections.abc import Iterable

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
