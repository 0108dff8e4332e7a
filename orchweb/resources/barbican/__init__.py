"""The `OS::Barbican::` types, and the kind of object that Barbican keeps."""

from orchweb.cloud.openstack import labels
from orchweb.cloud.protocol import ObjectKind, Route, Service

SERVICE = Service("key-manager", needs_own_role=True)
LABEL = labels.Suffix("mode", 255, "%")
"""A new secret takes no tags or metadata. People look one up by its name, while its mode is only a note."""
SECRET = ObjectKind(
    "secret",
    Route(SERVICE, "secrets", "", LABEL, list_wrapper="secrets", id_field="secret_ref", has_uuids=True),
    "barbican.secret",
)
