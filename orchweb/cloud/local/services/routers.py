"""Neutron's routers and floating IPs."""

from itertools import chain

from orchweb.cloud.local import catalogue, kinds
from orchweb.cloud.local.ledger import Records
from orchweb.cloud.local.services import addresses
from orchweb.cloud.local.services.extensions import routes
from orchweb.cloud.local.services.manager import assumed, may_be_one
from orchweb.cloud.local.services.networks import ROUTER_INTERFACE, Ports, overlap
from orchweb.cloud.local.services.neutron import NEUTRON, NeutronManager
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError, Fields, NotFoundError


def _external_address(records: Records, network_id: str, wanted: Fields, owner: str) -> list[dict[str, str]]:
    """One address on an external network, if it has a subnet."""
    network = records.need(kinds.NETWORK, network_id)
    if not network["router:external"] and not (assumed(network) or records.stands_in(kinds.NETWORK, network)):
        raise CloudError(f"The network {network_id} is not an external network.")
    subnets = records.objects(kinds.SUBNET, network_id=network_id)
    if subnet_id := wanted.get("subnet_id"):
        subnets = [records.need(kinds.SUBNET, subnet_id)]
        if subnets[0]["network_id"] != network_id and not assumed(network, *subnets):
            raise CloudError(f"The subnet {subnet_id} is not on the external network.")
    if subnets and (address := wanted.get("ip_address")):
        subnet = next((subnet for subnet in subnets if addresses.holds(subnet, address)), subnets[0])
        return [{"subnet_id": subnet["id"], "ip_address": addresses.claim(records, subnet, address, owner)}]
    return [addresses.allocate(records, subnets, owner)] if subnets else []


def _gateway_network(router: CloudObject) -> str | None:
    return (router["external_gateway_info"] or {}).get("network_id")


def _subnets_of(port: CloudObject) -> list[str]:
    return [ip["subnet_id"] for ip in port["fixed_ips"]]


class Routers(NeutronManager):
    kind = kinds.ROUTER
    defaults = NEUTRON | {
        "status": "ACTIVE",
        "admin_state_up": True,
        "external_gateway_info": None,
        "routes": [],
    }

    def build(self, body: CloudObject) -> None:
        self.records.free_addresses(body["id"])
        if not (gateway := body["external_gateway_info"]):
            body["external_gateway_info"] = None
            return
        taken = [
            address
            for wanted in gateway.get("external_fixed_ips") or [{}]
            for address in _external_address(self.records, gateway["network_id"], wanted, body["id"])
        ]
        body["external_gateway_info"] = {"enable_snat": True, **gateway, "external_fixed_ips": taken}

    def changed(self, body: CloudObject, fields: Fields) -> CloudObject:
        changed = body | dict(fields)
        if "external_gateway_info" in fields:
            if not may_be_one(self.records, kinds.NETWORK, _gateway_network(changed), _gateway_network(body)):
                self.refuse_if_used(body, kinds.FLOATING_IP, self._floating_ips(body))
            self.build(changed)
        if "routes" in fields:
            changed["routes"] = routes.spelt(fields["routes"])
            routes.check(self.records, changed, changed["routes"])
        return changed

    def add_routes(self, body: CloudObject, fields: Fields) -> None:
        present = body.get("routes", [])
        added = [route for route in routes.spelt(fields["router"]["routes"]) if route not in present]
        self.update(body, {"routes": present + added})

    def remove_routes(self, body: CloudObject, fields: Fields) -> None:
        removed = routes.spelt(fields["router"]["routes"])
        self.update(body, {"routes": [route for route in body.get("routes", ()) if route not in removed]})

    def release(self, body: CloudObject) -> None:
        self.refuse_if_used(body, kinds.PORT, self._interfaces(body))

    def add_interface(self, body: CloudObject, fields: Fields) -> None:
        ports, owner = Ports(self.records), {"device_id": body["id"], "device_owner": ROUTER_INTERFACE}
        port = self.records.need(kinds.PORT, fields["port_id"]) if "port_id" in fields else None
        if port and port["device_id"]:
            raise ConflictError(f"The port {port['id']} is in use by the device {port['device_id']}.")
        if port and not port["fixed_ips"]:
            raise CloudError(f"The port {port['id']} needs an address to be a router's interface.")
        wanted = _subnets_of(port) if port else [fields["subnet_id"]]
        subnets = [self.records.need(kinds.SUBNET, subnet_id) for subnet_id in wanted]
        for attached in chain.from_iterable(map(_subnets_of, self._interfaces(body))):
            if any(self._clash(subnet, self.records.need(kinds.SUBNET, attached)) for subnet in subnets):
                raise CloudError(f"The router already has a port on {attached}, which overlaps this subnet.")
        if port:
            return ports.update(port, owner)
        if not subnets[0]["gateway_ip"]:
            raise CloudError(f"The subnet {wanted[0]} needs a gateway IP to be a router's interface.")
        address = {"subnet_id": wanted[0], "ip_address": subnets[0]["gateway_ip"]}
        request = {
            "network_id": subnets[0]["network_id"],
            "fixed_ips": [address],
            "port_security_enabled": False,
        }
        ports.create(request | owner)
        return None

    def remove_interface(self, body: CloudObject, fields: Fields) -> None:
        for port in self._interfaces(body):
            if port["id"] == fields.get("port_id") or fields.get("subnet_id") in _subnets_of(port):
                behind = [bound for bound in self._floating_ips(body) if self._leads_through(bound, port)]
                self.refuse_if_used(body, kinds.FLOATING_IP, behind)
                routes.require_none_through(self.records, body, port)
                return self.records.remove(kinds.PORT, port["id"])
        raise NotFoundError(f"The router {body['id']} has no such interface.")

    def _leads_through(self, floating: CloudObject, interface: CloudObject) -> bool:
        target = self.records.need(kinds.PORT, floating["port_id"])
        return not set(_subnets_of(target)).isdisjoint(_subnets_of(interface))

    def _clash(self, first: CloudObject, second: CloudObject) -> bool:
        made_up = any(addresses.is_made_up(self.records, subnet) for subnet in (first, second))
        return first["id"] == second["id"] if made_up else overlap(first, second)

    def _interfaces(self, body: CloudObject) -> list[CloudObject]:
        return self.records.objects(kinds.PORT, device_id=body["id"], device_owner=ROUTER_INTERFACE)

    def _floating_ips(self, body: CloudObject) -> list[CloudObject]:
        """A forwarding counts as its floating IP, bound to its port."""
        forwardings = self.records.objects(kinds.PORT_FORWARDING, router_id=body["id"])
        forwarded = [
            {"id": link["floatingip_id"], "port_id": link["internal_port_id"]} for link in forwardings
        ]
        return self.records.objects(kinds.FLOATING_IP, router_id=body["id"]) + forwarded


