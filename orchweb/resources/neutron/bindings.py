"""Leads floating IPs to ports, for the three types that can: the floating IP, an association and a server."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from orchweb.cloud.protocol import ConflictError, ObjectKind
from orchweb.resources.cloud_types import rivals
from orchweb.resources.cloud_types.work import StepContext
from orchweb.resources.resource import Claim

T = TypeVar("T")
MAX_CLEARINGS = 2


def claim(floating_id: str | None) -> Claim:
    return "floating IP", floating_id


def binding(port_id: str | None, fixed_ip: str | None) -> dict[str, Any]:
    return {"port_id": port_id} | ({"fixed_ip_address": fixed_ip} if fixed_ip else {})


def bind(work: StepContext, floating_id: str, wanted: Mapping[str, Any]) -> None:
    rivals.take(work, claim(floating_id))
    making_way(
        work, wanted["port_id"], lambda: work.cloud.update(ObjectKind.FLOATING_IP, floating_id, wanted)
    )


def unbind(work: StepContext, floating_id: str) -> None:
    rivals.take(work, claim(floating_id))
    work.cloud.update(ObjectKind.FLOATING_IP, floating_id, {"port_id": None})


def release(work: StepContext, port_id: str) -> None:
    """Take the stack's floating IPs off a port before it loses its address or router, as Neutron demands.

    Whichever resource bound one binds it again, once the port that it names is ready.
    """
    for floating in work.cloud.objects(ObjectKind.FLOATING_IP, port_id=port_id):
        binders = rivals.heirs(work, claim(floating["id"]))
        work.resource.displaces += binders
        if rivals.take(work, claim(floating["id"])) or binders or _is_claimed(work, floating["id"]):
            unbind(work, floating["id"])


def _is_claimed(work: StepContext, floating_id: str) -> bool:
    return claim(floating_id) in work.resource.resource_type.claims(work.resource)


def making_way(work: StepContext, port_id: str | None, call: Callable[[], T]) -> T:
    """If the port has, or has only just lost, a floating IP that has to yield, clear it and call again."""
    for _ in range(MAX_CLEARINGS if port_id else 0):
        try:
            return call()
        except ConflictError:
            for floating in work.cloud.objects(ObjectKind.FLOATING_IP, port_id=str(port_id)):
                if rivals.take(work, claim(floating["id"])):
                    unbind(work, floating["id"])
    return call()
