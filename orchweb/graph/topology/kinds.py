"""The resource types that a topology shows."""

from enum import Enum, auto

from orchweb.engine.state import ResourceState, Status
from orchweb.resources.catalogue import UNCHECKED


class PartKind(Enum):
    NETWORK = auto()
    SUBNET = auto()
    ROUTER = auto()
    BALANCER = auto()
    SERVER = auto()
    PORT = auto()
    FLOATING_IP = auto()
    VOLUME = auto()
    POOL = auto()
    LISTENER = auto()
    SCRIPT = auto()
    """A deployment, which is drawn only once it has failed."""
    TRUNK = auto()
    INTERFACE = auto()
    GATEWAY = auto()
    ASSOCIATION = auto()
    ATTACHMENT = auto()
    MEMBER = auto()
    MONITOR = auto()


def _balancing(name: str) -> tuple[str, str]:
    """An inspected Heat may still have the types that came before Octavia."""
    return f"OS::Octavia::{name}", f"OS::Neutron::LBaaS::{name}"


_TYPES = {
    PartKind.NETWORK: ("OS::Neutron::Net", "OS::Neutron::ProviderNet", "AWS::EC2::VPC"),
    PartKind.SUBNET: ("OS::Neutron::Subnet", "AWS::EC2::Subnet"),
    PartKind.ROUTER: ("OS::Neutron::Router",),
    PartKind.BALANCER: _balancing("LoadBalancer"),
    PartKind.SERVER: (
        "OS::Nova::Server",
        "OS::Heat::DeployedServer",
        "OS::Trove::Instance",
        "AWS::EC2::Instance",
    ),
    PartKind.PORT: ("OS::Neutron::Port", "AWS::EC2::NetworkInterface"),
    PartKind.FLOATING_IP: ("OS::Neutron::FloatingIP", "OS::Nova::FloatingIP", "AWS::EC2::EIP"),
    PartKind.VOLUME: ("OS::Cinder::Volume", "AWS::EC2::Volume"),
    PartKind.POOL: _balancing("Pool"),
    PartKind.LISTENER: _balancing("Listener"),
    PartKind.SCRIPT: ("OS::Heat::SoftwareDeployment", "OS::Heat::StructuredDeployment"),
    PartKind.TRUNK: ("OS::Neutron::Trunk",),
    PartKind.INTERFACE: ("OS::Neutron::RouterInterface",),
    PartKind.GATEWAY: ("OS::Neutron::RouterGateway",),
    PartKind.ASSOCIATION: (
        "OS::Neutron::FloatingIPAssociation",
        "OS::Neutron::FloatingIPPortForward",
        "OS::Nova::FloatingIPAssociation",
        "AWS::EC2::EIPAssociation",
    ),
    PartKind.ATTACHMENT: ("OS::Cinder::VolumeAttachment", "AWS::EC2::VolumeAttachment"),
    PartKind.MEMBER: _balancing("PoolMember"),
    PartKind.MONITOR: _balancing("HealthMonitor"),
}
_KINDS = {name: kind for kind, names in _TYPES.items() for name in names}

BELONGINGS = (PartKind.VOLUME, PartKind.FLOATING_IP, PartKind.SCRIPT)
"""What is drawn in the row of its server."""
BUSES = (PartKind.SUBNET, PartKind.NETWORK)
"""What a device plugs into. A network is one only while no subnet of it is known, or if it is external."""


def kind_of(resource: ResourceState) -> PartKind | None:
    """By what the registry made of the type, so a port that is mapped to nothing is not drawn."""
    return _KINDS.get(resource.type if resource.resource_type is UNCHECKED else resource.resource_type.name)


def is_drawn(resource: ResourceState) -> bool:
    kind = kind_of(resource)
    return resource.status is Status.FAILED if kind is PartKind.SCRIPT else kind is not None
