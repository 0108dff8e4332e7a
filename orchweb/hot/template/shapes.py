"""Checks the shape of a template or environment while it is read."""

from collections.abc import Collection, Mapping
from typing import Any

from orchweb.hot import codes
from orchweb.hot.diagnostics.extras import Extras
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.diagnostics.spelling import misspelling, nearest, suggest
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value
from orchweb.hot.versions import FIRST


class Reader:
    """Collects problems, and hands back something harmless in place of what has the wrong shape."""

    def __init__(self, version: str = FIRST) -> None:
        self.version = version
        self.problems: list[Problem] = []

    def wrong(self, source: SourceRef, expected: str, value: Value, hint: str | None = None) -> None:
        """Report that the value at `source` is not what it must be. The value is named by its kind alone."""
        if value is None and hint is None:
            hint = "Fill it in, or remove the line."
        elif isinstance(value, str) and ":\xa0" in value:
            hint = "A colon is followed by a no-break space, which YAML does not take as a space."
        message = "{path} must be {expected}, but it is {kind}."
        path = source.dotted or "The file"
        self.refuse(message, path=path, expected=expected, kind=kind_of(value), at=source, hint=hint)

    def refuse(self, message: str, **details: Any) -> None:
        """Report a definition that has the wrong shape."""
        self.report(codes.BAD_DEFINITION(message, **details))

    def report(self, problem: Problem) -> None:
        self.problems.append(problem)

    def map(self, value: Value, source: SourceRef) -> dict[str, Any]:
        if isinstance(value, dict):
            return value
        self.wrong(source, "a map", value)
        return {}

    def definition(
        self, value: Value, source: SourceRef, keys: Mapping[str, str], required: Collection[str] = ()
    ) -> dict[str, Any]:
        """A map with only the allowed `keys`, each of which is given with the version that brought it."""
        if not isinstance(value, dict):
            return self.map(value, source)
        allowed = [key for key, since in keys.items() if since <= self.version]
        unknown = [key for key in value if key not in allowed]
        for key in unknown:
            newer = key in keys and f"It needs heat_template_version {keys[key]} or later."
            spaced = "\xa0" in key and "It has a no-break space, which YAML does not take as a space."
            hint = newer or spaced or suggest(key, allowed, "keys allowed here")
            message = "The key {name} is not allowed here."
            extras = Extras(since=keys[key]) if newer else misspelling(key, allowed, is_key=True)
            self.report(codes.UNKNOWN_KEY(message, name=key, at=source / key, hint=hint, extras=extras))
        misspelt = {nearest(key, allowed) for key in unknown}
        for key in required:
            if key not in value and key not in misspelt:
                message = "{path} needs the key {name}."
                self.report(codes.MISSING_KEY(message, path=source.dotted or "The file", name=key, at=source))
        return {key: item for key, item in value.items() if key in allowed}


def kind_of(value: Value) -> str:
    phrases = {type(None): "empty", bool: "a boolean", str: "text", list: "a list", dict: "a map"}
    return next((phrase for shape, phrase in phrases.items() if isinstance(value, shape)), "a number")


def always(*keys: str) -> dict[str, str]:
    """Keys that every version allows."""
    return dict.fromkeys(keys, FIRST)
