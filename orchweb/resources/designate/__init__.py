"""The `OS::Designate::` types, and the kinds of object that Designate keeps."""

from functools import partial

from orchweb.cloud.openstack import labels
from orchweb.cloud.protocol import ObjectKind, Route, Service

SERVICE = Service("dns", needs_own_role=True)
LONGEST_DESCRIPTION = 160
LABEL = labels.Suffix("description", LONGEST_DESCRIPTION, "*")
route = partial(Route, SERVICE, wrapper="", label=LABEL, searchable=("name",), has_uuids=True)

ZONE = ObjectKind("zone", route("zones", list_wrapper="zones", update_method="PATCH"), "designate.zone")
RECORD_SET = ObjectKind("record set", route("zones/{parent}/recordsets", list_wrapper="recordsets"))
