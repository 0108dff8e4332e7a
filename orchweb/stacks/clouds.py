"""Which cloud a stack is built on."""

import json
from functools import lru_cache
from typing import TYPE_CHECKING

from django.conf import settings

from orchweb.cloud.local import LocalCloud
from orchweb.cloud.openstack.account import Account
from orchweb.cloud.protocol import Cloud
from orchweb.stacks.models import LOCAL, CloudAccount, Stack

if TYPE_CHECKING:
    from orchweb.cloud.openstack.cloud import OpenStackCloud


def local_cloud(project_id: str) -> LocalCloud:
    return LocalCloud(settings.DATA_DIR / "local-cloud", project_id)


def default_cloud(project_id: str) -> str:
    chosen = CloudAccount.objects.filter(project_id=project_id, is_default=True)
    return chosen.values_list("name", flat=True).first() or LOCAL


def cloud_of(root: Stack) -> Cloud:
    """The stack need not have been saved."""
    if root.cloud == LOCAL:
        return local_cloud(root.project_id)
    return connect(CloudAccount.objects.get(project_id=root.project_id, name=root.cloud))


def connect(row: CloudAccount, *, afresh: bool = False) -> "OpenStackCloud":
    return (_connection.__wrapped__ if afresh else _connection)(json.dumps(row.credentials, sort_keys=True))


@lru_cache(maxsize=128)
def _connection(credentials: str) -> "OpenStackCloud":
    """Runs share a token and connections. New credentials make a new key, in every process."""
    from orchweb.cloud.openstack.cloud import OpenStackCloud  # slow to import

    return OpenStackCloud(Account(**json.loads(credentials)))
