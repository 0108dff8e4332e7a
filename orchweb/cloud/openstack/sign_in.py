"""Puts an account's own addresses and certificate authorities into a session."""

from collections.abc import Mapping
from typing import Any

from keystoneauth1.identity import v3
from os_service_types import ServiceTypes
from requests.adapters import HTTPAdapter
from urllib3.util import create_urllib3_context

from orchweb.cloud.openstack.account import Account
from orchweb.cloud.protocol import MAX_CALLS


class _Overriding(v3.Auth):
    """Overrides go into the catalogue, so that all which reads it finds the same address."""

    account: Account

    def get_auth_ref(self, session: Any) -> Any:
        access = super().get_auth_ref(session)
        if self.account.endpoints and access.has_service_catalog():
            catalogue: Any = access.service_catalog.catalog
            catalogue[:] = _overridden(catalogue, self.account, access.project_id or "")
        return access


class _Password(_Overriding, v3.Password):
    pass


class _ApplicationCredential(_Overriding, v3.ApplicationCredential):
    pass


def plugin_for(account: Account) -> Any:
    plugin_type: Any = _ApplicationCredential if account.is_application else _Password
    plugin = plugin_type(auth_url=account.auth_url, **account.sign_in)
    plugin.account = account
    return plugin


def _overridden(catalogue: list[Any], account: Account, project_id: str) -> list[Mapping[str, Any]]:
    types = ServiceTypes(warn=False)

    def official(service: str) -> str:
        return types.get_service_type(service) or service

    urls = {
        official(service): url.replace("%(project_id)s", project_id)
        for service, url in account.endpoints.items()
    }
    where = {"interface": account.interface.removesuffix("URL"), "region_id": account.region}
    kept = [service for service in catalogue if official(service.get("type", "")) not in urls]
    return [*kept, *({"type": name, "endpoints": [where | {"url": url}]} for name, url in urls.items())]


class AuthorityAdapter(HTTPAdapter):
    """Trusts certificates that are held in memory, and no others. requests itself takes only a file."""

    def __init__(self, certificates: str) -> None:
        self._context = create_urllib3_context()
        self._context.load_verify_locations(cadata=certificates)
        super().__init__(pool_maxsize=MAX_CALLS)

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, _ = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, {"cert_reqs": "CERT_REQUIRED", "ssl_context": self._context}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """requests would add the usual authorities here."""
