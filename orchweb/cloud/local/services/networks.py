"""Neutron's networks, subnets and ports."""

from secrets import token_bytes

from orchweb.cloud.local import catalogue, kinds
from orchweb.cloud.local.services import addresses
from orchweb.cloud.local.services.manager import ASSUMED, Manager, assumed
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError, Fields

NEUTRON = {"description": "", "tags": []}
ROUTER_INTERFACE = "network:router_interface"


class Networks(Manager):
    kind = kinds.NETWORK
    defaults = NEUTRON | {
        key: value for key, value in catalogue.network("", "").items() if key not in ("id", "name")
    }

    def make_up(self, body: CloudObject) -> None:
        Subnets(self.records).assume_on(body["id"], f"{body['id']}-subnet")

    def show(self, body: CloudObject) -> CloudObject:
        subnets = self.records.objects(kinds.SUBNET, network_id=body["id"])
        return body | {"subnets": [subnet["id"] for subnet in subnets]}

    def release(self, body: CloudObject) -> None:
        self.refuse_if_used(body, kinds.PORT, self.records.objects(kinds.PORT, network_id=body["id"]))
        for subnet in self.records.objects(kinds.SUBNET, network_id=body["id"]):
            Subnets(self.records).delete(subnet)


class Subnets(Manager):
    kind = kinds.SUBNET
    defaults = NEUTRON | {"ip_version": 4, "enable_dhcp": True, "dns_nameservers": [], "host_routes": []}

    def create(self, fields: Fields, token: str = "") -> CloudObject:
        no_gateway = fields.get("gateway_ip", "") is None
        return super().create({**fields, "gateway_ip": ""} if no_gateway else fields, token)

    def build(self, body: CloudObject) -> None:
        network = self.records.need(kinds.NETWORK, body["network_id"])
        if "cidr" not in body:
            self.records.need(kinds.SUBNET_POOL, body.get("subnetpool_id", ""))
            block = 64 + self.records.count(self.kind) % 64
            start, usual = (f"100.{block}.0.0", 24) if body["ip_version"] == 4 else (f"fd00:{block}::", 64)
            body["cidr"] = f"{start}/{body.get('prefixlen', usual)}"
        addresses.lay_out(body)
        body["gateway_ip"] = body["gateway_ip"] or None
        for sibling in self.records.objects(self.kind, network_id=network["id"]):
            if not addresses.is_made_up(self.records, sibling) and overlap(body, sibling):
                raise CloudError(f"The cidr {body['cidr']} overlaps with another subnet of the network.")

    def update(self, body: CloudObject, fields: Fields) -> None:
        body = body | dict(fields)
        addresses.lay_out(body)
        self.records.save(self.kind, body)

    def assume(self, name: str) -> CloudObject:
        network = catalogue.network(f"{name}-network", f"{name}-network")
        self.records.save(kinds.NETWORK, network | {ASSUMED: True})
        return self.assume_on(network["id"], name)

    def assume_on(self, network_id: str, name: str) -> CloudObject:
        block = f"10.{128 + self.records.count(self.kind) % 128}"
        body = catalogue.subnet(name, name, network_id, f"{block}.0.0/16", f"{block}.255.254")
        self.records.save(self.kind, body := body | {ASSUMED: True})
        return body

    def release(self, body: CloudObject) -> None:
        if self.records.addresses(body["id"]):
            reason = "one or more ports have an address in it"
            raise ConflictError(f"The subnet {body['id']} is in use: {reason}.")


def overlap(first: CloudObject, second: CloudObject) -> bool:
    return addresses.range_of(first["cidr"]).overlaps(addresses.range_of(second["cidr"]))


