"""Reads from the resources' properties what is connected to what."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from ipaddress import ip_address, ip_network

from msgspec.structs import replace

from orchweb.engine.state import StackState
from orchweb.graph.model import Graph
from orchweb.graph.topology.entries import first_of, items_of
from orchweb.graph.topology.kinds import BUSES, PartKind
from orchweb.graph.topology.model import Part, Topology, Wire
from orchweb.graph.topology.parts import Inventory
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import Value, opened, reveal

_NETWORKS = (PartKind.NETWORK, PartKind.SUBNET)
_WITH_PORTS = (PartKind.PORT, PartKind.SERVER, PartKind.BALANCER)
_WITH_ADDRESSES = (PartKind.SERVER, PartKind.PORT, PartKind.BALANCER, PartKind.FLOATING_IP)


def wire_up(root: StackState, graph: Graph, secrets: Secrets) -> Topology:
    return _Wirer(Inventory(root, graph, secrets)).topology()


class _Wirer:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory, self._given, self._find = inventory, inventory.given, inventory.find
        self._wires: list[Wire] = []
        self._holders: dict[Part, tuple[Part, list[Part]]] = {}
        """By port or floating IP: the device that has it, and the joints between the two."""
        self._offered: dict[Wire, list[Value]] = {}
        """For a wire to a bus: the addresses of which one may be the owner's there."""
        self._listeners: dict[Part, list[Part]] = defaultdict(list)
        self._monitors: dict[Part, list[Part]] = defaultdict(list)
        """Both are by pool."""

    def topology(self) -> Topology:
        steps: dict[PartKind, Callable[[Part], None]] = {  # Each may rely on those before it.
            PartKind.SUBNET: self._subnet,
            PartKind.ROUTER: self._router,
            PartKind.GATEWAY: self._gateway,
            PartKind.INTERFACE: self._interface,
            PartKind.SERVER: self._server,
            PartKind.TRUNK: self._trunk,
            PartKind.PORT: self._port,
            PartKind.BALANCER: self._balancer,
            PartKind.FLOATING_IP: self._floating_ip,
            PartKind.ASSOCIATION: self._association,
            PartKind.ATTACHMENT: self._attachment,
            PartKind.LISTENER: self._listener,
            PartKind.MONITOR: self._monitor,
            PartKind.POOL: self._pool,
            PartKind.MEMBER: self._member,
            PartKind.SCRIPT: self._script,
        }
        for kind, step in steps.items():
            for part in self._inventory.resources:
                if part.kind is kind:
                    step(part)
        self._spare_listeners()
        self._inventory.nest_outside()
        every = [*self._inventory.resources, *self._inventory.outside.values()]
        wires = self._onto_buses(every)
        for wire in wires:  # An address is said once, on its wire.
            if wire.label and wire.owner.kind is PartKind.SERVER:
                wire.owner.node.fact = wire.owner.node.fact.removesuffix(f" · {wire.label}")
        joints = {joint for wire in wires for joint in wire.joints}
        ends = {end for wire in wires for end in (wire.owner, wire.target)} | {part.network for part in every}
        parts = [part for part in every if part in ends or not (part in joints or part.is_outside)]
        return Topology(parts, wires)

    def _named(self, part: Part, kinds: Sequence[PartKind], *names: str) -> Part | None:
        return self._find(self._given(part, *names), kinds, part)

    def _join(
        self, owner: Part | None, target: Part | None, joints: Sequence[Part] = (), label: str = ""
    ) -> None:
        if owner and target:
            self._wires.append(Wire(owner, target, list(joints), label))

    def _device(self, part: Part | None) -> Part | None:
        """What has a port or a floating IP. A port that no server has is a device itself."""
        holder = self._holders[part][0] if part in self._holders else part
        return part if holder and holder.kind is PartKind.ROUTER else holder

    # Networks

    def _subnet(self, subnet: Part) -> None:
        network = self._named(subnet, _NETWORKS, "network", "network_id", "VpcId")
        subnet.network = network.network if network and network.kind is PartKind.SUBNET else network

    def _buses(self, part: Part, network: Value, subnets: list[Value]) -> list[Part]:
        """Only what uses a subnet from outside the stack tells which network that is in."""
        whole = self._find(network, _NETWORKS, part)
        buses = [bus for subnet in subnets if (bus := self._find(subnet, BUSES, part))]
        for bus in buses:
            if bus.is_outside and bus.kind is PartKind.SUBNET and whole and whole.kind is PartKind.NETWORK:
                bus.network = whole
        return list(dict.fromkeys(buses or filter(None, [whole])))

    def _plug(self, owner: Part, buses: list[Part], addresses: list[Value], *joints: Part) -> None:
        for bus in buses:
            self._wires.append(wire := Wire(owner, bus, list(joints)))
            self._offered[wire] = [address for address in addresses if self._inventory.text(address)]

    def _uplink(self, owner: Part | None, network: Part | None, joints: Sequence[Part] = ()) -> None:
        if owner and network:
            (network.network or network).is_external = True
            self._join(owner, network, joints)

    def _onto_buses(self, every: list[Part]) -> list[Wire]:
        """Move each wire to the subnets that its addresses are in, or to the external network."""
        subnets: dict[Part | None, list[Part]] = defaultdict(list)
        for part in sorted(every, key=lambda part: (part.node.retired, ":" in part.node.fact)):
            subnets[part.network].append(part)
        wires, used = [], set[tuple[Part, Part, Value]]()
        for wire in self._wires:
            inside = subnets.get(wire.target, [wire.target])
            offered = self._offered.get(wire, [])
            offered = [address for address in offered if (wire.owner, inside[0], reveal(address)) not in used]
            within = {
                bus: address for bus in inside for address in offered[::-1] if self._is_in(address, bus)
            }
            for bus, address in (within or {inside[0]: next(iter(offered), None)}).items():
                used.add((wire.owner, inside[0], reveal(address)))
                target = bus.network if bus.network and bus.network.is_external else bus
                wires.append(replace(wire, target=target, label=wire.label or self._inventory.text(address)))
        return wires

    def _is_in(self, address: Value, bus: Part) -> bool:
        if resource := self._inventory.resources.get(bus):
            cidr = first_of(resource.attributes, "cidr") or self._given(bus, "cidr", "CidrBlock")
            with suppress(ValueError):
                return ip_address(str(reveal(address))) in ip_network(str(reveal(cidr)), strict=False)
        return False

    def _router(self, router: Part) -> None:
        network = first_of(self._given(router, "external_gateway_info"), "network")
        self._uplink(router, self._find(network, _NETWORKS, router))

    def _gateway(self, gateway: Part) -> None:
        router = self._named(gateway, [PartKind.ROUTER], "router_id")
        self._uplink(router, self._named(gateway, _NETWORKS, "network", "network_id"), [gateway])

    def _interface(self, interface: Part) -> None:
        router = self._named(interface, [PartKind.ROUTER], "router", "router_id")
        self._join(router, self._named(interface, BUSES, "subnet", "subnet_id"), [interface])
        if router and (port := self._named(interface, [PartKind.PORT], "port", "port_id")):
            self._take(router, port, interface)

    # Servers

    def _take(self, device: Part, port: Part, *joints: Part) -> None:
        """A port that a replaced server shares with its replacement is the replacement's."""
        if port.is_outside:  # Nothing tells its network, so it stands for that.
            self._join(device, port, joints)
        if port not in self._holders or self._holders[port][0].node.retired:
            self._holders[port] = device, list(joints)

    def _port_named(self, value: Value, server: Part) -> Part | None:
        """A trunk that was never built stands for its attribute `port_id`."""
        found = self._find(value, [PartKind.PORT, PartKind.TRUNK], server)
        return (
            self._named(found, [PartKind.PORT], "port") if found and found.kind is PartKind.TRUNK else found
        )

    def _server(self, server: Part) -> None:
        got = opened(first_of(self._inventory.resources[server].attributes, "networks"))
        got = got if isinstance(got, dict) else {}
        entries = [
            *items_of(self._given(server, "networks")),
            *({"port": port} for port in items_of(self._given(server, "NetworkInterfaces"))),
            {"subnet": self._given(server, "SubnetId")},
        ]
        entries = [entry for entry in entries if first_of(entry, "port", "network", "uuid", "subnet")]
        for entry in entries or _chosen(got):
            network, subnet = first_of(entry, "network", "uuid"), first_of(entry, "subnet")
            if port := self._port_named(first_of(entry, "port"), server):
                self._take(server, port)
            else:
                addresses = [first_of(entry, "fixed_ip"), *items_of(got.get(str(reveal(network))))]
                bus = self._find(subnet, BUSES, server)
                if len(entries) == 1 or (bus and not bus.is_outside):  # The others cannot be mistaken for it.
                    addresses += self._inventory.addresses(server)
                self._plug(server, self._buses(server, network, [subnet]), addresses)
            self._join(server, self._find(first_of(entry, "floating_ip"), [PartKind.FLOATING_IP], server))
        for name in ("block_device_mapping", "block_device_mapping_v2", "Volumes"):
            for entry in items_of(self._given(server, name)):
                volume = self._find(first_of(entry, "volume_id", "VolumeId"), [PartKind.VOLUME], server)
                device = self._inventory.text(first_of(entry, "device_name", "Device"))
                self._join(server, volume, label=device)

    def _trunk(self, trunk: Part) -> None:
        parent = self._named(trunk, [PartKind.PORT], "port")
        if parent and (device := self._device(parent)):
            for entry in items_of(self._given(trunk, "sub_ports")):
                if port := self._find(first_of(entry, "port"), [PartKind.PORT], trunk):
                    self._take(device, port, trunk)

    def _port(self, port: Part) -> None:
        named = self._named(port, [PartKind.SERVER, PartKind.ROUTER], "device_id")
        owner, joints = self._holders.setdefault(
            port, (named if named and not named.is_outside else port, [])
        )
        subnets = [
            first_of(entry, "subnet", "subnet_id") for entry in items_of(self._given(port, "fixed_ips"))
        ]
        network, own = self._given(port, "network", "network_id"), [] if owner is port else [port]
        buses = self._buses(port, network, [*subnets, self._given(port, "SubnetId")])
        addresses = self._inventory.addresses(port)
        for number, bus in enumerate(buses):  # The addresses are in the order of the subnets.
            self._plug(owner, [bus], addresses[number:] + addresses[:number], *own, *joints)

    def _floating_ip(self, floating: Part) -> None:
        self._uplink(
            floating, self._named(floating, _NETWORKS, "floating_network", "floating_network_id", "pool")
        )
        self._bind(floating, floating)

    def _association(self, association: Part) -> None:
        names = ("floatingip_id", "floating_ip", "EIP", "AllocationId")
        if floating := self._named(association, [PartKind.FLOATING_IP], *names):
            self._bind(floating, association)

    def _bind(self, floating: Part, binder: Part) -> None:
        port = self._named(binder, _WITH_PORTS, "port_id", "internal_port", "NetworkInterfaceId")
        if device := self._device(port) or self._named(binder, [PartKind.SERVER], "server_id", "InstanceId"):
            self._holders[floating] = device, []
            self._join(device, floating, [] if binder is floating else [binder])

    def _attachment(self, attachment: Part) -> None:
        server = self._named(attachment, [PartKind.SERVER], "instance_uuid", "InstanceId")
        self._join(server, self._named(attachment, [PartKind.VOLUME], "volume_id", "VolumeId"), [attachment])

    def _script(self, deployment: Part) -> None:
        self._join(self._named(deployment, [PartKind.SERVER], "server"), deployment)

    # Load balancers

    def _balancer(self, balancer: Part) -> None:
        buses = self._buses(balancer, None, [self._given(balancer, "vip_subnet")])
        self._plug(balancer, buses, self._inventory.addresses(balancer))

    def _listener(self, listener: Part) -> None:
        if pool := self._named(listener, [PartKind.POOL], "default_pool"):
            self._listeners[pool].append(listener)

    def _monitor(self, monitor: Part) -> None:
        if pool := self._named(monitor, [PartKind.POOL], "pool"):
            self._monitors[pool].append(monitor)

    def _pool(self, pool: Part) -> None:
        listener = self._named(pool, [PartKind.LISTENER], "listener")
        listeners = list(dict.fromkeys(filter(None, (listener, *self._listeners[pool]))))
        own = [listener for listener in listeners if not listener.is_outside]
        named = (self._named(part, [PartKind.BALANCER], "loadbalancer") for part in (pool, *own))
        self._join(next(filter(None, named), listener), pool, [*own, *self._monitors[pool]])

    def _spare_listeners(self) -> None:
        """One that leads to no pool of the stack is a node."""
        used = {joint for wire in self._wires for joint in wire.joints}
        for part in self._inventory.resources:
            if part.kind is PartKind.LISTENER and part not in used:
                self._join(self._named(part, [PartKind.BALANCER], "loadbalancer"), part)

    def _member(self, member: Part) -> None:
        device = self._device(self._named(member, _WITH_ADDRESSES, "address"))
        if device and device.kind is PartKind.FLOATING_IP:  # It is bound to nothing.
            device = self._named(member, [PartKind.SERVER], "address")
        port = self._inventory.text(self._given(member, "protocol_port"))
        self._join(device, self._named(member, [PartKind.POOL], "pool"), [member], port and f":{port}")


def _chosen(networks: dict[str, Value]) -> list[Value]:
    """The networks that Nova chose for a server that named none. Each is listed by name, and again by id."""
    by_addresses = {str(reveal(addresses)): name for name, addresses in reversed(networks.items())}
    return [{"network": name} for name in reversed(by_addresses.values())]
