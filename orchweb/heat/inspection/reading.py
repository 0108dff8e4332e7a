"""What a Heat said of one stack. It may come from any version, or from a request, so no shape is assumed."""

import re
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self
from urllib.parse import unquote

from msgspec import Struct, field
from msgspec.structs import asdict

from orchweb.engine.state import Action, Status
from orchweb.hot.secrets.echoes import without_payloads
from orchweb.hot.template.reader import MAX_NAME_LENGTH

Json = dict[str, Any]
_MAPS = ("stack", "template", "files", "environment", "provided")
_LISTS = ("resources", "nested", "events", "deployments")
_LONGEST_TIMEOUT_MINS = 1_000_000
"""Any time that Heat gives, plus this, is still a date."""
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_STACK_IN_LINK = re.compile(r"/stacks/([^/]+)/([^/]+)$")


def text(value: Any) -> str:
    return "" if value is None else _UNSTORABLE.sub("\ufffd", str(value))


def entries(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def parse_time(value: Any) -> datetime | None:
    """Older versions of Heat leave out the zone, which is UTC."""
    try:
        parsed = datetime.fromisoformat(text(value))
    except ValueError:
        return None
    return parsed.replace(tzinfo=parsed.tzinfo or UTC) if 1970 < parsed.year < 9000 else None


def _linked(body: Json, relation: str) -> tuple[str, str]:
    """The name and the id of the stack that a link leads to."""
    for link in map(entries, items(body.get("links"))):
        if link.get("rel") == relation and (match := _STACK_IN_LINK.search(text(link.get("href")))):
            return text(unquote(match[1])), text(unquote(match[2]))
    return "", ""


class Record(Struct, frozen=True, dict=True):
    """A stack, a resource or an event, in the terms that they share."""

    body: Json
    name: str
    action: Action
    status: Status
    reason: str
    created_at: datetime | None
    updated_at: datetime | None

    __repr__ = object.__repr__  # It holds secrets.

    @classmethod
    def of(cls, body: Json, noun: str = "resource") -> Self:
        action, _, status = text(body.get(f"{noun}_status")).partition("_")
        created = parse_time(body.get("creation_time") or body.get("event_time"))
        return cls(
            body,
            text(body.get(f"{noun}_name"))[:MAX_NAME_LENGTH],
            Action.__members__.get(action, Action.INIT),
            Status.__members__.get(status, Status.COMPLETE),
            without_payloads(text(body.get(f"{noun}_status_reason"))),
            created,
            parse_time(body.get("updated_time")) or created,
        )

    @property
    def type(self) -> str:
        return text(self.body.get("resource_type"))

    @property
    def physical_id(self) -> str:
        return text(self.body.get("physical_resource_id"))

    @cached_property
    def stack_id(self) -> str:
        return _linked(self.body, "stack")[1]

    @cached_property
    def nested(self) -> tuple[str, str]:
        """The name and the id of its child stack, which are empty if it has none."""
        return _linked(self.body, "nested")


class Reading(Struct):
    """Heat's own answers, as they came. Whatever could not be read is empty, and has a line in `gaps`."""

    origin: str = ""
    stack: Json = field(default_factory=dict)
    template: Json = field(default_factory=dict)
    files: Json = field(default_factory=dict)
    environment: Json = field(default_factory=dict)
    provided: Json = field(default_factory=dict)
    """By type, the templates that only the operator's global environment maps to."""
    resources: list[Json] = field(default_factory=list)
    """At every depth."""
    nested: list[Json] = field(default_factory=list)
    """A summary of each nested stack."""
    events: list[Json] = field(default_factory=list)
    """At every depth, oldest first."""
    deployments: list[Json] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)

    def to_json(self) -> Json:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Json) -> Self:
        maps: Json = {name: entries(data.get(name)) for name in _MAPS}
        lists: Json = {name: list(map(entries, items(data.get(name)))) for name in _LISTS}
        return cls(text(data.get("origin")), **maps, **lists, gaps=list(map(text, items(data.get("gaps")))))

    @property
    def root(self) -> Record:
        return Record.of(self.stack, "stack")

    @property
    def id(self) -> str:
        return text(self.stack.get("id"))

    @property
    def timeout_mins(self) -> int | None:
        minutes = self.stack.get("timeout_mins")
        return min(minutes, _LONGEST_TIMEOUT_MINS) if type(minutes) is int and minutes > 0 else None

    @property
    def disable_rollback(self) -> bool:
        return self.stack.get("disable_rollback") is not False

    @property
    def in_progress(self) -> bool:
        return self.root.status is Status.IN_PROGRESS

    @property
    def is_deleting(self) -> bool:
        """Whether the stack's latest operation is a delete, however that has ended."""
        return self.root.action is Action.DELETE

    @property
    def has_whole_template(self) -> bool:
        """A delete begins by taking the resources out of the root template, and leaves its other sections."""
        is_stripped = self.is_deleting and not self.template.get("resources")
        return bool(self.template) and not (self.is_emptied or is_stripped)

    @property
    def is_emptied(self) -> bool:
        """When it rolls back a create, Heat forgets the template and the settings. A delete may, too."""
        return len(self.template) <= 1 and self.root.action in (Action.ROLLBACK, Action.DELETE)

    @property
    def mark(self) -> str:
        """A short text that changes whenever the stack does, to tell whether a reading is out of date."""
        latest = self.events[-1].get("id") if self.events else ""
        return f"{text(self.stack.get('stack_status'))} {text(latest)}"
