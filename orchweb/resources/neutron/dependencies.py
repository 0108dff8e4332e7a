"""The implicit dependencies that networks bring. Each rule looks inside one stack only."""

from orchweb.hot.values import Value
from orchweb.resources.siblings import ImplicitDependencies, Sibling, entries, may_match

PORT, SUBNET, TRUNK = "OS::Neutron::Port", "OS::Neutron::Subnet", "OS::Neutron::Trunk"
ROUTER, GATEWAY, INTERFACE = (f"OS::Neutron::Router{part}" for part in ("", "Gateway", "Interface"))


def network_of(sibling: Sibling) -> Value:
    return sibling.get("network", "network_id")


def gateway_of(router: Sibling) -> Value:
    info = router.get("external_gateway_info")
    return info.get("network") if isinstance(info, dict) else info


def subnets_of(me: Sibling, network: Value) -> ImplicitDependencies:
    """With no network, every subnet."""
    for subnet in me.others(SUBNET):
        if not network or may_match(network_of(subnet), network):
            yield subnet, "subnet of its network"


def gateways_on(me: Sibling, network: Value) -> ImplicitDependencies:
    for type_name, network_in in ((ROUTER, gateway_of), (GATEWAY, network_of)):
        for router in me.others(type_name):
            if (external := network_in(router)) and may_match(external, network):
                yield router, "gateway to its external network"


def trunks_on(me: Sibling, port_id: Value) -> ImplicitDependencies:
    """Open vSwitch neither makes nor deletes a trunk while a server has its port."""
    is_sure = port_id and (isinstance(port_id, str) or me.behind(port_id, PORT))
    for trunk in me.others(TRUNK) if is_sure else ():
        if trunk.get("port") == port_id:
            yield trunk, "trunk on its port"


def interfaces_for(me: Sibling, port_id: Value) -> ImplicitDependencies:
    """The router interfaces that a floating IP may reach a port through."""
    port = me.behind(port_id, PORT)
    for interface in me.others(INTERFACE) if port_id else ():
        if port is None or _may_serve(interface, port):
            yield interface, "router interface on its port's subnet"


def _may_serve(interface: Sibling, port: Sibling) -> bool:
    subnet = interface.get("subnet", "subnet_id")
    subnets = [ip.get("subnet") or ip.get("subnet_id") for ip in entries(port.get("fixed_ips"))]
    if subnet and subnets and all(subnets):
        return any(may_match(subnet, named) for named in subnets)
    source = interface.behind(subnet, SUBNET) or interface.behind(interface.get("port", "port_id"), PORT)
    return source is None or may_match(network_of(source), network_of(port))
