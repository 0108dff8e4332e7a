from collections.abc import Mapping

from orchweb.hot import codes
from orchweb.hot.diagnostics.extras import Extras
from orchweb.hot.problems import ProblemError
from orchweb.hot.schema import Property
from orchweb.hot.values import Value, reveal
from orchweb.resources import fields
from orchweb.resources.base import ResourceType, Step, Wait
from orchweb.resources.resource import Context, Resource, now


def _unused(value_type: str, default: Value) -> Property:
    return Property(
        value_type, "Accepted for Heat's own tests. It has no effect.", default=default, updatable=True
    )


class TestResource(ResourceType):
    """Stores a value, and can be told to take time or to fail."""

    name = "OS::Heat::TestResource"
    properties = {
        "value": fields.text("The text to store.", default="test_string", updatable=True),
        "fail": fields.flag("Fail on create and update.", default=False, updatable=True),
        "wait_secs": fields.number("How long each action takes. -1 is for ever.", default=0, updatable=True),
        "action_wait_secs": Property(
            "map",
            "Overrides wait_secs for single actions.",
            keys=dict.fromkeys(("create", "update", "delete"), fields.number()),
            updatable=True,
        ),
        "update_replace": fields.flag("A new value replaces the resource.", default=False, updatable=True),
        "update_replace_value": fields.text("Any change to this replaces the resource."),
        "attr_wait_secs": _unused("number", 0),
        "constraint_prop_secs": _unused("number", 0),
        "client_name": _unused("string", ""),
        "entity_name": _unused("string", ""),
    }
    attributes = {"output": "The stored text."}
    attribute_sources = {"output": "value"}

    def forces_replacement(self, name: str, new: Mapping[str, Value], old: Resource) -> bool:
        if name == "value":
            return bool(reveal(new["update_replace"]))
        return super().forces_replacement(name, new, old)

    def create(self, resource: Resource, context: Context) -> Step:
        if not resource["fail"]:
            resource.physical_id = resource.physical_name
        return self._store(resource, "create")

    def update(self, resource: Resource, context: Context) -> Step:
        if resource["value"] and reveal((resource.previous or {})["value"]) != resource["value"]:
            return self._store(resource, "update")
        return _fail_if_told(resource)

    def delete(self, resource: Resource, context: Context) -> Step:
        return _take_time(resource, "delete")

    def adopt(self, resource: Resource, context: Context) -> Step:
        resource.attributes = {"output": resource.data.get("value")}
        return None

    def _store(self, resource: Resource, action: str) -> Step:
        if not resource["fail"]:
            resource.data["value"] = resource.attributes["output"] = resource.properties["value"]
        return _take_time(resource, action) or _fail_if_told(resource)


def _take_time(resource: Resource, action: str) -> Step:
    seconds = (resource["action_wait_secs"] or {}).get(action)
    seconds = resource["wait_secs"] if seconds is None else seconds
    if seconds < 0:
        return Wait("ever, as its wait_secs is negative")
    left = seconds - (now() - resource.started_at).total_seconds()
    return Wait(f"its {seconds:g} seconds to pass", left) if left > 0 else None


def _fail_if_told(resource: Resource) -> Step:
    if resource["fail"]:
        message = "The test resource {name} failed, because its property fail is true."
        raise ProblemError(codes.RESOURCE_FAILED(message, name=resource.name, extras=Extras(test=True)))
    return None
