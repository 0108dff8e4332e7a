"""What the local cloud offers without anyone creating it."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from msgspec import Struct, field

from orchweb.cloud.local import kinds
from orchweb.cloud.protocol import CloudObject

PUBLIC, PUBLIC_SUBNET, PRIVATE, PRIVATE_SUBNET, ROUTER, DEFAULT_GROUP = (
    f"10ca1000-0000-4000-8000-00000000000{number}" for number in range(1, 7)
)
DEFAULT_VOLUME_TYPE = "__DEFAULT__"

FLAVORS: Sequence[CloudObject] = (
    {"id": "1", "name": "m1.tiny", "vcpus": 1, "ram": 512, "disk": 1},
    {"id": "2", "name": "m1.small", "vcpus": 1, "ram": 2048, "disk": 20},
    {"id": "3", "name": "m1.medium", "vcpus": 2, "ram": 4096, "disk": 40},
    {"id": "4", "name": "m1.large", "vcpus": 4, "ram": 8192, "disk": 80},
    {"id": "5", "name": "m1.xlarge", "vcpus": 8, "ram": 16384, "disk": 160},
)
QUOTAS = (
    *("instances", "cores", "ram", "volumes", "gigabytes"),
    *(kinds.NETWORK, kinds.SUBNET, kinds.PORT, kinds.ROUTER, kinds.FLOATING_IP, kinds.SECURITY_GROUP),
    kinds.LOAD_BALANCER,
)


def network(network_id: str, name: str, *, external: bool = False) -> CloudObject:
    return {
        "id": network_id,
        "name": name,
        "status": "ACTIVE",
        "admin_state_up": True,
        "shared": False,
        "router:external": external,
        "port_security_enabled": True,
        "mtu": 1500,
        "tags": [],
    }


def subnet(subnet_id: str, name: str, network_id: str, cidr: str, last: str) -> CloudObject:
    start = cidr.rpartition(".")[0]
    return {
        "id": subnet_id,
        "name": name,
        "network_id": network_id,
        "cidr": cidr,
        "ip_version": 4,
        "gateway_ip": f"{start}.1",
        "allocation_pools": [{"start": f"{start}.2", "end": last}],
        "enable_dhcp": True,
        "dns_nameservers": [],
        "host_routes": [],
        "tags": [],
    }


class LocalCatalogue(Struct, frozen=True, dict=True):
    flavors: Sequence[CloudObject] = FLAVORS
    images: Sequence[str] = ()
    """With none, any name is taken for an image. So it is with `keys`."""
    keys: Sequence[str] = ()
    quotas: Mapping[str, int] = field(default_factory=dict)
    """The most that each project may have of the things in `QUOTAS`. A name that is absent has no limit."""

    def takes_any(self, kind: str) -> bool:
        listed: dict[str, Sequence[str]] = {
            kinds.IMAGE: self.images,
            kinds.KEY_PAIR: self.keys,
            kinds.PROJECT: (),
            kinds.SECRET: (),
        }
        return kind in listed and not listed[kind]

    @cached_property
    def objects(self) -> Mapping[str, Sequence[CloudObject]]:
        """Every project has these, and none can change them."""
        gateway = {"network_id": PUBLIC, "enable_snat": True, "external_fixed_ips": []}
        return {
            kinds.FLAVOR: self.flavors,
            kinds.IMAGE: [{"id": name, "name": name, "status": "active"} for name in self.images],
            kinds.KEY_PAIR: [{"id": name, "name": name, "public_key": ""} for name in self.keys],
            kinds.NETWORK: [network(PUBLIC, "public", external=True), network(PRIVATE, "private")],
            kinds.SUBNET: [
                subnet(PUBLIC_SUBNET, "public-subnet", PUBLIC, "172.24.0.0/16", "172.24.255.254"),
                subnet(PRIVATE_SUBNET, "private-subnet", PRIVATE, "10.0.0.0/24", "10.0.0.254"),
            ],
            kinds.ROUTER: [
                {"id": ROUTER, "name": "router1", "status": "ACTIVE", "external_gateway_info": gateway}
            ],
            kinds.SECURITY_GROUP: [{"id": DEFAULT_GROUP, "name": "default"}],
            kinds.VOLUME_TYPE: [{"id": DEFAULT_VOLUME_TYPE, "name": DEFAULT_VOLUME_TYPE}],
        }
