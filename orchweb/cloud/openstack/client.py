"""Finds a cloud's services, and exchanges JSON with them."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import openstack  # noqa: F401  (see the package)
from keystoneauth1 import exceptions as auth_errors
from keystoneauth1.adapter import Adapter
from openstack.connection import Connection
from openstack.exceptions import SDKException
from openstack.service_description import ServiceDescription
from requests import Response

from orchweb.cloud.openstack.account import Account
from orchweb.cloud.openstack.transport import (
    RetryPolicy,
    UnansweredError,
    catalogue_of,
    error_in,
    session_for,
)
from orchweb.cloud.protocol import BARE_LIST, CloudError, Service, version_of
from orchweb.hot.loading.loader import parse_json
from orchweb.hot.values import section_of

Body = dict[str, Any]


class OpenStackClient:
    def __init__(self, account: Account, policy: RetryPolicy) -> None:
        self._session = session_for(account, policy)
        self._where: dict[str, Any] = {"region_name": account.region or None, "interface": account.interface}
        # Given a session, the SDK reads no file and no variable.
        self._connection = Connection(session=self._session, **self._where)
        self._proxies: dict[Service, Adapter] = {}
        self._finding: dict[Service, threading.Lock] = {}
        self._newest: dict[Service, str | None] = {}

    @property
    def project_id(self) -> str:
        with _translated():
            return self._session.get_project_id() or ""

    def urls_of(self, service_name: str) -> list[str]:
        with _translated():
            return list(catalogue_of(self._session).get_urls(service_type=service_name, **self._where))

    def offers(self, service: Service) -> bool:
        return bool(self.urls_of(service.name))

    def newest_microversion(self, service: Service) -> str | None:
        """What the service's version document says. The SDK has read that already, to find the service."""
        if service not in self._newest:
            with _translated():
                endpoint = self._proxy(service).get_endpoint_data()
            newest = endpoint and endpoint.max_microversion
            self._newest[service] = ".".join(map(str, newest)) if newest else None
        return self._newest[service]

    def _agreed(self, service: Service, wanted: str | None) -> str | None:
        return wanted and min(wanted, self.newest_microversion(service) or wanted, key=version_of)

    def _proxy(self, service: Service) -> Adapter:
        with self._finding.setdefault(service, threading.Lock()):
            if service not in self._proxies:
                if not self.offers(service):
                    raise CloudError(f"This cloud offers no {service.name} service, or none in this region.")
                self._proxies[service] = self._discover(service)
            return self._proxies[service]

    def _discover(self, service: Service) -> Any:
        """The SDK finds the API version of a service that it knows. Others are where the catalogue says."""
        attribute = service.name.replace("-", "_")
        if isinstance(getattr(Connection, attribute, None), ServiceDescription):
            return getattr(self._connection, attribute)
        return Adapter(self._session, service_type=service.name, **self._where)

    def endpoint(self, service: Service) -> str:
        with _translated():
            return str(self._proxy(service).get_endpoint()).rstrip("/")

    def send(self, service: Service, method: str, path: str, **options: Any) -> Response:
        """For what is not JSON. Nothing is logged, since bodies hold passwords and user data."""
        with _translated():
            response: Response = self._proxy(service).request(
                path, method, connect_retries=0, raise_exc=False, log=False, **options
            )
        if error := error_in(response):
            raise error
        return response

    def call(
        self,
        service: Service,
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        *,
        query: Mapping[str, Any] | None = None,
        microversion: str | None = None,
    ) -> Body:
        response = self.send(
            service,
            method,
            path,
            json=body,
            params=query,
            microversion=self._agreed(service, microversion or service.microversion),
            headers={"Accept": "application/json"},
        )
        try:
            answer = parse_json(response.content.decode()) if response.content else {}
            return {BARE_LIST: answer} if isinstance(answer, list) else dict(answer)
        except (ValueError, TypeError):
            if method != "GET" and response.status_code == 202:
                return {}  # Cinder accepts some requests in plain words.
            raise UnansweredError(f"The {service.name} service did not answer in JSON.") from None

    def pages(self, service: Service, path: str, key: str, query: Mapping[str, Any]) -> Iterator[Body]:
        """Every item of a list. Only a link's position is used: behind a proxy its host is often wrong."""
        seen: set[str] = set()
        while True:
            page = self.call(service, "GET", path, query=query)
            if not isinstance(items := page.get(key), list):
                raise CloudError(f"The {service.name} service answered with no list of {key}.")
            yield from items
            following = dict(parse_qsl(urlsplit(_next_link(page, key)).query))
            position = {name: following[name] for name in following.keys() & {"marker", "offset", "limit"}}
            if not items or not (marker := position.get("marker") or position.get("offset")):
                return
            if marker in seen:
                raise CloudError(f"The {service.name} service's list of {key} goes round in a circle.")
            seen.add(marker)
            query = {**query, **position}


def _next_link(page: Body, key: str) -> str:
    """Each service has a place of its own for it."""
    links = [link["href"] for link in page.get(f"{key}_links", ()) if link.get("rel") == "next"]
    return str(links[0] if links else page.get("next") or section_of(page, "links").get("next") or "")


@contextmanager
def _translated() -> Iterator[None]:
    """A failure to sign in or to find a service is never a 404 about the object that was asked for."""
    try:
        yield
    except auth_errors.HttpError as error:
        words = error_in(error.response) if error.response is not None else None
        raise CloudError(f"Signing in failed: {words or error}", error.request_id or "") from None
    except (auth_errors.ClientException, SDKException) as error:
        raise CloudError(str(error)) from None
