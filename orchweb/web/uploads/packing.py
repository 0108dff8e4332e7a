"""Attachments as the text of a form's hidden fields."""

import base64
import json
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from msgspec.structs import replace

from orchweb.hot.loading.loader import parse_json
from orchweb.web.uploads.attachments import Attachments, FilesChange, Unplaced
from orchweb.web.uploads.paths import normalised
from orchweb.web.uploads.placement import Item
from orchweb.web.uploads.selection import Entry

FILES, ASIDE, HISTORY = "kept", "aside", "history"
DAMAGE = (ValueError, TypeError, AttributeError, LookupError, RecursionError)
"""What reading a field that no page of ours wrote may raise."""


def budget() -> int:
    """How long the fields may be together, for a request to have room for the rest of the form."""
    return settings.LIMITS.bundle_bytes * 7 // 4


def pack(attached: Attachments) -> dict[str, str]:
    """The history has the room that the rest leaves, and loses its oldest changes first."""
    paths = {content: path for path, content in attached.files.items()}

    def entry(content: Entry | None) -> Any:
        if not isinstance(content, bytes):
            return content
        return {"like": paths[content]} if content in paths else {"content": _encoded(content)}

    def entries(members: Mapping[str, Entry | None]) -> Any:
        return {path: entry(content) for path, content in members.items()}

    def questions(asked: list[Unplaced]) -> Any:
        return [[question.item.name, entries(question.item.entries), question.places] for question in asked]

    fields = {
        FILES: json.dumps({path: _encoded(content) for path, content in attached.files.items()}),
        ASIDE: json.dumps([attached.left_out, questions(attached.questions)]),
    }
    room, changes = budget() - sum(map(len, fields.values())), list[str]()
    for change in reversed(attached.history):
        text = json.dumps(
            [
                change.said,
                entries(change.entries),
                questions(change.questions),
                change.root,
                change.environments,
            ]
        )
        if (room := room - len(text)) < 0:
            break
        changes.insert(0, text)
    return fields | {HISTORY: f"[{','.join(changes)}]"}


def unpack(fields: Mapping[str, Any]) -> Attachments:
    """Raises one of `DAMAGE`."""
    kept = parse_json(fields.get(FILES) or "{}")
    files = {normalised(path): base64.b64decode(content) for path, content in kept.items()}

    def entry(packed: Any) -> Entry:
        if isinstance(packed, str):
            return packed
        return files[packed["like"]] if "like" in packed else base64.b64decode(packed["content"])

    def questions(asked: Any) -> list[Unplaced]:
        return [
            Unplaced(
                Item(_text(name), {path: entry(packed) for path, packed in members.items()}), _texts(places)
            )
            for name, members, places in asked
        ]

    def change(said: Any, members: Any, asked: Any, root: Any, environments: Any) -> FilesChange:
        earlier = {path: None if packed is None else entry(packed) for path, packed in members.items()}
        return FilesChange(_text(said), earlier, questions(asked), _text(root), _texts(environments))

    left_out, asked = parse_json(fields.get(ASIDE) or "[{}, []]")
    attached = Attachments({path: _text(reason) for path, reason in left_out.items()} | files)
    history = [change(*packed) for packed in parse_json(fields.get(HISTORY) or "[]")]
    return replace(attached, questions=questions(asked), history=history)


def _encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value


def _texts(values: Any) -> list[str]:
    return list(map(_text, values))
