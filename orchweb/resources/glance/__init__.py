"""The kinds of object that Glance keeps."""

from orchweb.cloud.protocol import ObjectKind, Route, Service

SERVICE = Service("image", required=True)

_IMAGES = Route(SERVICE, "images", "", list_wrapper="images", searchable=("name",))
IMAGE = ObjectKind("image", _IMAGES, "glance.image", is_given=True)
