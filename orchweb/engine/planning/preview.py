"""What a create or an update would do, read off its validation."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from orchweb.engine.changes import Verdict
from orchweb.engine.planning.validate import Validation
from orchweb.engine.prepare import Prepared
from orchweb.engine.state import ResourceState
from orchweb.engine.tree import StackNode
from orchweb.hot.values import Unknown, Value, is_known, transform
from orchweb.resources.base import NestingType

KNOWN_AFTER_APPLY = "(known after apply)"
LEFT_OVER = "left over from an earlier update"


@dataclass(frozen=True)
class PropertyChange:
    name: str
    old: Value
    new: Value
    known: bool


@dataclass(frozen=True)
class PlannedChange:
    """Values are masked, and hold no unknowns."""

    resource: ResourceState = field(repr=False)
    verdict: Verdict
    """Keep, add, update, replace or delete."""
    certain: bool = True
    """False if values that are known only after apply may make it less than this."""
    because: str = ""
    properties: list[PropertyChange] = field(default_factory=list)
    contents_known: bool = True
    """False for a nested stack or group whose resources depend on what is known only after apply."""

    def to_json(self) -> dict[str, Value]:
        return {
            "resource": self.resource.address,
            "type": self.resource.type,
            "change": str(self.verdict),
            "certain": self.certain,
            "because": self.because or None,
            "properties": [vars(one) for one in self.properties],
            "contents_known": self.contents_known,
        }


def preview(validation: Validation) -> list[PlannedChange]:
    """Every resource at every depth, each before those inside it."""
    return list(_stack(validation, validation.node)) if validation.node else []


def _stack(validation: Validation, stack: StackNode) -> Iterator[PlannedChange]:
    prepared = [validation.prepared[node] for node in stack.order]
    for one in prepared:
        inside = list(_stack(validation, one.node.child)) if one.node.child else []
        yield _resource(validation, one, inside)
        yield from inside
    replaced = {one.change.existing for one in prepared if one.change.verdict is Verdict.REPLACE}
    for retired in stack.state.retired:
        doomed = [
            *([] if retired in replaced else [retired]),
            *(retired.nested.walk() if retired.nested else ()),
        ]
        for resource in doomed:
            # Where another has its name, the list would seem to give one resource two fates.
            is_left_over = resource is retired and resource.name in stack.state.members
            if not resource.untried:
                yield PlannedChange(resource, Verdict.DELETE, because=LEFT_OVER if is_left_over else "")


def _resource(validation: Validation, prepared: Prepared, inside: list[PlannedChange]) -> PlannedChange:
    change, state = prepared.change, prepared.node.state
    verdict, certain = change.verdict, change.certain and prepared.node.certain
    contents_known = not isinstance(state.kind, NestingType) or prepared.node.child is not None
    if verdict is Verdict.CONTINUE:
        verdict = Verdict(state.action.lower().replace("create", "add"))
    elif verdict is Verdict.UPDATE and prepared.node.child and not change.changed:
        busy = [one for one in inside if one.verdict is not Verdict.KEEP]
        verdict, certain = (verdict, any(one.certain for one in busy)) if busy else (Verdict.KEEP, True)

    def shown(value: Value) -> Value:
        pending = transform(value, lambda item: KNOWN_AFTER_APPLY if isinstance(item, Unknown) else item)
        return validation.secrets.mask_value(pending)

    new = prepared.wanted.properties
    old = {} if verdict is Verdict.ADD else state.previous or change.existing.properties
    names = (
        [name for name, value in new.items() if value is not None]
        if verdict is Verdict.ADD
        else change.changed
    )
    properties = [
        PropertyChange(name, shown(old.get(name)), shown(new.get(name)), is_known(new.get(name)))
        for name in names
    ]
    return PlannedChange(state, verdict, certain, change.because, properties, contents_known)
