"""What a project has on a cloud, by the cloud's own lists."""

import time
from contextlib import suppress

from orchweb.cloud.protocol import CloudAction, CloudError
from orchweb.resources import cinder, designate, neutron, nova
from orchweb.resources.catalogue import find_type, object_kinds

_STANDING = (
    *(neutron.NETWORK, neutron.SUBNET, neutron.PORT, neutron.ROUTER),
    *(neutron.SECURITY_GROUP, neutron.SECURITY_GROUP_RULE, nova.KEY_PAIR),
)
_ON_THE_SIDE = {
    "OS::Neutron::SecurityGroup": [neutron.SECURITY_GROUP_RULE],
    "OS::Neutron::": [neutron.PORT],
    "OS::Octavia::": [neutron.PORT],
    "OS::Nova::Server": [neutron.PORT, neutron.FLOATING_IP, cinder.VOLUME],
    "OS::Cinder::Volume": [cinder.VOLUME_BACKUP],
}
"""By the start of a type's name, the kinds of object that it makes besides its own."""
_OWNER_FIELDS = ("project_id", "tenant_id", "os-vol-tenant-attr:tenant_id")
_PASSES = 12


def kind_of(type_name):
    return getattr(find_type(type_name), "object_kind", None)


def kinds_for(type_names):
    kinds = set(filter(None, map(kind_of, type_names)))
    for prefix, more in _ON_THE_SIDE.items():
        kinds.update(more if any(name.startswith(prefix) for name in type_names) else ())
    return kinds


def standing(cloud):
    """The names, by id, of what a project has before any stack is made."""
    return {found["id"]: found.get("name") or kind for kind in _STANDING for found in cloud.objects(kind)}


def _parent_of(kind):
    above, is_below, _ = kind.route.path.partition("/{parent}")
    place = kind.route.service, above
    parents = (other for other in object_kinds() if (other.route.service, other.route.path) == place)
    return next(parents) if is_below else None


class Census:
    def __init__(self, cloud, project_id, names):
        """`names` are the project's standing objects, which are left out."""
        self.cloud, self.project_id, self.names = cloud, project_id, names

    def take(self, kinds, known_ids=()):
        """Each object, with its kind and its parent's id. `known_ids` count whoever owns them."""
        listed = {}

        def objects(kind):
            if kind not in listed:
                above = _parent_of(kind)
                parents = [found["id"] for _, _, found in objects(above)] if above else [""]
                listed[kind] = [
                    (kind, parent, found)
                    for parent in parents
                    for found in self._settled(kind, parent)
                    if found["id"] in known_ids or self._is_new(kind, found)
                ]
            return listed[kind]

        return [entry for kind in sorted(kinds) for entry in objects(kind)]

    def _settled(self, kind, parent):
        """A zone is still busy for a moment after its record set is done. Its SOA and NS are Designate's."""
        for _ in range(_PASSES):
            listed = self.cloud.objects(kind, parent=parent)
            if kind != designate.ZONE or all(zone["status"] != "PENDING" for zone in listed):
                break
            time.sleep(0.5)
        return [
            found for found in listed if kind != designate.RECORD_SET or found["type"] not in ("SOA", "NS")
        ]

    def _is_new(self, kind, found):
        is_global = kind.is_given or kind == cinder.VOLUME_TYPE
        owner = next((found[key] for key in _OWNER_FIELDS if key in found), self.project_id)
        return found["id"] not in self.names and not is_global and owner == self.project_id

    def sweep(self, kinds, known_ids=()):
        """Delete it all. What is in use goes in a later pass."""
        for _ in range(_PASSES):
            if not (left := self.take(kinds, known_ids)):
                return
            for kind, parent, found in left:
                with suppress(CloudError):
                    if kind == neutron.PORT and "router_interface" in found["device_owner"]:
                        link = {"port_id": found["id"]}
                        self.cloud.act(neutron.ROUTER, found["device_id"], CloudAction.REMOVE_INTERFACE, link)
                    self.cloud.delete(kind, found["id"], parent=parent)
            time.sleep(0.5)
        raise RuntimeError(f"These cannot be deleted: {[(kind, found['id']) for kind, _, found in left]}")
