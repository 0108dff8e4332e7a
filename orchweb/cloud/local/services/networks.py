"""Neutron's networks, subnets and ports."""

from secrets import token_bytes

from orchweb.cloud.local import catalogue, kinds
from orchweb.cloud.local.services import addresses
from orchweb.cloud.local.services.extensions import provider, subnet_pools, trunks
from orchweb.cloud.local.services.manager import ASSUMED, assumed, may_be_one, require_distinct
from orchweb.cloud.local.services.neutron import NEUTRON, NeutronManager
from orchweb.cloud.protocol import NAME_UNKNOWN, CloudError, CloudObject, ConflictError, Fields

ROUTER_INTERFACE = "network:router_interface"
_LEAST_MTU = {4: 68, 6: 1280}


class Networks(NeutronManager):
    kind = kinds.NETWORK
    defaults = NEUTRON | {
        key: value for key, value in catalogue.network("", "").items() if key not in ("id", "name")
    }

    def build(self, body: CloudObject) -> None:
        provider.check(self.records, body)

    def changed(self, body: CloudObject, fields: Fields) -> CloudObject:
        return provider.check_change(self.records, body, fields)

    def make_up(self, body: CloudObject) -> None:
        body[NAME_UNKNOWN] = False
        Subnets(self.records).assume_on(body["id"], f"{body['id']}-subnet")

    def show(self, body: CloudObject) -> CloudObject:
        subnets = self.records.objects(kinds.SUBNET, network_id=body["id"])
        return body | {"subnets": [subnet["id"] for subnet in subnets]}

    def release(self, body: CloudObject) -> None:
        self.refuse_if_used(body, kinds.PORT, self.records.objects(kinds.PORT, network_id=body["id"]))
        for subnet in self.records.objects(kinds.SUBNET, network_id=body["id"]):
            Subnets(self.records).delete(subnet)


class Subnets(NeutronManager):
    kind = kinds.SUBNET
    defaults = NEUTRON | {"ip_version": 4, "enable_dhcp": True, "dns_nameservers": [], "host_routes": []}

    def create(self, fields: Fields, token: str = "") -> CloudObject:
        no_gateway = fields.get("gateway_ip", "") is None
        return super().create({**fields, "gateway_ip": ""} if no_gateway else fields, token)

    def build(self, body: CloudObject) -> None:
        network = self.records.need(kinds.NETWORK, body["network_id"])
        if "cidr" not in body:
            body["cidr"] = subnet_pools.allocate(self.records, body)
        addresses.lay_out(body)
        body["gateway_ip"] = body["gateway_ip"] or None
        self._check_options(body, body)
        if addresses.is_automatic(body) and addresses.range_of(body["cidr"]).prefixlen != 64:
            raise CloudError(f"The cidr {body['cidr']} must be a /64, for ports to work out their addresses.")
        least, mtu = _LEAST_MTU[body["ip_version"]], str(network["mtu"])
        if mtu.isdecimal() and 0 < int(mtu) < least:
            raise ConflictError(f"The network {network['id']} needs an MTU of {least} to have this subnet.")
        for sibling in self.records.objects(self.kind, network_id=network["id"]):
            is_made_up = any(addresses.is_made_up(self.records, subnet) for subnet in (body, sibling))
            if not is_made_up and overlap(body, sibling):
                raise CloudError(f"The cidr {body['cidr']} overlaps with another subnet of the network.")

    def changed(self, body: CloudObject, fields: Fields) -> CloudObject:
        changed = body | dict(fields)
        addresses.lay_out(changed)
        self._check_options(changed, fields)
        if changed["gateway_ip"] != body["gateway_ip"]:
            gateway = {"subnet_id": body["id"], "ip_address": body["gateway_ip"]}
            ports = self.records.objects(
                kinds.PORT, network_id=body["network_id"], device_owner=ROUTER_INTERFACE
            )
            if any(gateway in port["fixed_ips"] for port in ports):
                raise ConflictError(f"The gateway_ip cannot change while a router has {body['gateway_ip']}.")
        return changed

    def _check_options(self, body: CloudObject, fields: Fields) -> None:
        """Check what the subnet is asked to announce."""
        servers, routes = fields.get("dns_nameservers") or [], fields.get("host_routes") or []
        require_distinct("dns_nameservers", servers)
        require_distinct(
            "host_routes", (f"{route['destination']} via {route['nexthop']}" for route in routes)
        )
        for server in servers:
            addresses.require_version(body, "name server", str(addresses.parse(server)))
        for key, address in (entry for route in routes for entry in route.items()):
            addresses.require_version(body, key, address)
        if not fields.get("enable_dhcp", True) and (
            body.get("ipv6_ra_mode") or body.get("ipv6_address_mode")
        ):
            raise CloudError("A subnet with one of the IPv6 modes needs enable_dhcp.")

    def assume(self, name: str) -> CloudObject:
        network = catalogue.network(f"{name}-network", f"{name}-network")
        self.records.save(kinds.NETWORK, network | {ASSUMED: True, NAME_UNKNOWN: True})
        return self.assume_on(network["id"], name)

    def assume_on(self, network_id: str, name: str) -> CloudObject:
        block = f"10.{128 + self.records.count(self.kind) % 128}"
        body = catalogue.subnet(name, name, network_id, f"{block}.0.0/16", f"{block}.255.254")
        self.records.save(self.kind, body := body | {ASSUMED: True})
        return body

    def release(self, body: CloudObject) -> None:
        if addresses.is_automatic(body):
            for port in self.records.objects(kinds.PORT, network_id=body["network_id"]):
                if port["device_owner"] != ROUTER_INTERFACE:
                    Ports(self.records).leave(port, body["id"])
        if self.records.has_addresses(body["id"]):
            reason = "one or more ports have an address in it"
            raise ConflictError(f"The subnet {body['id']} is in use: {reason}.")


