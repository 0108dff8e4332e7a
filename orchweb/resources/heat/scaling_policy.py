import math
from collections.abc import Iterable
from fractions import Fraction

from orchweb.hot import codes
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import Value, is_known
from orchweb.resources import fields
from orchweb.resources.base import ResourceType, Step
from orchweb.resources.families import Family
from orchweb.resources.heat.autoscaling_group import (
    AutoScalingGroup,
    cooldown_left,
    in_service,
    leaving_at,
    resize,
)
from orchweb.resources.id_checks import check_reference
from orchweb.resources.resource import Context, PlanContext, Resource
from orchweb.resources.stand_ins.acting import StandIn

CHANGE, EXACT, PERCENT = "change_in_capacity", "exact_capacity", "percent_change_in_capacity"


class ScalingPolicy(ResourceType):
    """Resizes an autoscaling group each time that it is signalled. Its events say what came of each."""

    name = "OS::Heat::ScalingPolicy"
    family = Family.POLICY
    properties = {
        "auto_scaling_group_id": fields.text("The id of the group.", required=True),
        "adjustment_type": fields.choice(
            "How to read scaling_adjustment.", CHANGE, EXACT, PERCENT, required=True, updatable=True
        ),
        "scaling_adjustment": fields.number(
            "The change, the new size or the percentage.", required=True, updatable=True
        ),
        "min_adjustment_step": fields.integer(
            "The smallest change that a percentage makes.", 0, updatable=True
        ),
        "cooldown": fields.number("Takes the place of the group's cooldown.", updatable=True),
    }
    attributes = {
        "alarm_url": "A secret URL. A POST to it signals the policy.",
        "signal_url": "The same URL.",
    }
    takes_signals = defers_signals = True

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        group = check_reference(resource, context, "auto_scaling_group_id", AutoScalingGroup)
        yield from map(Problem.as_warning, group)  # Nothing fails until it is signalled.
        step, adjustment_type = resource["min_adjustment_step"], resource["adjustment_type"]
        if step is not None and is_known([step, adjustment_type]) and adjustment_type != PERCENT:
            message = "min_adjustment_step is only for the adjustment_type {kind}."
            yield codes.CONSTRAINT(message, kind=PERCENT, at=("properties", "min_adjustment_step"))

    def create(self, resource: Resource, context: Context) -> Step:
        resource.physical_id = resource.id.hex
        return self.resume(resource, context)

    def suspend(self, resource: Resource, context: Context) -> Step:
        resource.data["suspended"] = True
        return None

    def resume(self, resource: Resource, context: Context) -> Step:
        resource.data.pop("suspended", None)
        resource.attributes = dict.fromkeys(self.attributes, context.signal_url(resource))
        return None

    update = resume

    def adopt(self, resource: Resource, context: Context) -> Step:
        resource.data = {}  # Heat's export has its own credentials here.
        return self.resume(resource, context)

    def signal(self, resource: Resource, payload: Value, context: Context) -> str | None:
        group = context.find(resource.properties["auto_scaling_group_id"])
        if group and isinstance(group.resource_type, StandIn):
            return f"no action, as {group.name} is a stand-in"
        if group is None or not isinstance(group.resource_type, AutoScalingGroup) or group.child is None:
            value = resource.properties["auto_scaling_group_id"]
            raise ProblemError(codes.UNKNOWN_OBJECT("There is no autoscaling group {value}.", value=value))
        if resource.data.get("suspended"):
            return "no action, as the stack is suspended"
        current = len(in_service(group))
        size = min(max(_adjusted(resource, current), group["min_size"]), group.data["most"])
        if size == current:
            return f"no action, as {group.name} would stay at the size {size}"
        if left := cooldown_left(group):
            return f"no action, as {group.name} is in cooldown for {math.ceil(left)} more seconds"
        context.rebuild(group, leaving_at(group, size))
        resize(group, size, group["cooldown"] if resource["cooldown"] is None else resource["cooldown"])
        return f"resizing {group.name} from {current} to {size}"


def _adjusted(policy: Resource, current: int) -> int:
    amount, adjustment_type = policy["scaling_adjustment"], policy["adjustment_type"]
    if adjustment_type != PERCENT:
        return int(amount) + (current if adjustment_type == CHANGE else 0)
    # A percentage rounds towards no change, but never all the way.
    change = current * Fraction(str(+amount)) / 100
    step = max(int(abs(change)), bool(change), policy["min_adjustment_step"] or 0)
    return current + (step if amount > 0 else -step if amount < 0 else 0)