class FloatingIPs(NeutronManager):
    kind = kinds.FLOATING_IP
    defaults = NEUTRON | dict.fromkeys(("port_id", "fixed_ip_address", "router_id"))

    def build(self, body: CloudObject) -> None:
        network_id = body["floating_network_id"]
        wanted = {"subnet_id": body.pop("subnet_id", None), "ip_address": body.get("floating_ip_address")}
        if not (taken := _external_address(self.records, network_id, wanted, body["id"])):
            raise CloudError(f"The network {network_id} has no IPv4 subnet.")
        body["floating_ip_address"] = taken[0]["ip_address"]
        self._bind(body)

    def make_up(self, body: CloudObject) -> None:
        body["floating_network_id"] = catalogue.PUBLIC
        self.build(body)

    def changed(self, body: CloudObject, fields: Fields) -> CloudObject:
        changed = body | ({"fixed_ip_address": None} if "port_id" in fields else {}) | dict(fields)
        if changed["port_id"]:
            self.refuse_if_used(body, kinds.PORT_FORWARDING, self._forwardings(body))
        self._bind(changed)
        return changed

    def show(self, body: CloudObject) -> CloudObject:
        router_id = next(iter(self._forwardings(body)), body).get("router_id")
        return body | {"router_id": router_id, "status": "ACTIVE" if body["port_id"] else "DOWN"}

    def release(self, body: CloudObject) -> None:
        self.refuse_if_used(body, kinds.PORT_FORWARDING, self._forwardings(body))

    def _forwardings(self, body: CloudObject) -> list[CloudObject]:
        return self.records.objects(kinds.PORT_FORWARDING, floatingip_id=body["id"])

    def _bind(self, body: CloudObject) -> None:
        if not body["port_id"]:
            body |= {"port_id": None, "fixed_ip_address": None, "router_id": None}
            return
        port, wanted = self.records.need(kinds.PORT, body["port_id"]), body["fixed_ip_address"]
        held = [ip for ip in port["fixed_ips"] if addresses.parse(ip["ip_address"]).version == 4]
        if len(fixed := [ip for ip in held if wanted in (None, ip["ip_address"])]) > 1:
            raise CloudError(
                f"The port {port['id']} has several addresses, so fixed_ip_address must name one."
            )
        if wanted and assumed(port):
            fixed = [port["fixed_ips"][0] | {"ip_address": wanted}]
        if not fixed:
            raise CloudError(f"The port {port['id']} does not have the fixed IP {wanted or 'that it needs'}.")
        body["fixed_ip_address"] = fixed[0]["ip_address"]
        same = {key: body[key] for key in ("port_id", "fixed_ip_address", "floating_network_id")}
        others = (
            floating for floating in self.records.objects(self.kind, **same) if floating["id"] != body["id"]
        )
        if not all(assumed(body, floating) for floating in others):
            raise ConflictError(f"The port {port['id']} already has a floating IP on that external network.")
        body["router_id"] = self.router_for(body, self.records.need(kinds.SUBNET, fixed[0]["subnet_id"]))

    def router_for(self, body: CloudObject, subnet: CloudObject) -> str | None:
        """The router that joins a subnet to the floating IP's network."""
        external = self.records.need(kinds.NETWORK, body["floating_network_id"])
        ports = self.records.objects(
            kinds.PORT, network_id=subnet["network_id"], device_owner=ROUTER_INTERFACE
        )
        router_ids = [port["device_id"] for port in ports if subnet["id"] in _subnets_of(port)]
        router_ids += [catalogue.ROUTER] * (subnet["id"] == catalogue.PRIVATE_SUBNET)
        routers = [router for key in router_ids if (router := self.records.get(kinds.ROUTER, key))]
        for router in sorted(routers, key=lambda router: _gateway_network(router) != external["id"]):
            if assumed(router) or may_be_one(
                self.records, kinds.NETWORK, _gateway_network(router), external["id"]
            ):
                return str(router["id"])
        if assumed(subnet, body) or self.records.stands_in(kinds.SUBNET, subnet):
            return None
        raise NotFoundError(
            f"The external network {external['name']} is not reachable from the subnet {subnet['name']}, "
            f"so the port {body['port_id']} cannot have a floating IP there."
        )
