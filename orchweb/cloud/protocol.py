"""What resource types may ask of a cloud.

Fields and objects are dictionaries in the shape of OpenStack's REST bodies, without the outer
wrapper such as `{"server": ...}`, so that a type is written once and runs on any implementation.
They are those of the service's microversion, or of the newest that an older cloud has. Every object has an
`id`; a key pair's is its name.

`create` labels an object with a token, so that `find` can recover it after a crash. The label is
never part of a returned object, and is needed only until the id is stored, so `update` may drop it.
For a kind whose route has no label, `find` gives None. A `CloudAction` carries no label either, so
its caller first looks whether the effect is already there.
"""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, ClassVar, Protocol, Self

from msgspec import Struct

CloudObject = dict[str, Any]
Fields = Mapping[str, Any]
BARE_LIST = "(list)"
"""The `list_wrapper` of a service that does not wrap its lists."""
MAX_CALLS = 256
"""How many threads of one run may be calling a cloud at once."""
GENERATED_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
NAME_UNKNOWN = "orchweb:name_unknown"
"""On a network that a rehearsal assumed: whether it was made up only as the place of a subnet or a port."""


def version_of(microversion: str) -> tuple[int, ...]:
    return tuple(map(int, microversion.split(".")))


class Label(Protocol):
    """A way to put a token on an object. `orchweb.cloud.openstack.labels` has those of OpenStack."""

    def put(self, fields: Fields, token: str) -> CloudObject: ...

    def query(self, token: str) -> dict[str, Any]:
        """Narrows a list down. The service may ignore the query."""

    def is_on(self, found: CloudObject, token: str) -> bool: ...

    def hide(self, found: CloudObject) -> CloudObject: ...


class Service(Struct, frozen=True):
    name: str
    """The service's type in Keystone's catalogue, such as `compute`."""
    microversion: str | None = None
    """The version to ask for. An older cloud is asked for the newest that it has."""
    required: bool = False
    """A cloud that does not offer the service fails `cloud test`."""
    needs_own_role: bool = False
    """Clouds often keep ordinary members from the service, so its refusal does not fail `cloud test`."""


OBJECT_STORE = Service("object-store", needs_own_role=True)
"""Its objects are not JSON. `orchweb.cloud.openstack.object_store` says how they are shown here."""


class Route(Struct, frozen=True):
    """Where one kind of object lives in a service's API."""

    service: Service
    path: str
    """May hold `{parent}`, for objects that live below another."""
    wrapper: str
    """The key that wraps an object in a body, if any does."""
    label: Label | None = None
    list_wrapper: str = ""
    """The key that wraps a list, if that is not `wrapper` with an s."""
    detail: bool = False
    """The full list is at `/detail`."""
    searchable: tuple[str, ...] | None = ()
    """The fields that the service filters a list by. None for all."""
    lists_many: bool = False
    """A filter may be repeated, to match any of its values, and a list shows each object in full."""
    apart: tuple[str, ...] = ()
    """The fields that are changed at a URL of their own."""
    id_field: str = "id"
    has_uuids: bool = False
    """The service refuses a URL with any other id. An id may be a URL that ends in one."""
    update_method: str = "PUT"
    has_names: bool = True
    prefers_own: bool = False
    """Of several objects with one name, the project's own is meant."""
    microversion: str | None = None
    """The version at which to create, if that is not the service's."""
    has_private: bool = False
    """An administrator's list leaves the private objects out, unless it asks for them."""


class ObjectKind(str):
    """A kind of cloud object, declared beside the types that use it. As text it is the name that is stored.

    `constraints` are Heat's custom constraints that look such an object up. `likeness` are the text
    fields, `name` among them, that tell an object with no label from all others, so that a late one can be
    swept up. An object that `is_given` is mostly the cloud's own, so a run looks each name up once.
    """

    declared: ClassVar[dict[str, "ObjectKind"]] = {}
    """By name, the kinds of the modules imported so far. `resources.catalogue.object_kinds` has them all."""

    def __new__(cls, name: str, *args: Any, **options: Any) -> Self:
        return super().__new__(cls, name)

    def __init__(
        self, name: str, route: Route, *constraints: str, likeness: Sequence[str] = (), is_given: bool = False
    ) -> None:
        self.route, self.constraints, self.likeness, self.is_given = route, constraints, likeness, is_given
        if vars(self.declared.setdefault(name, self)) != vars(self):
            raise ValueError(f"Another kind of object is named {name}.")


