from collections.abc import Iterable
from random import Random

from orchweb.hot import codes
from orchweb.hot.constraints import AllowedValues
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Property
from orchweb.hot.values import Value
from orchweb.resources import fields
from orchweb.resources.base import ResourceType, Step, Wait
from orchweb.resources.families import Family
from orchweb.resources.resource import Context, Resource, now

FOR_EVER = 10**9
"""Longer than any operation may take, and small enough to compute with."""


def _amount(description: str, default: float) -> Property:
    return fields.number(description, 0, default=default, updatable=True)


class Delay(ResourceType):
    """Takes time, to hold back or spread out the resources that depend on it."""

    name = "OS::Heat::Delay"
    family = Family.WAIT
    properties = {
        "min_wait": _amount("The fewest seconds to wait.", 0),
        "max_jitter": _amount("The most that chance adds, in units of jitter_multiplier.", 0),
        "jitter_multiplier": _amount("Seconds for each unit of jitter.", 1.0),
        "actions": Property(
            "list",
            "When to wait.",
            default=["CREATE"],
            constraints=[AllowedValues(["CREATE", "DELETE", "SUSPEND", "RESUME"])],
            updatable=True,
        ),
    }
    may_lack_id = True

    def create(self, resource: Resource, context: Context) -> Step:
        resource.physical_id = resource.physical_name
        return _wait(resource, context, "CREATE")

    def delete(self, resource: Resource, context: Context) -> Step:
        return _wait(resource, context, "DELETE")

    def suspend(self, resource: Resource, context: Context) -> Step:
        return _wait(resource, context, "SUSPEND")

    def resume(self, resource: Resource, context: Context) -> Step:
        return _wait(resource, context, "RESUME")

    def assumptions(self, resource: Resource) -> Iterable[Problem]:
        if resource.physical_id:
            yield codes.ASSUMED("The delay {name} is assumed to have passed.", name=resource.name)

    def reference(self, resource: Resource) -> Value:
        return resource.name


def _wait(resource: Resource, context: Context, action: str) -> Step:
    if action not in resource["actions"] or context.rehearsing:
        return None
    least, jitter, unit = (
        min(resource[name], FOR_EVER) for name in ("min_wait", "max_jitter", "jitter_multiplier")
    )
    # Seeded, so that each call of the step within one action draws the same number.
    seconds = least + jitter * unit * Random(f"{resource.id} {resource.started_at.timestamp()}").random()
    left = seconds - (now() - resource.started_at).total_seconds()
    return Wait(f"its delay of {seconds:g} seconds to pass", left) if left > 0 else None
