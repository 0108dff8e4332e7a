"""The `OS::Nova::` types, and the kinds of object that Nova keeps."""

from orchweb.cloud.facts import Choices, Quota, QuotaSheet
from orchweb.cloud.openstack import labels
from orchweb.cloud.protocol import CloudError, ConflictError, ObjectKind, Route, Service

SERVICE = Service("compute", "2.79", required=True)
VOLUMES = "os-extended-volumes:volumes_attached"
"""The field of a server that lists its volumes."""

_FLAVORS = Route(SERVICE, "flavors", "flavor", labels.PLAIN_DESCRIPTION, detail=True, has_private=True)
FLAVOR = ObjectKind("flavor", _FLAVORS, "nova.flavor", is_given=True)
FLAVOR_ACCESS = ObjectKind(
    "flavor access",
    Route(
        SERVICE, "flavors/{parent}/os-flavor-access", "", list_wrapper="flavor_access", id_field="tenant_id"
    ),
)
SERVER = ObjectKind(
    "server",
    Route(
        SERVICE,
        "servers",
        "server",
        labels.TAG,
        detail=True,
        searchable=("status",),
        apart=("tags", "metadata"),
    ),
    "nova.server",
)
KEY_PAIR = ObjectKind(
    "key pair",
    Route(SERVICE, "os-keypairs", "keypair", id_field="name", microversion="2.92"),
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


def is_busy_with(error: CloudError) -> bool:
    """Whether Nova refuses only because the server has a task in hand."""
    return isinstance(error, ConflictError) and "task_state" in str(error)


def suspension(server_id: str) -> tuple[str, str]:
    """The claim of a server that its stack has suspended."""
    return "suspended server", server_id