class CloudAction(StrEnum):
    """What can be done to an object besides changing its fields. Each names its fields, then its answer."""

    # On a server.
    RESIZE = "resize"
    """`flavorRef`."""
    CONFIRM_RESIZE = "confirmResize"
    REBUILD = "rebuild"
    """`imageRef`, and perhaps `preserve_ephemeral`, `adminPass` and `user_data`."""
    FORCE_DELETE = "forceDelete"
    """For a server whose status is SOFT_DELETED."""
    SUSPEND = "suspend"
    RESUME = "resume"
    START = "os-start"
    UNPAUSE = "unpause"
    CHANGE_PASSWORD = "changePassword"
    """`adminPass`."""
    CREATE_IMAGE = "createImage"
    """`name`. Answers `image_id`."""
    CONSOLE_LOG = "os-getConsoleOutput"
    """`length`, in lines. Answers `output`."""
    OPEN_CONSOLE = "open console"
    """`protocol` and `type`. Answers `url`."""
    ATTACH_INTERFACE = "attach interface"
    """`port_id`, or `net_id` with perhaps `fixed_ips`; perhaps `tag`."""
    DETACH_INTERFACE = "detach interface"
    """`port_id`."""
    ATTACH_VOLUME = "attach volume"
    """`volumeId`, and perhaps `device` and `delete_on_termination`."""
    DETACH_VOLUME = "detach volume"
    """`volumeId`."""
    KEEP_VOLUME = "keep volume"
    """`volumeId`. Switches its `delete_on_termination` off, which takes Nova's microversion 2.85."""

    # On a router.
    ADD_INTERFACE = "add_router_interface"
    """`subnet_id` or `port_id`."""
    REMOVE_INTERFACE = "remove_router_interface"
    """`subnet_id` or `port_id`."""

    ADD_ROUTES = "add_extraroutes"
    """`router`, with `routes`. Those that it has already are no mistake."""
    REMOVE_ROUTES = "remove_extraroutes"
    """`router`, with `routes`. Those that it lacks are no mistake."""

    # On a trunk.
    ADD_SUBPORTS = "add_subports"
    """`sub_ports`."""
    REMOVE_SUBPORTS = "remove_subports"
    """`sub_ports`, each with only a `port_id`."""

    # On a flavor.
    SET_FLAVOR_SPECS = "set flavor specs"
    """The keys and values to add."""
    UNSET_FLAVOR_SPEC = "unset flavor spec"
    """`key`."""
    GRANT_FLAVOR = "addTenantAccess"
    """`tenant`."""
    REVOKE_FLAVOR = "removeTenantAccess"
    """`tenant`."""

    # On a volume type.
    SET_TYPE_SPECS = "set type specs"
    """The keys and values to add."""
    UNSET_TYPE_SPEC = "unset type spec"
    """`key`."""
    GRANT_TYPE = "addProjectAccess"
    """`project`."""
    REVOKE_TYPE = "removeProjectAccess"
    """`project`."""

    # On a container.
    SIGN = "sign"
    """`object` and `method`. Answers a temporary `url`. Neither the container nor the object need exist."""
    EMPTY = "empty"
    """Deletes some of its objects, and answers how many as `deleted`."""

    # On a secret.
    READ_PAYLOAD = "read payload"
    """`type`, which is its content type. Answers `payload`, as bytes."""

    # On a volume.
    EXTEND = "os-extend"
    """`new_size`."""
    SET_READ_ONLY = "os-update_readonly_flag"
    """`readonly`."""
    RETYPE = "os-retype"
    """`new_type`."""


class CloudError(Exception):
    """The cloud refused a call. The text is the cloud's own."""

    def __init__(self, message: str, request_id: str = "") -> None:
        super().__init__(message)
        self.request_id = request_id

    @property
    def in_full(self) -> str:
        return f"{self} (request {self.request_id})" if self.request_id else str(self)


class ConflictError(CloudError):
    """409: the object is busy or in use, or would clash with another."""


class NotFoundError(CloudError):
    """404: the object, or one that the fields name, does not exist."""


class PassingError(CloudError):
    """429, 5xx or a dropped connection. The call may have taken effect, and is worth trying again."""

    tries = 1


class UnknownNameError(CloudError):
    """A name or id matches nothing. `known` lists the names that would have matched."""

    def __init__(self, kind: str, name: str, known: Sequence[str] = ()) -> None:
        super().__init__(f"No {kind} is named {name}.")
        self.kind, self.name, self.known = kind, name, known


class AmbiguousNameError(CloudError):
    def __init__(self, kind: str, name: str) -> None:
        super().__init__(f"More than one {kind} is named {name}. Use its id.")


class Cloud(Protocol):
    """One project's view of a cloud. Every method may be called from several threads at once.

    No method waits for an object to settle, and none repeats a call that may have taken effect.
    """

    @property
    def project_id(self) -> str: ...

    def newest_microversion(self, service: Service) -> str | None:
        """None if the service does not say, and so is taken to have them all."""

    def resolve(self, kind: ObjectKind, name_or_id: str) -> str:
        """Return the id of an object. Raises `UnknownNameError` or `AmbiguousNameError`."""

    def create(self, kind: ObjectKind, fields: Fields, token: str, *, parent: str = "") -> CloudObject:
        """Start building an object, and return it: of a server, at least its `id`.

        Using a token twice makes two.
        """

    def find(self, kind: ObjectKind, token: str, *, parent: str = "") -> CloudObject | None:
        """Return the object that was created with `token`, if there is one."""

    def labelled(self, kind: ObjectKind, token: str, parent: str = "") -> list[str]:
        """The ids of all the objects that were created with `token`. Several mean that a call came late."""

    def get(self, kind: ObjectKind, object_id: str, *, parent: str = "") -> CloudObject | None:
        """Return an object as it is now, or None if it is gone. A soft-deleted server is not yet gone."""

    def objects(self, kind: ObjectKind, *, parent: str = "", **filters: str) -> list[CloudObject]:
        """List in full the objects whose top-level fields equal `filters`."""

    def update(self, kind: ObjectKind, object_id: str, fields: Fields, *, parent: str = "") -> None:
        """Start changing the given fields.

        `tags` and `metadata` are replaced whole, even where the service has a URL of its own for them.
        Neutron's objects get their `tags` this way only, never from `create`.
        """

    def delete(self, kind: ObjectKind, object_id: str, *, parent: str = "") -> None:
        """Start removing an object. Removing an object that is already gone succeeds."""

    def act(
        self, kind: ObjectKind, object_id: str, action: CloudAction, fields: Fields | None = None
    ) -> CloudObject:
        """Start an action, and return its answer, or an empty dictionary."""
