"""What flavors and volume types share: a unique name, extra specs, and the projects that may use them."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from msgspec import Struct

from orchweb.cloud.protocol import CloudAction, CloudObject, ObjectKind
from orchweb.hot.values import Value
from orchweb.resources import fields, keystone
from orchweb.resources.base import Step
from orchweb.resources.cloud_types.exclusive import ExclusiveType
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.drift import Drift
from orchweb.resources.drift.compare import differences

SPECS = fields.Field(
    "map",
    "Its extra specs.",
    updatable=True,
    sent_as=None,
    shown_as="extra_specs",
    left_out=fields.LeftOut.EMPTY,
)
PROJECTS = fields.texts(
    "The projects that may use it, if it is not public.",
    items=fields.name_of(keystone.PROJECT),
    default=[],
    updatable=True,
    sent_as=None,
)


class Specs(Struct, frozen=True):
    property_name: str
    add: CloudAction
    remove: CloudAction


class Audience(Struct, frozen=True):
    property_name: str
    object_kind: ObjectKind
    """Lists the projects below the object, each under its route's `id_field`."""
    grant: CloudAction
    revoke: CloudAction
    argument: str
    """What the two actions call the project."""


class OfferingType(ExclusiveType):
    """Specs and projects that were added by hand last until a repair, or until their property changes."""

    needs_admin = True
    specs: ClassVar[Specs]
    audience: ClassVar[Audience]

    def projects(self, step: StepContext) -> set[str]:
        return set(filter(None, step[self.audience.property_name] or ()))

    def change(self, step: StepContext, found: CloudObject) -> Step:
        if self.specs.property_name in step.pending:
            for key in sorted(_specs_of(found).keys() - self._wanted_specs(step).keys()):
                self.act(step, self.specs.remove, {"key": key})
        if self.audience.property_name in step.pending and not self._is_public(found):
            for project in sorted(self._admitted(step) - self.projects(step)):
                self.act(step, self.audience.revoke, {self.audience.argument: project})
        return super().change(step, found)

    def complete(self, step: StepContext, found: CloudObject) -> bool:
        step.context.memo.forget(*((self.object_kind, found[key]) for key in ("name", "id")))
        present, wanted = _specs_of(found), self._wanted_specs(step)
        if lacking := {key: value for key, value in wanted.items() if present.get(key) != str(value)}:
            self.act(step, self.specs.add, lacking)
        for project in () if step["is_public"] else sorted(self.projects(step) - self._admitted(step)):
            self.act(step, self.audience.grant, {self.audience.argument: project})
        return bool(lacking)

    def shown(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        return super().shown(step, found) | {"is_public": self._is_public(found)}

    def compare(self, step: StepContext, found: CloudObject) -> Iterator[Drift]:
        yield from super().compare(step, found)
        if not (step["is_public"] or self._is_public(found)):
            name = self.audience.property_name
            expected = step[name] if any(step[name] or ()) else sorted(self.projects(step))
            yield from differences(self.properties, {name: expected}, {name: sorted(self._admitted(step))})

    def _wanted_specs(self, step: StepContext) -> Mapping[str, Any]:
        return step[self.specs.property_name] or {}

    def _admitted(self, step: StepContext) -> set[str]:
        kind = self.audience.object_kind
        return {entry[kind.route.id_field] for entry in step.cloud.objects(kind, parent=step.id)}

    def _is_public(self, found: CloudObject) -> bool:
        return bool(found.get("is_public", found.get("os-flavor-access:is_public")))


def _specs_of(found: CloudObject) -> Mapping[str, str]:
    return found.get("extra_specs") or {}
