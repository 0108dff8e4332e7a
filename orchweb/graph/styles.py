"""How a node is shown. Each style has its own sign and its own words, so none relies on colour."""

from enum import Enum

from orchweb.engine.state import Action, FailureRole, Status

_RING = "M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 1 0 0-13"


class NodeStyle(Enum):
    """In order of urgency. A sign is the stroke of an SVG path, 16 units square."""

    CAUSE = "cause", "M4 4l8 8M12 4l-8 8"
    FAILED = "failed", f"{_RING}M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4"
    THROUGH = "failed through", "M4 2.5v5a3 3 0 0 0 3 3h6M10 7.5l3 3l-3 3"
    BROKEN = "broken output", "M8 2L1.5 13.5h13zM8 6.5v3M8 11.5v.1"
    DRIFTED = "drifted", "M3 6h10M3 10h10M10.5 2.5l-5 11"
    REMOVE = "to delete", "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.7 9h6.6l.7-9"
    REPLACE = "to replace", "M2.5 5.5h11l-3-3M13.5 10.5h-11l3 3"
    UPDATE = "to update", "M3 13l.6-3l7-7l2.4 2.4l-7 7z"
    ADD = "to add", "M3 8h10M8 3v10"
    RUNNING = "in progress", "M8 2a6 6 0 1 1-6 6"
    BLOCKED = "blocked", f"{_RING}M3.5 12.5l9-9"
    PENDING = "not started", "M3.5 8h.1M8 8h.1M12.5 8h.1"
    DELETED = "deleted", "M4 8h8"
    COMPLETE = "complete", "M3 8.5l3.5 3.5l6.5-7.5"
    KEEP = "unchanged", "M4 6h8M4 10h8"
    PLANNED = "planned", "M4.5 4.5h7v7h-7z"

    def __init__(self, label: str, sign: str) -> None:
        self.label, self.sign = label, sign

    @property
    def slug(self) -> str:
        return self.name.lower()

    @property
    def broadly(self) -> "NodeStyle":
        """Causes, and their parents, are failures too."""
        return NodeStyle.FAILED if self in (NodeStyle.CAUSE, NodeStyle.THROUGH) else self

    @classmethod
    def of(cls, action: str, status: str, role: str = FailureRole.NONE) -> "NodeStyle":
        if role:
            return cls[role.upper()]
        if status != Status.COMPLETE:
            return cls.FAILED if status == Status.FAILED else cls.RUNNING
        if action == Action.INIT:
            return cls.PENDING
        return cls.DELETED if action == Action.DELETE else cls.COMPLETE


URGENCY = {style: rank for rank, style in enumerate(NodeStyle)}
FAILURES = (NodeStyle.CAUSE, NodeStyle.FAILED, NodeStyle.THROUGH, NodeStyle.BROKEN)
CHANGES = (NodeStyle.REMOVE, NodeStyle.REPLACE, NodeStyle.UPDATE, NodeStyle.ADD)
