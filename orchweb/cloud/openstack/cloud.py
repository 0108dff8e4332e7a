"""The Cloud protocol, answered by OpenStack's services."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from orchweb.cloud.openstack.account import Account
from orchweb.cloud.openstack.client import OpenStackClient
from orchweb.cloud.openstack.object_store import ObjectStore
from orchweb.cloud.openstack.transport import RetryPolicy, UnansweredError
from orchweb.cloud.protocol import (
    OBJECT_STORE,
    AmbiguousNameError,
    CloudAction,
    CloudObject,
    Fields,
    NotFoundError,
    ObjectKind,
    PassingError,
    Route,
    Service,
    UnknownNameError,
)

ATTACHMENTS = {
    CloudAction.ATTACH_INTERFACE: ("os-interface", "interfaceAttachment"),
    CloudAction.ATTACH_VOLUME: ("os-volume_attachments", "volumeAttachment"),
    CloudAction.OPEN_CONSOLE: ("remote-consoles", "remote_console"),
    CloudAction.SET_FLAVOR_SPECS: ("os-extra_specs", "extra_specs"),
    CloudAction.SET_TYPE_SPECS: ("extra_specs", "extra_specs"),
}
"""The path below an object to post to, and the key that wraps the body."""
DETACHMENTS = {
    CloudAction.DETACH_INTERFACE: ("os-interface", "port_id"),
    CloudAction.DETACH_VOLUME: ("os-volume_attachments", "volumeId"),
    CloudAction.UNSET_FLAVOR_SPEC: ("os-extra_specs", "key"),
    CloudAction.UNSET_TYPE_SPEC: ("extra_specs", "key"),
}
"""The path below an object to delete from, and the field that says what."""
_NEUTRON_ACTIONS = (
    *(CloudAction.ADD_INTERFACE, CloudAction.REMOVE_INTERFACE),
    *(CloudAction.ADD_ROUTES, CloudAction.REMOVE_ROUTES),
    *(CloudAction.ADD_SUBPORTS, CloudAction.REMOVE_SUBPORTS),
)
_LAST_WITH_PERSONALITY = "2.56"
_FIRST_TO_KEEP_VOLUMES = "2.85"
_UUID = re.compile(r"(?:^|/)([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})/?\Z")


class OpenStackCloud:
    """Signs in on first use, and keeps its token and connections."""

    def __init__(self, account: Account, policy: RetryPolicy | None = None) -> None:
        self._policy = policy or RetryPolicy()
        self.client = OpenStackClient(account, self._policy)
        self._store = ObjectStore(self.client)
        self._unanswered: dict[tuple[ObjectKind, str], tuple[float, UnansweredError]] = {}
        """Creates that got no answer, and until when each may yet show up."""

    @property
    def project_id(self) -> str:
        return self.client.project_id

    def newest_microversion(self, service: Service) -> str | None:
        return self.client.newest_microversion(service)

    def resolve(self, kind: ObjectKind, name_or_id: str) -> str:
        if found := self.get(kind, name_or_id):
            return str(found["id"])
        named = self.objects(kind, name=name_or_id) if kind.route.has_names else []
        if kind.route.prefers_own and len(named) > 1:  # An administrator sees every project's `default`.
            named = [found for found in named if found["project_id"] == self.client.project_id] or named
        if not named:
            known = {name for found in self.objects(kind) if (name := found.get("name"))}
            raise UnknownNameError(kind, name_or_id, sorted(known))
        if len(named) > 1:
            raise AmbiguousNameError(kind, name_or_id)
        return str(named[0]["id"])

    def create(self, kind: ObjectKind, fields: Fields, token: str, *, parent: str = "") -> CloudObject:
        route = kind.route
        if route.service is OBJECT_STORE:
            return self._store.create(fields, parent)
        until, earlier = self._unanswered.get((kind, token), (0, None))
        if earlier and time.monotonic() < until:
            raise PassingError(str(earlier), earlier.request_id)
        self._unanswered.pop((kind, token), None)
        inner = route.label.put(fields, token) if route.label else dict(fields)
        hints = {key: inner.pop(key) for key in list(inner) if key.lower().endswith(":scheduler_hints")}
        body = _wrapped(route, inner) | hints
        version = _LAST_WITH_PERSONALITY if "personality" in inner else route.microversion
        try:
            answer = self.client.call(route.service, "POST", _path(route, parent), body, microversion=version)
        except UnansweredError as error:
            self._unanswered[kind, token] = time.monotonic() + self._policy.late_create, error
            raise
        return _as_seen_by_types(kind, answer[route.wrapper] if route.wrapper else answer)

    def find(self, kind: ObjectKind, token: str, *, parent: str = "") -> CloudObject | None:
        for object_id in self.labelled(kind, token, parent):
            if found := self.get(kind, object_id, parent=parent):
                self._unanswered.pop((kind, token), None)
                return found
        return None

    def labelled(self, kind: ObjectKind, token: str, parent: str = "") -> list[str]:
        if (label := kind.route.label) is None:
            return []
        candidates = self._list(kind, parent, label.query(token))
        return [found[kind.route.id_field] for found in candidates if label.is_on(found, token)]

    def get(self, kind: ObjectKind, object_id: str, *, parent: str = "") -> CloudObject | None:
        route = kind.route
        if route.service is OBJECT_STORE:
            return self._store.get(object_id, parent)
        try:
            answer = self.client.call(route.service, "GET", _path(route, parent, object_id))
        except NotFoundError:
            return None
        found = answer.get(route.wrapper) if route.wrapper else answer  # The id `detail` gives a list.
        return _as_seen_by_types(kind, found) if found and _exists(found) else None

    def objects(self, kind: ObjectKind, *, parent: str = "", **filters: str) -> list[CloudObject]:
        if kind.route.service is OBJECT_STORE:
            return self._store.objects(parent, filters.get("name"))
        searchable = kind.route.searchable
        query = {key: value for key, value in filters.items() if searchable is None or key in searchable}
        query.pop("description", None)  # The cloud's has the label in it.
        if ":" in query.get("name", ""):
            del query["name"]  # Glance would read an operator in it.
        shown = (_as_seen_by_types(kind, item) for item in self._list(kind, parent, query) if _exists(item))
        return [found for found in shown if all(found.get(key) == value for key, value in filters.items())]

    def among(self, kind: ObjectKind, field: str, values: Sequence[str]) -> list[CloudObject]:
        return [_as_seen_by_types(kind, item) for item in self._list(kind, "", {field: values})]

    def _list(self, kind: ObjectKind, parent: str, query: Mapping[str, Any]) -> Iterator[CloudObject]:
        route = kind.route
        query = {**query, "is_public": "none"} if route.has_private else query
        try:
            path = _path(route, parent) + ("/detail" if route.detail else "")
            for item in self.client.pages(
                route.service, path, route.list_wrapper or f"{route.wrapper}s", query
            ):
                yield item[route.wrapper] if item.keys() == {route.wrapper} else item  # As key pairs are.
        except NotFoundError:
            if not parent:  # A pool that is gone has no members.
                raise

    def read(self, service: Service, path: str) -> CloudObject:
        return self.client.call(service, "GET", "/" + path.format(project=self.client.project_id))

    def update(self, kind: ObjectKind, object_id: str, fields: Fields, *, parent: str = "") -> None:
        route = kind.route
        if route.service is OBJECT_STORE:
            return self._store.update(object_id, fields)
        path = _path(route, parent, object_id)
        if together := {key: value for key, value in fields.items() if key not in route.apart}:
            self.client.call(route.service, route.update_method, path, _wrapped(route, together))
        for key in (key for key in route.apart if key in fields):
            self.client.call(route.service, "PUT", f"{path}/{key}", {key: fields[key]})
        return None

    def delete(self, kind: ObjectKind, object_id: str, *, parent: str = "") -> None:
        route = kind.route
        if route.service is OBJECT_STORE:
            return self._store.delete(object_id, parent)
        with suppress(NotFoundError):
            self.client.call(route.service, "DELETE", _path(route, parent, object_id))
        return None

    def act(
        self, kind: ObjectKind, object_id: str, action: CloudAction, fields: Fields | None = None
    ) -> CloudObject:
        route, call = kind.route, self.client.call
        if route.service is OBJECT_STORE:
            return self._store.act(object_id, action, fields or {})
        path, body = _path(route, "", object_id), dict(fields or {})
        if action is CloudAction.READ_PAYLOAD:
            answer = self.client.send(
                route.service, "GET", f"{path}/payload", headers={"Accept": body["type"]}
            )
            return {"payload": answer.content}
        if action in ATTACHMENTS:
            below, key = ATTACHMENTS[action]
            return dict(call(route.service, "POST", f"{path}/{below}", {key: body}).get(key, {}))
        if action in DETACHMENTS:
            below, key = DETACHMENTS[action]
            return call(route.service, "DELETE", f"{path}/{below}/{_segment(body[key])}")
        if action is CloudAction.KEEP_VOLUME:
            path = f"{path}/os-volume_attachments/{_segment(body['volumeId'])}"
            kept = {"volumeAttachment": body | {"delete_on_termination": False}}
            return call(route.service, "PUT", path, kept, microversion=_FIRST_TO_KEEP_VOLUMES)
        if action in _NEUTRON_ACTIONS:
            return call(route.service, "PUT", f"{path}/{action}", body)
        return call(route.service, "POST", f"{path}/action", {action.value: body or None})


def _path(route: Route, parent: str, object_id: str | None = None) -> str:
    if route.has_uuids and object_id is not None:
        if not (match := _UUID.search(object_id)):
            raise NotFoundError(f"Nothing has the id {object_id!r}.")
        object_id = match[1]
    path = route.path.format(parent=_segment(parent)) if "{" in route.path else route.path
    return f"/{path}" if object_id is None else f"/{path}/{_segment(object_id)}"


def _wrapped(route: Route, fields: CloudObject) -> CloudObject:
    return {route.wrapper: fields} if route.wrapper else fields


def _segment(object_id: str) -> str:
    """Ids come from templates, and must not lead to some other URL. Servers decode an escaped slash."""
    if not object_id.strip(".") or "/" in object_id or not object_id.isprintable():
        raise NotFoundError(f"Nothing has the id {object_id!r}.")
    return quote(object_id, safe="")


def _exists(found: CloudObject) -> bool:
    """Some clouds show what was deleted for a while longer."""
    return found.get("provisioning_status", found.get("status")) != "DELETED"


def _as_seen_by_types(kind: ObjectKind, found: CloudObject) -> CloudObject:
    route = kind.route
    if route.id_field != "id":
        found = found | {"id": found[route.id_field]}
    return route.label.hide(found) if route.label else found
