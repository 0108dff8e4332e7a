"""Which cloud a stack is built on."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from django.conf import settings
from msgspec import Struct

from orchweb.cloud.local import LocalCloud
from orchweb.cloud.openstack.account import Account
from orchweb.cloud.protocol import Cloud, Service
from orchweb.engine.drift.batches import in_batches
from orchweb.engine.state import ResourceState
from orchweb.stacks.fields import cipher
from orchweb.stacks.models import LOCAL, CloudAccount, Stack
from orchweb.stacks.models.catalogue import local_catalogue

if TYPE_CHECKING:
    from orchweb.cloud.openstack.cloud import OpenStackCloud


def local_cloud(project_id: str, rehearsal: str = "") -> LocalCloud:
    return LocalCloud(settings.DATA_DIR / "local-cloud", project_id, local_catalogue(), cipher(), rehearsal)


def rehearsal_cloud(root: Stack) -> LocalCloud | None:
    """The cloud that a rehearsal has to itself."""
    return local_cloud(root.project_id, str(root.pk)) if root.rehearse else None


def default_cloud(project_id: str) -> str:
    chosen = CloudAccount.objects.filter(project_id=project_id, is_default=True)
    return chosen.values_list("name", flat=True).first() or LOCAL


class CloudSummary(Struct, frozen=True):
    """What anyone in the project may know of a cloud."""

    name: str
    is_default: bool
    stacks: int
    auth_url: str = ""
    region: str = ""
    tenant_id: str = ""
    allowed_hosts: Sequence[str] = ()


def clouds_in(project_id: str) -> list[CloudSummary]:
    used = Counter(Stack.objects.filter(project_id=project_id).roots().live().values_list("cloud", flat=True))
    added = [
        CloudSummary(
            row.name,
            row.is_default,
            used[row.name],
            row.auth_url,
            row.region,
            row.tenant_id,
            row.allowed_hosts,
        )
        for row in CloudAccount.objects.filter(project_id=project_id)
    ]
    return [CloudSummary(LOCAL, not any(cloud.is_default for cloud in added), used[LOCAL]), *added]


def cloud_of(root: Stack) -> Cloud:
    """The stack need not have been saved."""
    return real_cloud_of(root) or rehearsal_cloud(root) or local_cloud(root.project_id)


def real_cloud_of(root: Stack) -> "OpenStackCloud | None":
    if root.cloud == LOCAL:
        return None
    return _real_cloud(root)


def cloud_for_reading(root: Stack, resources: Iterable[ResourceState]) -> Cloud:
    """For one pass that asks about the objects of these resources, and changes nothing."""
    cloud = cloud_of(root)
    return cloud if root.cloud == LOCAL else in_batches(cloud, resources)


def offers(root: Stack, service: Service) -> bool:
    return root.cloud == LOCAL or _real_cloud(root).client.offers(service)


def _real_cloud(root: Stack) -> "OpenStackCloud":
    return connect(CloudAccount.objects.get(project_id=root.project_id, name=root.cloud))


def tenant_of(root: Stack) -> str:
    """The id of the project that owns the stack's objects on its cloud."""
    account = CloudAccount.objects.filter(project_id=root.project_id, name=root.cloud)
    tenant_id = root.cloud != LOCAL and account.values_list("tenant_id", flat=True).first()
    return tenant_id or root.project_id


def connect(row: CloudAccount, *, afresh: bool = False) -> "OpenStackCloud":
    return (_connection.__wrapped__ if afresh else _connection)(json.dumps(row.credentials, sort_keys=True))


@lru_cache(maxsize=128)
def _connection(credentials: str) -> "OpenStackCloud":
    """Runs share a token and connections. New credentials make a new key, in every process."""
    from orchweb.cloud.openstack.cloud import OpenStackCloud  # slow to import

    return OpenStackCloud(Account(**json.loads(credentials)))
