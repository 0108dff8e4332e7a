"""The `OS::Swift::` types, the transports that go through Swift, and the kinds of object that it keeps."""

from orchweb.cloud.protocol import OBJECT_STORE, ObjectKind, Route

CONTAINER = ObjectKind("container", Route(OBJECT_STORE, "", ""), likeness=("name", "owner"))
OBJECT = ObjectKind("stored object", Route(OBJECT_STORE, "{parent}", ""))
