"""Floating IPs' port forwardings."""

from orchweb.cloud.local import kinds
from orchweb.cloud.local.services.manager import Manager, assumed
from orchweb.cloud.local.services.routers import FloatingIPs
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError, Fields

_UNIQUE = {
    "external_port_range": ("floatingip_id", "protocol", "external_port"),
    "internal_port_range": ("internal_port_id", "protocol", "internal_ip_address", "internal_port"),
}


class PortForwardings(Manager):
    kind = kinds.PORT_FORWARDING
    parent_field = "floatingip_id"

    def blank(self, object_id: str) -> CloudObject:
        return {"id": object_id, "description": ""}

    def build(self, body: CloudObject) -> None:
        floating = self.records.need(kinds.FLOATING_IP, body["floatingip_id"])
        port = self.records.need(kinds.PORT, body["internal_port_id"])
        if body["protocol"] == "icmp6":
            raise CloudError("A port forwarding cannot have the protocol icmp6.")
        for name, keys in _UNIQUE.items():
            alike = self.records.objects(self.kind, **{key: body[key] for key in keys})
            if any(other["id"] != body["id"] for other in alike):
                raise CloudError(f"Another port forwarding collides with its {name}.")
        if floating["port_id"] or self.records.objects(kinds.FLOATING_IP, port_id=port["id"]):
            raise ConflictError(f"The floating IP or the port {port['id']} is already bound as a whole.")
        address = body["internal_ip_address"]
        fixed = [ip for ip in port["fixed_ips"] if ip["ip_address"] == address and ":" not in address]
        if not (fixed := fixed or (port["fixed_ips"] if assumed(port) else [])):
            raise CloudError(f"The internal IP address {address} is no IPv4 address of the port.")
        subnet = self.records.need(kinds.SUBNET, fixed[0]["subnet_id"])
        body["router_id"] = FloatingIPs(self.records).router_for(floating | {"port_id": port["id"]}, subnet)
        for other in self.records.objects(self.kind, floatingip_id=floating["id"]):
            if other["id"] != body["id"] and len({other["router_id"], body["router_id"]} - {None}) > 1:
                raise CloudError(f"The floating IP already forwards through the router {other['router_id']}.")

    def update(self, body: CloudObject, fields: Fields) -> None:
        self.build(changed := body | dict(fields))
        self.records.save(self.kind, changed)

    def show(self, body: CloudObject) -> CloudObject:
        return {key: value for key, value in body.items() if key not in (self.parent_field, "router_id")}
