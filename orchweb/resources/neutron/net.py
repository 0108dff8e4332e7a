from orchweb.resources import neutron
from orchweb.resources.families import Family
from orchweb.resources.fields import ENABLED, NAME, OWNER, LeftOut, flag, refused, text, texts
from orchweb.resources.neutron import dependencies
from orchweb.resources.neutron.base import NEEDS_ADMIN, QOS_POLICY, TAGS, VALUE_SPECS, NeutronType


class Net(NeutronType):
    """A network, to which subnets give addresses."""

    name = "OS::Neutron::Net"
    family = Family.NETWORK
    object_kind = neutron.NETWORK
    quota = neutron.NETWORKS
    properties = {
        "name": NAME,
        "admin_state_up": ENABLED,
        "shared": flag("Whether every project may use it.", default=False, updatable=True),
        "port_security_enabled": flag("The default for its ports.", updatable=True, left_out=LeftOut.KEPT),
        "qos_policy": QOS_POLICY,
        "dns_domain": text("The domain of its ports' names.", "dns_domain", updatable=True, reset=""),
        "availability_zone_hints": texts("Where to place it.", items=text(choices=neutron.ZONES)),
        "tags": TAGS,
        "value_specs": VALUE_SPECS,
        "tenant_id": OWNER,
        "dhcp_agent_ids": refused("list", NEEDS_ADMIN, updatable=True),
    }
    attributes = {
        "name": "Its name.",
        "status": "Its status.",
        "subnets": "The ids of its subnets.",
        "admin_state_up": "Whether it is switched on.",
        "tenant_id": "The project that owns it.",
        "port_security_enabled": "The default for its ports.",
        "mtu": "Its largest packet, in bytes.",
        "qos_policy_id": "Its QoS policy.",
        "l2_adjacency": "Whether all of it is one layer 2 segment, if the cloud tells.",
        "segments": "Null: only the cloud's administrator may list them.",
    }
    fetched_attributes = ("subnets",)
    fetched_from = (dependencies.SUBNET,)
    follows = {"qos_policy_id": ("qos_policy",)}
