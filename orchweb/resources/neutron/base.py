"""What Neutron's objects have in common: tags, and fields that a template passes straight on."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from orchweb.cloud.protocol import CloudObject, NotFoundError
from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value, reveal
from orchweb.resources import neutron
from orchweb.resources.cloud_types.objects import ObjectType
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.drift import Drift
from orchweb.resources.fields import Field, LeftOut, key_of, name_of, texts
from orchweb.resources.resource import PlanContext, Resource

TAGS = texts("Tags to put on it.", updatable=True, sent_as=None, shown_as="tags", left_out=LeftOut.EMPTY)
VALUE_SPECS = Field("map", "More fields, sent as they are.", default={}, updatable=True, sent_as=None)
QOS_POLICY = name_of(neutron.QOS_POLICY, updatable=True, sent_as="qos_policy_id", left_out=LeftOut.KEPT)
NEEDS_ADMIN = "It needs calls that only the cloud's administrator may make."
ACCESS_FLAGS = {"access_as_shared": "shared", "access_as_external": "router:external"}
"""The actions of an RBAC policy, and the flag of its object that each can raise."""


class NeutronType(ObjectType):
    create_shows_all = True

    def plan(self, resource: Resource, context: PlanContext) -> Iterator[Problem]:
        yield from super().plan(resource, context)
        specs = reveal(resource.properties.get("value_specs"))
        for key in specs if isinstance(specs, dict) else ():
            if key in self.properties or key in ("shared", "tenant_id"):
                at = ("properties", "value_specs", key)
                hint = "Set it as a property." if key in self.properties else None
                yield codes.CONSTRAINT("{name} is not allowed in value_specs.", name=key, at=at, hint=hint)

    def request(self, step: StepContext) -> dict[str, Any]:
        return super().request(step) | (step.values.get("value_specs") or {})

    def changes(self, step: StepContext) -> dict[str, Any]:
        changes = super().changes(step)
        if "value_specs" in step.pending:  # Many can be sent only once, so those that stand are left out.
            found = self.read(step)
            changes |= {key: value for key, value in step["value_specs"].items() if found.get(key) != value}
        return changes | ({"tags": step["tags"] or []} if "tags" in step.pending else {})

    def complete(self, step: StepContext, found: CloudObject) -> bool:
        tags = step.values.get("tags") or []
        if missing := set(tags) - set(found.get("tags") or ()):
            step.cloud.update(self.object_kind, step.id, {"tags": tags})
        return bool(missing)

    def expected(self, step: StepContext) -> dict[str, Value]:
        """A key of `value_specs` has the last word on its field."""
        specs, expected = step.values.get("value_specs") or {}, super().expected(step)
        return {name: expected[name] for name in expected if key_of(name, self.properties[name]) not in specs}

    def shown(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        """The cloud does not show all that it takes."""
        specs = step.values.get("value_specs") or {}
        shown = {"value_specs": {key: found.get(key, value) for key, value in specs.items()}} if specs else {}
        return super().shown(step, found) | shown

    def compare(self, step: StepContext, found: CloudObject) -> Iterator[Drift]:
        """A flag may have been raised by an RBAC policy, which some stack may own."""
        actions = {flag: action for action, flag in ACCESS_FLAGS.items()}
        for drift in super().compare(step, found):
            key = (
                drift.path[-1] if drift.name == "value_specs" else key_of(drift.name, step.schema[drift.name])
            )
            action = actions.get(str(key)) if drift.found is True else None
            yield replace(drift, makers=_grants(step, action)) if action else drift


def _grants(step: StepContext, action: str) -> tuple[str, ...]:
    """The ids of the RBAC policies that raise the object's flag for an action."""
    with suppress(NotFoundError):
        return tuple(
            policy["id"]
            for policy in step.cloud.objects(neutron.RBAC_POLICY, object_id=step.id, action=action)
            if action != "access_as_shared" or policy["target_tenant"] in ("*", step.cloud.project_id)
        )
    return ()
