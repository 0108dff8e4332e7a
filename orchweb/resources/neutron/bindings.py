"""Leads floating IPs to ports, for the three types that can: the floating IP, an association and a server."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from orchweb.cloud.protocol import ConflictError
from orchweb.resources import neutron
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.resource import Claim

T = TypeVar("T")
MAX_CLEARINGS = 2


def claim(floating_id: str | None) -> Claim:
    return "floating IP", floating_id


def binding(port_id: str | None, fixed_ip: str | None) -> dict[str, Any]:
    return {"port_id": port_id} | ({"fixed_ip_address": fixed_ip} if fixed_ip else {})


def bind(step: StepContext, floating_id: str, wanted: Mapping[str, Any]) -> None:
    step.displace(claim(floating_id))
    making_way(step, wanted["port_id"], lambda: step.cloud.update(neutron.FLOATING_IP, floating_id, wanted))


def unbind(step: StepContext, floating_id: str) -> None:
    step.displace(claim(floating_id))
    step.cloud.update(neutron.FLOATING_IP, floating_id, {"port_id": None})


def release(step: StepContext, port_id: str) -> None:
    """Take the stack's floating IPs off a port before it loses its address or router, as Neutron demands.

    Whichever resource bound one binds it again, once the port that it names is ready.
    """
    for floating in step.cloud.objects(neutron.FLOATING_IP, port_id=port_id):
        if step.unsettle(claim(floating["id"])) or _is_claimed(step, floating["id"]):
            unbind(step, floating["id"])


def _is_claimed(step: StepContext, floating_id: str) -> bool:
    return claim(floating_id) in step.resource.resource_type.claims(step.resource)


def making_way(step: StepContext, port_id: str | None, call: Callable[[], T]) -> T:
    """If the port has, or has only just lost, a floating IP that has to yield, clear it and call again."""
    for _ in range(MAX_CLEARINGS if port_id else 0):
        try:
            return call()
        except ConflictError:
            for floating in step.cloud.objects(neutron.FLOATING_IP, port_id=str(port_id)):
                if step.displace(claim(floating["id"])):
                    unbind(step, floating["id"])
    return call()
