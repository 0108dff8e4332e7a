"""The ways to put a token on an object, to recognise it, and to hide it again.

Each is a `Label` of the protocol. Any tenant can search by a tag.
"""

import hashlib
import re
from typing import Any

from msgspec import Struct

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


class Suffix(Struct, frozen=True):
    """The end of a field of text, for a service that takes nothing better in a create."""

    field: str
    longest: int
    wildcard: str = ""
    """What stands for any text, if the service can search the field."""

    @property
    def room(self) -> int:
        return self.longest - len(f" [{_mark('')}]")

    def put(self, fields: Fields, token: str) -> CloudObject:
        suffix, text = f" [{_mark(token)}]", fields.get(self.field) or ""
        if len(text) > self.room:
            raise CloudError(
                f"The {self.field} may have {self.room} characters. orchweb's label takes the rest."
            )
        return {**fields, self.field: text + suffix if text else suffix.lstrip()}

    def query(self, token: str) -> dict[str, Any]:
        return {self.field: f"{self.wildcard}[{_mark(token)}]"} if self.wildcard else {}

    def is_on(self, found: CloudObject, token: str) -> bool:
        return str(found.get(self.field)).endswith(f"[{_mark(token)}]")

    def hide(self, found: CloudObject) -> CloudObject:
        return found | {self.field: _SUFFIX.sub("", found.get(self.field) or "") or None}


class _PlainDescription(Suffix, frozen=True):
    """An object with no description has an empty one."""

    def hide(self, found: CloudObject) -> CloudObject:
        return found | {"description": super().hide(found)["description"] or ""}


class _Description(_PlainDescription, frozen=True):
    """Neutron takes tags only once an object exists, which is too late."""

    def query(self, token: str) -> dict[str, Any]:
        return {"fields": ["id", "description"]}

    def hide(self, found: CloudObject) -> CloudObject:
        hidden = super().hide(found)
        if rules := found.get("security_group_rules"):
            hidden["security_group_rules"] = [self.hide(rule) for rule in rules]
        return hidden


PLAIN_DESCRIPTION = _PlainDescription("description", LONGEST_DESCRIPTION)
TAG, METADATA, DESCRIPTION = _Tag(), _Metadata(), _Description("description", LONGEST_DESCRIPTION)
OWNER = "x-container-meta-orchweb"
"""The header that labels a container."""
