from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from orchweb.cloud.protocol import CloudAction, CloudObject, NotFoundError
from orchweb.hot.values import Value
from orchweb.resources import fields, neutron
from orchweb.resources.base import Step, Wait
from orchweb.resources.cloud_types.exclusive import ExclusiveType
from orchweb.resources.cloud_types.step import StepContext, values_of
from orchweb.resources.families import Family
from orchweb.resources.fields import name_of
from orchweb.resources.neutron import dependencies
from orchweb.resources.neutron.base import NeutronType
from orchweb.resources.resource import Claim, Resource

_ADDED = "sub_ports"
"""In `data`: the ports that the resource may have added. Others, such as a container host's, stay."""
_SUBPORT = {
    "port": name_of(neutron.PORT, required=True, sent_as="port_id"),
    "segmentation_type": fields.choice("How its traffic is told apart.", "vlan", required=True),
    "segmentation_id": fields.integer("Its VLAN, as the server sees it.", 1, 4094, required=True),
}


class Trunk(NeutronType, ExclusiveType):
    """Carries the networks of several ports to a server through one, as VLANs."""

    name = dependencies.TRUNK
    family = Family.PORT
    object_kind = neutron.TRUNK
    unique = ("port",)
    properties = {
        "name": fields.NAME,
        "description": fields.text("What it is for.", updatable=True, reset=""),
        "port": name_of(neutron.PORT, "The port that the server has.", required=True, sent_as="port_id"),
        "sub_ports": fields.records("The ports that it carries.", _SUBPORT, updatable=True, shared=True),
        "admin_state_up": fields.flag(
            "While this is false, its subports cannot change, and it cannot be deleted.",
            updatable=True,
            reset=True,
        ),
    }
    attributes = {"port_id": "Its port. A server that names the port by this waits for the trunk."}
    clues = {"currently disabled": "admin_state_up", "already in use on trunk": "sub_ports"}

    def claims(self, resource: Resource) -> Iterable[Claim]:
        ports = {*_ports_of(values_of(resource)), *resource.data.get(_ADDED, ())}
        return [*super().claims(resource), *(("subport", port) for port in ports)]

    def fault(self, found: CloudObject) -> str | None:
        return "Its status is DEGRADED." if found["status"] == "DEGRADED" else super().fault(found)

    def make(self, step: StepContext) -> CloudObject:
        _take_from_rivals(step, [step["port"], *_ports_of(step.values)])
        return super().make(step)

    def change(self, step: StepContext, found: CloudObject) -> Step:
        if "sub_ports" in step.pending:
            earlier = [
                rival for rival in step.displace(self.claim(step.values)) if rival.physical_id == step.id
            ]
            added = {port for holder in (step.resource, *earlier) for port in holder.data.get(_ADDED, ())}
            if (ports := sorted(added.union(_ports_of(step.values)))) != step.data.get(_ADDED):
                step.data[_ADDED] = ports
                return Wait("its intent to be stored", 0)
            if "admin_state_up" in step.pending and not found["admin_state_up"]:
                step.cloud.update(self.object_kind, step.id, {"admin_state_up": True})
            self._change_subports(step, found["sub_ports"])
        return super().change(step, found)

    def _change_subports(self, step: StepContext, present: list[dict[str, Any]]) -> None:
        wanted = self.request(step).get("sub_ports", [])
        for subport in present:
            if subport not in wanted and subport["port_id"] in step.data[_ADDED]:
                _remove(step, step.id, subport["port_id"])
        if missing := [subport for subport in wanted if subport not in present]:
            _take_from_rivals(step, [subport["port_id"] for subport in missing])
            self.act(step, CloudAction.ADD_SUBPORTS, {"sub_ports": missing})
        step.data[_ADDED] = _ports_of(step.values)
        step.applied("sub_ports")

    def describe(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        step.data.setdefault(_ADDED, _ports_of(step.values))
        return super().describe(step, found)


def _ports_of(values: dict[str, Any]) -> list[str]:
    """In a plan, any part of the values may be unknown."""
    subports = values["sub_ports"] if isinstance(values["sub_ports"], list) else ()
    return sorted({str(subport["port"]) for subport in subports if isinstance(subport, dict)})


def _take_from_rivals(step: StepContext, ports: Iterable[str]) -> None:
    for port in ports:
        for rival in step.displace(("subport", port)):
            if rival.physical_id not in ("", step.id):
                _remove(step, rival.physical_id, port)


def _remove(step: StepContext, trunk_id: str, port: str) -> None:
    with suppress(NotFoundError):
        step.cloud.act(
            neutron.TRUNK, trunk_id, CloudAction.REMOVE_SUBPORTS, {"sub_ports": [{"port_id": port}]}
        )
