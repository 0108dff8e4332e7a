"""The `OS::Aodh::` types, and the kind of object that Aodh keeps."""

from orchweb.cloud.protocol import BARE_LIST, ObjectKind, Route, Service

SERVICE = Service("alarming", needs_own_role=True)
ALARM = ObjectKind(
    "alarm", Route(SERVICE, "alarms", "", list_wrapper=BARE_LIST, id_field="alarm_id"), likeness=("name",)
)
