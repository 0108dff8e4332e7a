"""Tests a connection: signs in, then reads something from each service."""

from dataclasses import dataclass

from orchweb.cloud.openstack.client import Client
from orchweb.cloud.openstack.routes import ROUTES, Service
from orchweb.cloud.protocol import CloudError, Kind

_SAMPLES = (Kind.FLAVOR, Kind.IMAGE, Kind.NETWORK, Kind.VOLUME_TYPE, Kind.LOAD_BALANCER)
_OPTIONAL = (Service.CINDER, Service.OCTAVIA)


@dataclass(frozen=True)
class Finding:
    service: str
    ok: bool
    detail: str


def probe(client: Client) -> list[Finding]:
    try:
        signed_in = Finding("identity", True, f"Signed in to the project {client.project_id}.")
    except CloudError as error:
        return [_failed("identity", error)]
    return [signed_in, *(_sample(client, kind) for kind in _SAMPLES)]


def _sample(client: Client, kind: Kind) -> Finding:
    service = ROUTES[kind].service
    try:
        if not client.offers(service):
            return Finding(service, service in _OPTIONAL, "Not offered in this region.")
        client.call(service, "GET", f"/{ROUTES[kind].path}", query={"limit": 1})
    except CloudError as error:
        return _failed(service, error)
    return Finding(service, True, "Answers.")


def _failed(service: str, error: CloudError) -> Finding:
    return Finding(service, False, f"{error} Request {error.request_id}." if error.request_id else str(error))
