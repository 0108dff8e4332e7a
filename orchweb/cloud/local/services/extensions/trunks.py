"""Trunks. Each subport is a record of its own, so that a port's trunk is found by an index."""

from orchweb.cloud.local import kinds
from orchweb.cloud.local.ledger import Records
from orchweb.cloud.local.services.manager import Manager, assumed
from orchweb.cloud.local.services.neutron import NEUTRON, NeutronManager
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError, Fields, NotFoundError

_OF_SUBPORT = ("port_id", "segmentation_type", "segmentation_id")


def require_untrunked(records: Records, port_id: str) -> None:
    for kind in (kinds.TRUNK, kinds.SUBPORT):
        for use in records.objects(kind, port_id=port_id):
            raise ConflictError(
                f"The port {port_id} is in use by the trunk {use.get('trunk_id', use['id'])}."
            )


class Trunks(NeutronManager):
    kind = kinds.TRUNK
    defaults = NEUTRON | {"admin_state_up": True, "status": "DOWN", "port_id": ""}

    def build(self, body: CloudObject) -> None:
        require_untrunked(self.records, self.records.need(kinds.PORT, body["port_id"])["id"])
        self._add(body, body.pop("sub_ports", []))

    def show(self, body: CloudObject) -> CloudObject:
        return body | {"sub_ports": [{key: sub[key] for key in _OF_SUBPORT} for sub in self._subports(body)]}

    def release(self, body: CloudObject) -> None:
        self.remove_subports(body, {"sub_ports": self._subports(body)})

    def add_subports(self, body: CloudObject, fields: Fields) -> None:
        self._require_enabled(body)
        self._add(body, fields["sub_ports"])

    def remove_subports(self, body: CloudObject, fields: Fields) -> None:
        self._require_enabled(body)
        for port_id in (subport["port_id"] for subport in fields["sub_ports"]):
            if not (found := self.records.objects(kinds.SUBPORT, port_id=port_id, trunk_id=body["id"])):
                raise NotFoundError(f"The trunk {body['id']} has no subport {port_id}.")
            self.records.remove(kinds.SUBPORT, found[0]["id"])

    def _add(self, body: CloudObject, subports: list[Fields]) -> None:
        taken = {subport["segmentation_id"] for subport in self._subports(body)}
        for subport in subports:
            port = self.records.need(kinds.PORT, subport["port_id"])
            require_untrunked(self.records, port["id"])
            if port["id"] == body["port_id"] or port["device_id"]:
                raise ConflictError(f"The port {port['id']} is in use, and cannot be a subport.")
            if (vlan := subport["segmentation_id"]) in taken:
                raise ConflictError(f"The VLAN {vlan} is already in use on trunk {body['id']}.")
            networks = [self._network_of(port_id) for port_id in (port["id"], body["port_id"])]
            if not assumed(*networks) and networks[0]["mtu"] > networks[1]["mtu"]:
                raise CloudError(f"The subport {port['id']} cannot have a larger MTU than its trunk.")
            taken.add(vlan)
            Manager(self.records, kinds.SUBPORT).create({**subport, "trunk_id": body["id"]})

    def _network_of(self, port_id: str) -> CloudObject:
        return self.records.need(kinds.NETWORK, self.records.need(kinds.PORT, port_id)["network_id"])

    def _subports(self, body: CloudObject) -> list[CloudObject]:
        return self.records.objects(kinds.SUBPORT, trunk_id=body["id"])

    def _require_enabled(self, body: CloudObject) -> None:
        if not body["admin_state_up"]:
            raise ConflictError(f"The trunk {body['id']} is currently disabled.")
