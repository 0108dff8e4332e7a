"""Whether an L7 policy has lost its place. Its position alone shifts as other policies come and go."""

from collections.abc import Iterator

from orchweb.cloud.protocol import CloudObject
from orchweb.resources import octavia
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.drift import Drift

_ORDER = "order"
"""In `data`: the ids of the listener's policies, when this one was last known to be in its place."""


def _present(step: StepContext) -> list[str]:
    policies = step.cloud.objects(octavia.L7_POLICY, listener_id=step["listener"])
    return [policy["id"] for policy in sorted(policies, key=lambda policy: policy["position"])]


def note(step: StepContext, found: CloudObject, *, is_placed: bool = False) -> None:
    """The policy `is_placed` if the cloud has just been given its position."""
    if step["position"] and (is_placed or found["position"] == step["position"]):
        step.data[_ORDER] = _present(step)


def find(step: StepContext, found: CloudObject) -> Iterator[Drift]:
    if step["position"] in (None, found["position"]) or step.id not in (present := _present(step)):
        return
    ahead, at = set(present[: present.index(step.id)]), ("position",)
    if step.id not in (earlier := step.data.get(_ORDER, [])):
        if found["position"] != min(step["position"], len(present)):
            yield Drift(at, step["position"], found["position"])
    elif ahead.intersection(earlier) != set(earlier[: earlier.index(step.id)]).intersection(present):
        yield Drift(at, step["position"], found["position"])
    elif (newcomers := ahead.difference(earlier)) and found["position"] > step["position"]:
        yield Drift(at, step["position"], found["position"], makers=tuple(sorted(newcomers)))
