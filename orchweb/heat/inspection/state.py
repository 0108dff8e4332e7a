"""The engine's state classes for what Heat holds, and the unknowns that stand for values that it hides."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self
from uuid import UUID, uuid5

from orchweb.engine.provenance import NOT_TOLD
from orchweb.engine.provenance.steps import UNTOLD
from orchweb.engine.state import Action, ResourceState, StackState
from orchweb.heat.inspection.reading import Record
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import (
    MASK,
    Secret,
    Unknown,
    Value,
    Why,
    conceal,
    is_unknown,
    leaves,
    measure,
    opened,
    transform,
)
from orchweb.resources.catalogue import UNCHECKED

MASKED = Unknown("a secret that Heat does not tell", Why.MASKED)

OutdatedTest = Callable[["HeatResource", str], bool]
"""Whether what reads that attribute of a resource may hold a value that it no longer has."""


@dataclass(eq=False, kw_only=True)
class HeatStack(StackState):
    """A stack in Heat. Its `id` is not Heat's, since several projects may each keep a copy of one stack."""

    heat_id: str = ""

    @property
    def arn(self) -> str:
        return f"arn:openstack:heat::{self.project_id}:stacks/{self.name}/{self.heat_id}"

    def add(self, name: str, record: Record | None = None) -> "HeatResource":
        resource_id = self.id_of(f"resource {name}")
        resource = HeatResource(name=name, resource_type=UNCHECKED, stack=self, id=resource_id, record=record)
        self.members[name] = resource
        return resource

    def drop_unlisted(self) -> None:
        for name, member in list(self.members.items()):
            if not (isinstance(member, HeatResource) and member.record):
                del self.members[name]

    def id_of(self, part: str) -> UUID:
        """The same at each reading, so that links to a stored copy outlast a refresh."""
        return uuid5(self.id, ascii(part))

    def child(self, owner: ResourceState, name: str, heat_id: str) -> Self:
        stack_id = self.id_of(f"stack {owner.name}")
        return type(self)(name=name, project_id=self.project_id, owner=owner, id=stack_id, heat_id=heat_id)


@dataclass(eq=False, kw_only=True)
class HeatResource(ResourceState):
    record: Record | None = field(default=None, repr=False)
    """None if Heat did not list the resource."""
    is_outdated: OutdatedTest | None = field(default=None, repr=False)

    def attribute(self, name: str, selector: Selector) -> Value:
        return (
            UNTOLD if self.is_outdated and self.is_outdated(self, name) else super().attribute(name, selector)
        )

    @property
    def unresolved(self) -> Value:
        return (self.record and super().unresolved) or UNTOLD


def is_masked(value: Value) -> bool:
    """Whether any part of the value derives from a secret that Heat does not tell."""
    return any(is_unknown(leaf, Why.MASKED) for leaf in leaves(value))


def marked_like(ours: Value, told: Value, secrets: Secrets) -> Value:
    """Heat's value, marked secret where our own evaluation shows it to derive from a secret."""
    if isinstance(ours, dict) and isinstance(told, dict):
        return {key: marked_like(ours.get(key), item, secrets) for key, item in told.items()}
    if isinstance(ours, list) and isinstance(told, list) and len(ours) == len(told):
        return [marked_like(*pair, secrets) for pair in zip(ours, told, strict=True)]
    if measure(ours).secret or is_masked(ours):
        secrets.add_derived(opened(told := conceal(told)))
    return told


def replace_unknowns(stack: StackState) -> None:
    """Replace the unknowns in a stack's values, and in those of its own resources."""
    stack.parameters = _storable(stack.parameters)
    for output in stack.outputs.values():
        if is_unknown(output.value, Why.NEVER_BUILT):
            output.value, output.note = None, output.value.origin
        output.value = _storable(output.value)
    for resource in stack.members.values():
        told = {name: value for name, value in resource.attributes.items() if not isinstance(value, Unknown)}
        resource.attributes, resource.data = _storable(told), _storable(resource.data)
        if resource.action is Action.INIT:
            resource.properties, resource.metadata, resource.update_policy = {}, {}, {}
        resource.properties, resource.metadata = _storable(resource.properties), _storable(resource.metadata)
        resource.update_policy = _storable(resource.update_policy)


def _storable(value: Value) -> Value:
    def spell(item: Value) -> Value:
        if not isinstance(item, Unknown):
            return item
        return {Why.MASKED: Secret(MASK), Why.NEVER_BUILT: None}.get(item.reason, NOT_TOLD)

    return transform(value, spell)
