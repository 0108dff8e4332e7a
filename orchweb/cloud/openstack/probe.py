"""Tests a connection, and finds the hosts that it needs."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from orchweb.cloud.openstack.account import Account
from orchweb.cloud.openstack.client import OpenStackClient
from orchweb.cloud.openstack.transport import RetryPolicy
from orchweb.cloud.protocol import CloudError, ObjectKind, Route
from orchweb.config import host_and_port


class Finding(Struct, frozen=True):
    service: str
    ok: bool
    detail: str


def probe(client: OpenStackClient, object_kinds: Sequence[ObjectKind]) -> list[Finding]:
    """Each service is asked for the first kind of object that was declared for it."""
    try:
        signed_in = Finding("identity", True, f"Signed in to the project {client.project_id}.")
    except CloudError as error:
        return [Finding("identity", False, error.in_full)]
    samples = {
        kind.route.service.name: kind.route for kind in reversed(object_kinds) if "{" not in kind.route.path
    }
    samples.pop(signed_in.service, None)  # Only an administrator may list its projects.
    routes = sorted(samples.values(), key=lambda route: (not route.service.required, route.service.name))
    return [signed_in, *(_sample(client, route) for route in routes)]


def _sample(client: OpenStackClient, route: Route) -> Finding:
    service = route.service
    try:
        if not client.offers(service):
            return Finding(service.name, not service.required, "Not offered in this region.")
        client.send(service, "GET", f"/{route.path}", params={"limit": 1})
        newest = service.microversion and client.newest_microversion(service)
    except CloudError as error:
        if service.needs_own_role:
            return Finding(service.name, True, f"Its types cannot be used. {error.in_full}")
        return Finding(service.name, False, error.in_full)
    return Finding(service.name, True, f"Answers, up to microversion {newest}." if newest else "Answers.")


def hosts_of(account: Account, services: Iterable[str]) -> list[str]:
    """Keystone's, and those that the catalogue now gives for `services`. Only Keystone is called."""
    keystone = _hosts([account.auth_url])
    client = OpenStackClient(replace(account, hosts=keystone), RetryPolicy())
    return _hosts([account.auth_url, *(url for service in services for url in client.urls_of(service))])


def _hosts(urls: Iterable[str]) -> list[str]:
    return sorted(set(filter(None, map(host_and_port, urls))))
