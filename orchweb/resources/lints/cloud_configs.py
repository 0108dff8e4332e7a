"""Reads a `#cloud-config` text as cloud-init would, while parts of it may still be unknown."""

import re

import yaml
from msgspec import Struct, field

from orchweb.hot.values import Value
from orchweb.resources.survey import HOLE

_HEADER = re.compile(r"\s*#cloud-config(?![\w-])", re.IGNORECASE)
_LEADING_HOLE = re.compile(rf"^[ \t]*{HOLE}.*", re.MULTILINE)
_QUOTED = re.compile(r""" ?['"].*['"]""")
_LONGEST, _DEEPEST = 200_000, 50
"""A text past either limit goes unchecked. Nova takes far less user data than that."""
_OPEN_ENDED = ("flow", "quoted", "simple key")
"""What YAML finds wrong only further on, so that its start is the place to look."""
_UNREADABLE = (yaml.YAMLError, ValueError, LookupError, AttributeError, ArithmeticError)
"""PyYAML raises Python's own errors for a value that does not suit its tag, such as `!!bool maybe`."""


class CloudConfigText(Struct, frozen=True):
    settings: dict[str, Value] = field(default_factory=dict)
    """Empty if they cannot be told."""
    fault: str = ""
    """Why cloud-init cannot use the text. This quotes none of it."""
    line: int = 1
    repeated: dict[str, int] = field(default_factory=dict)
    """The line on which a key of the top level appears for the second time."""


def is_cloud_config(text: str) -> bool:
    return bool(_HEADER.match(text))


def read(text: str) -> CloudConfigText:
    """An unknown stretch is taken for a word. A line that starts with one may be anything, and is dropped."""
    if len(text) > _LONGEST:
        return CloudConfigText()
    whole = _LEADING_HOLE.sub("", text)
    found = _read(whole.replace(HOLE, "x"))
    if whole == text:
        return found
    # The lines that were dropped may have mended it, unless it is just as wrong with a word in their place.
    return found if found.fault and found == _read(text.replace(HOLE, "x")) else CloudConfigText()


def _read(text: str) -> CloudConfigText:
    try:
        return _read_with(yaml.CSafeLoader, text)
    except _UNREADABLE:
        pass  # cloud-init uses PyYAML's slower parser, which so has the last word.
    try:
        return _read_with(yaml.SafeLoader, text)
    except yaml.MarkedYAMLError as error:
        is_open = any(word in (error.context or "") for word in _OPEN_ENDED)
        mark = (error.context_mark if is_open else None) or error.problem_mark
        line = min(mark.line if mark else 0, text.rstrip().count("\n")) + 1
        return CloudConfigText(fault=f"is not valid YAML: {_reason(error)}", line=line)
    except _UNREADABLE:
        return CloudConfigText()


def _read_with(loader: type[yaml.SafeLoader] | type[yaml.CSafeLoader], text: str) -> CloudConfigText:
    """Aliases can make a small text a huge value, so a text that has any is only parsed."""
    depth, has_aliases = 0, False
    for event in yaml.parse(text, loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        has_aliases |= isinstance(event, yaml.AliasEvent)
        if depth > _DEEPEST:
            return CloudConfigText()
    if (top := yaml.compose(text, loader)) is None or top.tag.endswith(":null"):
        return CloudConfigText()
    if not isinstance(top, yaml.MappingNode):
        return CloudConfigText(fault="is not a map of settings", line=top.start_mark.line + 1)
    keys = [(key.value, key.start_mark.line + 1) for key, _ in top.value if isinstance(key, yaml.ScalarNode)]
    first = dict(reversed(keys))
    repeated = {key: line for key, line in keys if line != first[key]}
    settings = {} if has_aliases else yaml.constructor.SafeConstructor().construct_document(top)
    return CloudConfigText(settings if isinstance(settings, dict) else {}, repeated=repeated)


def _reason(error: yaml.MarkedYAMLError) -> str:
    """PyYAML's words, without the piece of the text that they quote, which may be of a secret."""
    problem = error.problem or ""
    if "'\\t'" in problem:
        return "it has a tab where only spaces may be"
    if problem.startswith("expected"):
        return problem.partition(", but")[0]
    return problem if problem.startswith("could not find") else _QUOTED.sub("", problem)
