"""What Neutron's objects have in common: tags, and fields that a template passes straight on."""

from collections.abc import Iterator
from typing import Any

from orchweb.cloud.protocol import CloudObject
from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value, reveal
from orchweb.resources import neutron
from orchweb.resources.cloud_types.objects import ObjectType
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.fields import Field, key_of, name_of, texts
from orchweb.resources.resource import Claim, PlanContext, Resource

TAGS = texts("Tags to put on it.", updatable=True, sent_as=None)
VALUE_SPECS = Field("map", "More fields, sent as they are.", default={}, updatable=True, sent_as=None)
QOS_POLICY = name_of(neutron.QOS_POLICY, updatable=True, sent_as="qos_policy_id")
NEEDS_ADMIN = "It needs calls that only the cloud's administrator may make."
ACCESS_FLAGS = {"access_as_shared": "shared", "access_as_external": "router:external"}
"""The actions of an RBAC policy, and the flag of its object that each can raise."""


def access_to(object_id: Value, action: Value) -> Claim:
    return "access", str(object_id), str(action)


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

    def drift(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        """A flag that one of the stack's RBAC policies has raised is as the template says."""
        raised = [flag for action, flag in ACCESS_FLAGS.items() if step.heirs(access_to(step.id, action))]
        drift = super().drift(step, found).items()
        return {name: value for name, value in drift if key_of(name, self.properties[name]) not in raised}