def overlap(first: CloudObject, second: CloudObject) -> bool:
    return addresses.range_of(first["cidr"]).overlaps(addresses.range_of(second["cidr"]))


class Ports(NeutronManager):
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
        if "mac_address" in body:
            self._check_mac_address(body)
        body.setdefault("mac_address", f"fa:16:3e:{token_bytes(3).hex(':')}")
        secured = body.setdefault("port_security_enabled", network["port_security_enabled"])
        body.setdefault("security_groups", [catalogue.DEFAULT_GROUP] if secured else [])
        body["fixed_ips"] = self._addresses(body, body.get("fixed_ips"))
        self._check_security(body)
        self._fill_pairs(body)

    def make_up(self, body: CloudObject) -> None:
        body["network_id"] = Subnets(self.records).assume(f"{body['id']}-subnet")["network_id"]
        self.build(body)

    def changed(self, body: CloudObject, fields: Fields) -> CloudObject:
        changed = body | dict(fields)
        if "allowed_address_pairs" in fields:
            self._fill_pairs(changed)
        if "fixed_ips" in fields:
            held = {ip["subnet_id"]: ip for ip in body["fixed_ips"]}
            wanted = [held.pop(ip.get("subnet_id"), {}) | ip for ip in fields["fixed_ips"]]
            self.records.free_addresses(body["id"])
            changed["fixed_ips"] = self._addresses(body, wanted)
            kept = [ip["ip_address"] for ip in changed["fixed_ips"]]
            bound = self.records.objects(kinds.FLOATING_IP, port_id=body["id"])
            if any(floating["fixed_ip_address"] not in kept for floating in bound):
                raise CloudError(f"The port {body['id']} must keep the address that a floating IP leads to.")
            self._stop_forwarding(body, but_to=kept)
        self._check_security(changed)
        return changed

    def leave(self, body: CloudObject, subnet_id: str) -> None:
        """Give up the addresses in one subnet."""
        kept = [ip for ip in body["fixed_ips"] if ip["subnet_id"] != subnet_id]
        self.records.free_addresses(body["id"])
        for ip in kept:
            self.records.take_address(ip["subnet_id"], ip["ip_address"], body["id"])
        self.records.save(self.kind, body | {"fixed_ips": kept})

    def show(self, body: CloudObject) -> CloudObject:
        return body | {"status": "ACTIVE" if body["device_id"] else "DOWN"}

    def release(self, body: CloudObject) -> None:
        if body["device_owner"] == ROUTER_INTERFACE and self.records.get(kinds.ROUTER, body["device_id"]):
            raise ConflictError(f"The port {body['id']} is in use by the router {body['device_id']}.")
        trunks.require_untrunked(self.records, body["id"])
        self._stop_forwarding(body, but_to=[])
        for floating in self.records.objects(kinds.FLOATING_IP, port_id=body["id"]):
            unbound = dict.fromkeys(("port_id", "fixed_ip_address", "router_id"))
            self.records.save(kinds.FLOATING_IP, floating | unbound)

    def _stop_forwarding(self, body: CloudObject, but_to: list[str]) -> None:
        for forwarding in self.records.objects(kinds.PORT_FORWARDING, internal_port_id=body["id"]):
            if forwarding["internal_ip_address"] not in but_to:
                self.records.remove(kinds.PORT_FORWARDING, forwarding["id"])

    def _check_security(self, body: CloudObject) -> None:
        groups = [self.records.need(kinds.SECURITY_GROUP, group) for group in body["security_groups"]]
        if len({group.get("stateful", True) for group in groups if not assumed(group)}) > 1:
            raise ConflictError("The security_groups of a port must be all stateful, or all stateless.")
        if not body["port_security_enabled"] and (body["security_groups"] or body["allowed_address_pairs"]):
            raise CloudError("A port needs port_security_enabled to have security groups or address pairs.")

    def _check_mac_address(self, body: CloudObject) -> None:
        if (wanted := body["mac_address"].lower()) in ("00:00:00:00:00:00", "ff:ff:ff:ff:ff:ff"):
            raise CloudError(f"The mac_address {body['mac_address']} is not one that a port can have.")
        neighbours = self.records.objects(self.kind, network_id=body["network_id"])
        if any(port["mac_address"].lower() == wanted for port in neighbours):
            raise ConflictError(f"The mac_address {body['mac_address']} is in use on the network.")

    def _fill_pairs(self, body: CloudObject) -> None:
        pairs = [{"mac_address": body["mac_address"], **pair} for pair in body["allowed_address_pairs"]]
        require_distinct("allowed_address_pairs", (" at ".join(sorted(pair.values())) for pair in pairs))
        body["allowed_address_pairs"] = pairs

    def _addresses(self, port: CloudObject, wanted: list[dict[str, str]] | None) -> list[dict[str, str]]:
        """Any port but a router's also gets an address in each subnet whose addresses are automatic."""
        subnets = self.records.objects(kinds.SUBNET, network_id=port["network_id"])
        if wanted is None:
            pooled = [subnet for subnet in subnets if not addresses.is_automatic(subnet)]
            families = (
                [subnet for subnet in pooled if subnet["ip_version"] == version] for version in (4, 6)
            )
            held = [addresses.allocate(self.records, family, port["id"]) for family in families if family]
        else:
            held = [self._address(port, ip, subnets) for ip in wanted]
        if port["device_owner"] == ROUTER_INTERFACE:
            return held
        unnamed = {subnet["id"] for subnet in filter(addresses.is_automatic, subnets)}
        unnamed -= {ip["subnet_id"] for ip in held}
        return held + [self._address(port, {"subnet_id": key}, subnets) for key in sorted(unnamed)]

    def _address(self, port: CloudObject, wanted: Fields, subnets: list[CloudObject]) -> dict[str, str]:
        address = wanted.get("ip_address")
        if subnet_id := wanted.get("subnet_id"):
            subnet = self.records.need(kinds.SUBNET, subnet_id)
            is_on_it = may_be_one(self.records, kinds.NETWORK, subnet["network_id"], port["network_id"])
            if not (is_on_it or assumed(subnet)):
                raise CloudError(f"The subnet {subnet_id} is not on the network of the port.")
            subnets = [subnet]
        elif address:
            made_up = [subnet for subnet in subnets if addresses.is_made_up(self.records, subnet)]
            subnets = [subnet for subnet in subnets if addresses.holds(subnet, address)] or made_up
        if not subnets:
            raise CloudError(f"No subnet of the network {port['network_id']} holds {address or 'addresses'}.")
        if addresses.is_automatic(subnets[0]) and port["device_owner"] != ROUTER_INTERFACE:
            own = addresses.automatic(subnets[0], port["mac_address"])
            if address and str(addresses.parse(address)) != own:
                raise CloudError(
                    f"The address {address} cannot be asked for, since its subnet's are automatic."
                )
            address = own
        if not address:
            return addresses.allocate(self.records, subnets, port["id"])
        claimed = addresses.claim(self.records, subnets[0], address, port["id"])
        return {"subnet_id": subnets[0]["id"], "ip_address": claimed}
