"""Tests a connection: signs in, then reads something from each service."""

from dataclasses import dataclass

from orchweb.cloud.openstack.client import OpenStackClient
from orchweb.cloud.openstack.routes import ROUTES, Service
from orchweb.cloud.protocol import CloudError, ObjectKind

_SAMPLES = (
    ObjectKind.FLAVOR,
    ObjectKind.IMAGE,
    ObjectKind.NETWORK,
    ObjectKind.VOLUME_TYPE,
    ObjectKind.LOAD_BALANCER,
)
_OPTIONAL = (Service.CINDER, Service.OCTAVIA)


@dataclass(frozen=True)
class Finding:
    service: str
    ok: bool
    detail: str


def probe(client: OpenStackClient) -> list[Finding]:
    try:
        signed_in = Finding("identity", True, f"Signed in to the project {client.project_id}.")
    except CloudError as error:
        return [Finding("identity", False, error.in_full)]
    return [signed_in, *(_sample(client, kind) for kind in _SAMPLES)]


def _sample(client: OpenStackClient, kind: ObjectKind) -> Finding:
    service = ROUTES[kind].service
    try:
        if not client.offers(service):
            return Finding(service, service in _OPTIONAL, "Not offered in this region.")
        client.call(service, "GET", f"/{ROUTES[kind].path}", query={"limit": 1})
    except CloudError as error:
        return Finding(service, False, error.in_full)
    return Finding(service, True, "Answers.")
