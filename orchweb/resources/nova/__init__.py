"""The `OS::Nova::` types, and the kinds of object that Nova keeps."""

from orchweb.cloud.facts import Choices, Quota, QuotaSheet
from orchweb.cloud.openstack import labels
from orchweb.cloud.protocol import ObjectKind, Route, Service

SERVICE = Service("compute", "2.79", required=True)

FLAVOR = ObjectKind("flavor", Route(SERVICE, "flavors", "flavor", detail=True), "nova.flavor", is_given=True)
SERVER = ObjectKind(
    "server",
    Route(SERVICE, "servers", "server", labels.TAG, detail=True, apart=("tags", "metadata")),
    "nova.server",
)
KEY_PAIR = ObjectKind(
    "key pair",
    Route(SERVICE, "os-keypairs", "keypair", id_field="name"),
    "nova.keypair",
    likeness=("name", "public_key"),
)
SERVER_GROUP = ObjectKind(
    "server group", Route(SERVICE, "os-server-groups", "server_group"), likeness=("name",)
)
"""A server group's name is given a random suffix."""

ZONES = Choices(SERVICE, "os-availability-zone", "availabilityZoneInfo", "availability zone", "zoneName")

_QUOTAS = QuotaSheet(SERVICE, "os-quota-sets/{project}/detail", "quota_set")
SERVERS = Quota(_QUOTAS, "instances", "servers")
CORES = Quota(_QUOTAS, "cores", "cores")
MEMORY = Quota(_QUOTAS, "ram", "MiB of memory")
SERVER_GROUPS = Quota(_QUOTAS, "server_groups", "server groups")