class Ports(Manager):
    kind = kinds.PORT
    defaults = NEUTRON | {
        "admin_state_up": True,
        "device_id": "",
        "device_owner": "",
        "allowed_address_pairs": [],
        "binding:vnic_type": "normal",
    }

    def build(self, body: CloudObject) -> None:
        network = self.records.need(kinds.NETWORK, body["network_id"])
        body.setdefault("mac_address", f"fa:16:3e:{token_bytes(3).hex(':')}")
        secured = body.setdefault("port_security_enabled", network["port_security_enabled"])
        body.setdefault("security_groups", [catalogue.DEFAULT_GROUP] if secured else [])
        body["fixed_ips"] = self._addresses(body, body.get("fixed_ips"))
        self._check_security(body)

    def make_up(self, body: CloudObject) -> None:
        body["network_id"] = Networks(self.records).assume(f"{body['id']}-network")["id"]
        self.build(body)

    def update(self, body: CloudObject, fields: Fields) -> None:
        changed = body | dict(fields)
        if "fixed_ips" in fields:
            held = {ip["subnet_id"]: ip for ip in body["fixed_ips"]}
            wanted = [held.pop(ip.get("subnet_id"), {}) | ip for ip in fields["fixed_ips"]]
            self.records.free_addresses(body["id"])
            changed["fixed_ips"] = self._addresses(body, wanted)
            kept = [ip["ip_address"] for ip in changed["fixed_ips"]]
            bound = self.records.objects(kinds.FLOATING_IP, port_id=body["id"])
            if any(floating["fixed_ip_address"] not in kept for floating in bound):
                raise CloudError(f"The port {body['id']} must keep the address that a floating IP leads to.")
        self._check_security(changed)
        self.records.save(self.kind, changed)

    def show(self, body: CloudObject) -> CloudObject:
        return body | {"status": "ACTIVE" if body["device_id"] else "DOWN"}

    def release(self, body: CloudObject) -> None:
        if body["device_owner"] == ROUTER_INTERFACE and self.records.get(kinds.ROUTER, body["device_id"]):
            raise ConflictError(f"The port {body['id']} is in use by the router {body['device_id']}.")
        for floating in self.records.objects(kinds.FLOATING_IP, port_id=body["id"]):
            unbound = dict.fromkeys(("port_id", "fixed_ip_address", "router_id"))
            self.records.save(kinds.FLOATING_IP, floating | unbound)

    def _check_security(self, body: CloudObject) -> None:
        for group in body["security_groups"]:
            self.records.need(kinds.SECURITY_GROUP, group)
        if not body["port_security_enabled"] and (body["security_groups"] or body["allowed_address_pairs"]):
            raise CloudError("A port needs port_security_enabled to have security groups or address pairs.")

    def _addresses(self, port: CloudObject, wanted: list[dict[str, str]] | None) -> list[dict[str, str]]:
        subnets = self.records.objects(kinds.SUBNET, network_id=port["network_id"])
        if wanted is not None:
            return [self._address(port, ip, subnets) for ip in wanted]
        families = ([subnet for subnet in subnets if subnet["ip_version"] == version] for version in (4, 6))
        return [addresses.allocate(self.records, family, port["id"]) for family in families if family]

    def _address(self, port: CloudObject, wanted: Fields, subnets: list[CloudObject]) -> dict[str, str]:
        address = wanted.get("ip_address")
        if subnet_id := wanted.get("subnet_id"):
            subnet = self.records.need(kinds.SUBNET, subnet_id)
            if subnet["network_id"] != port["network_id"] and not assumed(subnet, *subnets):
                raise CloudError(f"The subnet {subnet_id} is not on the network of the port.")
            subnets = [subnet]
        elif address:
            made_up = [subnet for subnet in subnets if addresses.is_made_up(self.records, subnet)]
            subnets = [subnet for subnet in subnets if addresses.holds(subnet, address)] or made_up
        if not subnets:
            raise CloudError(f"No subnet of the network {port['network_id']} holds {address or 'addresses'}.")
        if not address:
            return addresses.allocate(self.records, subnets, port["id"])
        claimed = addresses.claim(self.records, subnets[0], address, port["id"])
        return {"subnet_id": subnets[0]["id"], "ip_address": claimed}
