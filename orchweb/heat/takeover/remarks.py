"""Names what does not come along when a stack is taken over."""

from collections.abc import Iterator

from orchweb.engine.state import ResourceState
from orchweb.heat.takeover.holding import polls_swift
from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.hot.values import is_known
from orchweb.resources.heat.autoscaling_group import AutoScalingGroup
from orchweb.resources.heat.scaling_policy import ScalingPolicy
from orchweb.resources.heat.software_config import SoftwareConfig
from orchweb.resources.heat.wait_handles import Handle
from orchweb.resources.nova.key_pair import KeyPair

RENEWED = (SoftwareConfig, Handle)
"""These exist only in Heat's own records. orchweb makes its own, with new ids."""


def is_off_size(state: ResourceState) -> bool:
    """Whether an autoscaling group would or might be resized by any update."""
    if not isinstance(state.resource_type, AutoScalingGroup) or state.nested is None:
        return False
    desired = state["desired_capacity"]
    return not is_known(desired) or bool(desired and desired != len(state.nested.members))


def not_kept(state: ResourceState) -> Iterator[Problem]:
    """The messages name no resource, so that the members of a group are reported together."""
    resource_type = state.resource_type
    if state.external:
        return
    if resource_type.guest_transport(state) == "software_config_transport" and not polls_swift(state):
        yield codes.NOT_KEPT(
            "The server's agent still polls Heat, so no deployment from orchweb will reach it.",
            hint="Give the agent the server's attribute os_collect_config, or replace the server.",
        )
    if isinstance(resource_type, Handle):
        yield codes.NOT_KEPT("The handle gets a new URL. Signals that are sent to Heat's will not arrive.")
    if isinstance(resource_type, ScalingPolicy):
        hint = (
            "Give the new URL to whatever calls it. For an alarm of this stack, run `orchweb check --repair`."
        )
        yield codes.NOT_KEPT(
            "The scaling policy gets a new URL, and its callers still have Heat's.", hint=hint
        )
    if (
        isinstance(resource_type, KeyPair)
        and state["save_private_key"] is True
        and not state["public_key"]
        and not is_known(state.attributes.get("private_key"))
    ):
        yield codes.NOT_KEPT("Heat does not give the private key, which will be empty.")
    if is_off_size(state):
        message = "The group keeps its members, but the next deploy takes it to its desired_capacity."
        yield codes.NOT_KEPT(message, hint="Leave desired_capacity out to keep the size that it has.")
    if resource_type.is_always_replaced(state.properties):
        yield codes.NOT_KEPT("Every deploy replaces this resource, as in Heat.")
