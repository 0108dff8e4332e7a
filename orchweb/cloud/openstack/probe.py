"""Tests a connection: signs in, then reads something from each service."""

from collections.abc import Sequence
from dataclasses import dataclass

from orchweb.cloud.openstack.client import OpenStackClient
from orchweb.cloud.protocol import CloudError, ObjectKind, Route


@dataclass(frozen=True)
class Finding:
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
    routes = sorted(samples.values(), key=lambda route: (not route.service.required, route.service.name))
    return [signed_in, *(_sample(client, route) for route in routes)]


def _sample(client: OpenStackClient, route: Route) -> Finding:
    service = route.service
    try:
        if not client.offers(service):
            return Finding(service.name, not service.required, "Not offered in this region.")
        client.call(service, "GET", f"/{route.path}", query={"limit": 1})
    except CloudError as error:
        return Finding(service.name, False, error.in_full)
    return Finding(service.name, True, "Answers.")
