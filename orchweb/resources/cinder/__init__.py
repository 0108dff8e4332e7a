"""The `OS::Cinder::` types, and the kinds of object that Cinder keeps."""

from functools import partial

from orchweb.cloud.facts import Choices, Quota, QuotaSheet
from orchweb.cloud.openstack import labels
from orchweb.cloud.protocol import ObjectKind, Route, Service

SERVICE = Service("block-storage", "3.47")
route = partial(Route, SERVICE, label=labels.METADATA, detail=True, searchable=("name",), apart=("metadata",))

_TYPES = Route(SERVICE, "types", "volume_type", labels.PLAIN_DESCRIPTION, has_private=True)
VOLUME_TYPE = ObjectKind("volume type", _TYPES, "cinder.vtype")
VOLUME_TYPE_ACCESS = ObjectKind(
    "volume type access",
    Route(
        SERVICE,
        "types/{parent}/os-volume-type-access",
        "",
        list_wrapper="volume_type_access",
        id_field="project_id",
    ),
)
VOLUME = ObjectKind("volume", route("volumes", "volume"), "cinder.volume")
VOLUME_SNAPSHOT = ObjectKind("volume snapshot", route("snapshots", "snapshot"), "cinder.snapshot")
VOLUME_BACKUP = ObjectKind("volume backup", route("backups", "backup", apart=()), "cinder.backup")

ZONES = Choices(
    SERVICE, "os-availability-zone", "availabilityZoneInfo", "storage zone", "zoneName", is_binding=False
)

_QUOTAS = QuotaSheet(SERVICE, "os-quota-sets/{project}?usage=true", "quota_set")
VOLUMES = Quota(_QUOTAS, "volumes", "volumes")
STORAGE = Quota(_QUOTAS, "gigabytes", "GiB of volumes")
