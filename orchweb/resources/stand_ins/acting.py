"""Makes a resource type of Heat's facts. Its resources exist only in a rehearsal, and do nothing there."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import ClassVar

from orchweb.hot import codes
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value, is_known, reveal
from orchweb.resources import fields, plugins
from orchweb.resources.base import ResourceType, Step
from orchweb.resources.heat.none import Nothing
from orchweb.resources.heat.wait_handles import UrlHandle
from orchweb.resources.resource import Context, PlanContext, Resource
from orchweb.resources.stand_ins.facts import HeatField, facts_of, heat_fields
from orchweb.resources.stand_ins.made_up import made_up
from orchweb.resources.stand_ins.rules import broken_rules

_ACTED = "acted"
"""In `data`: a rehearsal made the resource. One that was read from a real Heat has no made-up values."""
_NAMED_BY = {
    "AWS::AutoScaling::LaunchConfiguration": "",
    "AWS::IAM::User": "",
    "AWS::S3::Bucket": "",
    "OS::Keystone::Region": "id",
    "OS::Mistral::CronTrigger": "name",
    "OS::Mistral::Workflow": "name",
    "OS::Octavia::AvailabilityZone": "name",
    "OS::Zaqar::Queue": "name",
}
"""For these, `get_resource` gives that property, or else a generated name."""
_REFERRED_TO_AS = {"AWS::EC2::EIP": "ip", "OS::Barbican::": "href"}
"""By the start of a type's name: the form of what `get_resource` gives."""
_SIGNAL_URLS = ("alarm_url", "AlarmUrl")
_NESTED_OUTPUTS = "AWS::CloudFormation::Stack", "Outputs."


class Rehearsed(ResourceType):
    stands_in = True

    def check(self, resource: Resource, context: Context) -> Step:
        """Outside a rehearsal, a resource of this type was made by a plug-in, and must not be forgotten."""
        if context.rehearsing:
            return None
        return plugins.unavailable(self.name, plugins.GONE).check(resource, context)

    delete = suspend = resume = snapshot = check


class StandIn(Rehearsed):
    """orchweb checks this type by Heat's schema, and rehearses it, but cannot deploy it."""

    properties: ClassVar[Mapping[str, HeatField]]
    attribute_types: ClassVar[Mapping[str, str]]
    headlines = (
        "{flavor}",
        "{InstanceType}",
        "{size} GiB",
        "{Size} GiB",
        "{CidrBlock}",
        "{node_count} nodes",
    )

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        yield from fields.mistakes(self.name, self.properties, resource.properties)
        for path, field, value in fields.walk(self.properties, resource.properties):
            if isinstance(field, HeatField) and field.unimplemented and value is not None and is_known(value):
                message = "Heat has not implemented the property {name}, and refuses it."
                yield codes.UNSUPPORTED_FEATURE(message, name=path[-1], at=path)
        yield from broken_rules(self.name, resource.properties)
        for name in self._frozen(resource.properties, resource.previous or resource.properties):
            message = "The property {name} of {type} cannot change."
            hint = "Give the resource another name, and it is made anew."
            yield codes.IMMUTABLE(message, name=name, type=self.name, at=("properties", name), hint=hint)

    def _frozen(self, new: Mapping[str, Value], old: Mapping[str, Value]) -> list[str]:
        """The immutable properties that are known to differ."""
        immutable = (name for name, field in self.properties.items() if field.immutable)
        return [
            name for name in immutable if is_known(new[name]) and reveal(new[name]) != reveal(old.get(name))
        ]

    def comparable(self, properties: Mapping[str, Value], old: Resource) -> Mapping[str, Value]:
        return fields.canonical(self.properties, properties, {})

    def forces_replacement(self, name: str, new: Mapping[str, Value], old: Resource) -> bool:
        """Where an immutable property differs, the answer is an update, which `plan` then refuses."""
        if self._frozen(new, old.properties) or (name in self.properties and self.properties[name].immutable):
            return False
        return super().forces_replacement(name, new, old)

    def steady_attributes(self, resource: Resource, changed: Collection[str]) -> Collection[str]:
        return resource.attributes.keys() - {"show", *changed}

    def create(self, resource: Resource, context: Context) -> Step:
        resource.physical_id = resource.token
        return self.update(resource, context)

    def update(self, resource: Resource, context: Context) -> Step:
        resource.data[_ACTED] = True
        values = {name: self._value_of(name, resource, context) for name in self.attribute_types}
        resource.attributes = values | {"show": {"id": self.reference(resource), **values}}
        return None

    adopt = update

    def _value_of(self, name: str, resource: Resource, context: Context) -> Value:
        if name in _SIGNAL_URLS:
            return context.signal_url(resource)
        if (written := resource.properties.get(name)) is not None:
            return written
        if name == "queue_id":
            return self.reference(resource)
        if name == "name":
            return resource.physical_name
        return made_up(name, self.attribute_types[name], f"{resource.physical_id}/{name}")

    def signal(self, resource: Resource, payload: Value, context: Context) -> str | None:
        return f"no action, as {resource.name} is a stand-in"

    def reference(self, resource: Resource) -> Value:
        if _ACTED not in resource.data or resource.external:
            return resource.physical_id
        if self.name in _NAMED_BY:
            written = resource.properties.get(_NAMED_BY[self.name])
            return written if fields.given(written) else resource.physical_name
        for start, form in _REFERRED_TO_AS.items():
            if self.name.startswith(start):
                return made_up(form, "string", resource.physical_id)
        return resource.attributes.get("AlarmUrl", resource.physical_id)

    def attribute(self, resource: Resource, name: str, selector: Selector) -> Value:
        """No schema says what lies inside an attribute, so whatever a path asks for is made up."""
        trial = Selector(selector.steps, selector.default)
        if self.name == _NESTED_OUTPUTS[0] and name.startswith(_NESTED_OUTPUTS[1]):
            found, is_there = resource.attributes.get(name, resource.unresolved), False
        else:
            found, is_there = super().attribute(resource, name, trial), not trial.misses
        if is_there or not is_known(found) or _ACTED not in resource.data:
            return found
        last_key = [step for step in (name, *selector.steps) if isinstance(step, str)][-1]
        path = "/".join(map(str, (resource.physical_id, name, *selector.steps)))
        return made_up(last_key, "string", path)


class HandleStandIn(Rehearsed, UrlHandle):
    """orchweb rehearses this handle, and keeps its signals, but cannot deploy it."""


class Placeholder(Rehearsed, Nothing):
    """Heat has retired this type. It takes any properties, builds nothing, and has null attributes."""


def stand_in(name: str) -> ResourceType | None:
    """None if Heat has no such type."""
    return _made(name) if facts_of(name) else None


@cache
def _made(name: str) -> ResourceType:
    facts = facts_of(name) or {}
    base, traits = _base_of(name, "does_nothing" in facts), {}
    if base is StandIn:
        traits = {
            "properties": heat_fields(facts.get("properties", {})),
            "update_policy": heat_fields(facts.get("update_policy", {})),
            "attributes": dict.fromkeys(facts.get("attributes", ()), ""),
            "attribute_types": facts.get("attributes", {}),
            "takes_signals": "takes_signals" in facts,
            "snapshots_on_delete": "snapshots_on_delete" in facts,
        }
    made: type[ResourceType] = type(base.__name__, (base,), {"name": name, "__doc__": base.__doc__, **traits})
    return made()


def _base_of(name: str, does_nothing: bool) -> type[ResourceType]:
    if does_nothing:
        return Placeholder
    return HandleStandIn if name == "AWS::CloudFormation::WaitConditionHandle" else StandIn
