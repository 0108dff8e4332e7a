"""The ways to put a token on an object, to recognise it, and to hide it again.

Each is a `Label` of the protocol. Any tenant can search by a tag.
"""

import hashlib
import re
from typing import Any

from orchweb.cloud.protocol import CloudError, CloudObject, Fields

_KEY = "orchweb"
_MARK = re.compile(rf"{_KEY}:[0-9a-f]{{20}}")
_SUFFIX = re.compile(rf" ?\[{_MARK.pattern}\]\Z")
LONGEST_DESCRIPTION = 255


def _mark(token: str) -> str:
    """A digest fits every service's rules for length and characters, whatever the token."""
    return f"{_KEY}:{hashlib.sha256(token.encode()).hexdigest()[:20]}"


class _Tag:
    def put(self, fields: Fields, token: str) -> CloudObject:
        return {**fields, "tags": [*(fields.get("tags") or ()), _mark(token)]}

    def query(self, token: str) -> dict[str, Any]:
        return {"tags": _mark(token)}

    def is_on(self, found: CloudObject, token: str) -> bool:
        return _mark(token) in (found.get("tags") or ())

    def hide(self, found: CloudObject) -> CloudObject:
        return found | {"tags": [tag for tag in found.get("tags") or () if not _MARK.fullmatch(tag)]}


class _Metadata:
    def put(self, fields: Fields, token: str) -> CloudObject:
        return {**fields, "metadata": {**(fields.get("metadata") or {}), _KEY: _mark(token)}}

    def query(self, token: str) -> dict[str, Any]:
        return {}

    def is_on(self, found: CloudObject, token: str) -> bool:
        return (found.get("metadata") or {}).get(_KEY) == _mark(token)

    def hide(self, found: CloudObject) -> CloudObject:
        entries = (found.get("metadata") or {}).items()
        return found | {"metadata": {key: value for key, value in entries if not _MARK.fullmatch(str(value))}}


class _Description:
    """Neutron takes tags only once an object exists, which is too late."""

    def put(self, fields: Fields, token: str) -> CloudObject:
        suffix, text = f" [{_mark(token)}]", fields.get("description") or ""
        if len(text) > (room := LONGEST_DESCRIPTION - len(suffix)):
            raise CloudError(f"The description may have {room} characters. orchweb's label takes the rest.")
        return {**fields, "description": text + suffix if text else suffix.lstrip()}

    def query(self, token: str) -> dict[str, Any]:
        return {"fields": ["id", "description"]}

    def is_on(self, found: CloudObject, token: str) -> bool:
        return str(found.get("description")).endswith(f"[{_mark(token)}]")

    def hide(self, found: CloudObject) -> CloudObject:
        hidden = found | {"description": _SUFFIX.sub("", found.get("description") or "")}
        if rules := found.get("security_group_rules"):
            hidden["security_group_rules"] = [self.hide(rule) for rule in rules]
        return hidden


class _PlainDescription(_Description):
    """For a service that cannot narrow a list down to some fields."""

    def query(self, token: str) -> dict[str, Any]:
        return {}


PLAIN_DESCRIPTION = _PlainDescription()
TAG, METADATA, DESCRIPTION = _Tag(), _Metadata(), _Description()
